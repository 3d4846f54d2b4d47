/** The error that a mechanism states in advance. It is worked out from public facts, and no noise is calibrated to it. */
import { InvalidParameter, requireNonNegative, requireProbability } from "../numeric/InvalidParameter.ts"

export const AccuracyId: unique symbol = Symbol.for("epsilonic/Accuracy")

/** A bound that fails with at most the given probability, on up to so many values. */
export type ErrorBound = (failure: number, values: number) => number

/** A mechanism that states its error. */
export interface Accurate {
  readonly [AccuracyId]: ErrorBound
}

/** `Accurate` if every mechanism of `M` is. */
export type AccuracyOf<M> = [M] extends [Accurate] ? Accurate : unknown

/** What a stated error should cover. */
export interface AccuracyOptions {
  /** 0.95 by default. */
  readonly confidence?: number
  /** A public bound on the values that are added up, since each is rounded to a fine grid. Ten million by default. */
  readonly rows?: number
}

/** The failure probability and the number of values that these options stand for. */
export const failureAndValues = ({
  confidence = 0.95,
  rows = 1e7
}: AccuracyOptions = {}): readonly [number, number] => [
  1 - requireProbability("confidence", confidence),
  requireNonNegative("rows", rows)
]

/**
 * With probability `confidence`, every released number is within this distance of the true answer, or the chosen
 * candidate's score within it of the best. The true answer is that after clamping and caps, and before any rounding.
 *
 * It allows for the rounding of ten million values, and for as many unknown keys, unless you give another public bound
 * as `rows`. Partitions, `all`, `repeat`, caps and conversions keep the bound.
 *
 * @example
 * ```ts
 * import { Mechanism, Query } from "epsilonic"
 *
 * const count = Query.rows<number>().pipe(Query.count(), Mechanism.laplace({ epsilon: 0.1 }))
 * console.log(Mechanism.accuracy(count, { confidence: 0.99 })) // => 46
 * ```
 */
export const accuracy = (self: Accurate, options?: AccuracyOptions): number => {
  if (self?.[AccuracyId]) return self[AccuracyId](...failureAndValues(options))
  const message =
    "this mechanism states no error in advance: `map` and adaptive steps lose it, and the error of a mean, which " +
    "depends on the number of rows, comes with its answer"
  throw new InvalidParameter({ parameter: "mechanism", message })
}

/** If all the mechanisms state their error, one bound for `times` answers of each at once. */
export const errorOfAll = (parts: ReadonlyArray<unknown>, times: number): ErrorBound | undefined => {
  // oxlint-disable-next-line consistent-type-assertions -- a part may state no error
  const errors = parts.map((part) => (part as Partial<Accurate>)[AccuracyId])
  if (!errors.every((error) => error !== undefined)) return undefined
  return (failure, values) =>
    errors.reduce((most, each) => Math.max(most, each(failure / (errors.length * Math.max(1, times)), values)), 0)
}
