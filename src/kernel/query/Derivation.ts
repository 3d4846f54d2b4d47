/** Queries computed from another's exact totals. Those with one origin share its pass over the data. */
import type { Integers } from "../../noise/Integers.ts"
import { invalid } from "../../numeric/InvalidParameter.ts"
import type { Neighbours } from "../Neighbours.ts"
import * as Aggregate from "./Aggregate.ts"

export interface Derivation<Row> {
  readonly origin: Aggregate.AnyStatistic<Row>
  readonly compute: (totals: Integers) => Integers
}

const derivations = new WeakMap<object, Derivation<never>>()

/** A query that reads the rows itself is its own origin. */
export const derivationOf = <Row>(statistic: Aggregate.AnyStatistic<Row>): Derivation<Row> =>
  (derivations.get(statistic) as Derivation<Row> | undefined) ?? { origin: statistic, compute: (totals) => totals }

/** `self`, followed by an exact function of its totals. The caller proves the sensitivity that it states. */
export const derive = <Row, Out, M extends Aggregate.Metric, N extends Neighbours, Key>(
  self: Aggregate.Statistic<Row, unknown, Aggregate.Metric, N, unknown>,
  description: Omit<Aggregate.Statistic<Row, Out, M, N, Key>, "open" | "neighbours">,
  step: (totals: Integers) => Integers
): Aggregate.Aggregate<Row, Out, M, N, Key> => {
  const { origin, compute: before } = derivationOf(self)
  const compute = (totals: Integers): Integers => step(before(totals))
  const derived = Aggregate.make<Row, Out, M, N, Key>({
    ...description,
    neighbours: self.neighbours,
    isNonlinear: self.isNonlinear || description.isNonlinear,
    assumptions: Aggregate.assumptionsIn([self, description]),
    open: () => {
      const { sink, totals } = origin.open()
      return { sink, totals: () => compute(totals()) }
    }
  })
  derivations.set(derived[Aggregate.StatisticId], { origin, compute })
  return derived
}

/** A vector of numbers, whose entries are selected by their position. */
export const asVector = {
  shape: (values: Float64Array): Float64Array => values,
  keyAt: (index: number): number => index
}

/** One number that is a nonlinear function of the totals, and that a neighbour moves by at most `bound` steps. */
export const asNumber = (bound: number) =>
  ({
    metric: "L1",
    size: 1,
    isNonlinear: true,
    sensitivity: { l1: bound, l2: bound, lInf: bound, range: bound, coordinates: 1 },
    shape: (values: Float64Array): number => values[0],
    keyAt: (): unknown => undefined
  }) as const

/** The rounded result of one operation on non-negative doubles, moved up unless it is a whole number held exactly. */
export const above = (result: number, ...operands: ReadonlyArray<number>): number =>
  Number.isSafeInteger(result) && operands.every(Number.isSafeInteger) ? result : result * (1 + 2 ** -51)

/** Whole numbers up to this size can be added to one another exactly. */
export const exactLimit = 2 ** 52

/** Public values, one for each entry or one for all, as the nearest whole numbers of steps. */
export const inSteps = (
  parameter: string,
  values: number | ArrayLike<number>,
  size: number,
  grid: number
): Float64Array => {
  const steps = typeof values === "number" ? new Float64Array(size).fill(values) : new Float64Array(values)
  if (steps.length !== size) throw invalid(`the length of ${parameter}`, `${size}`, steps.length)
  for (let index = 0; index < size; index++) {
    const step = Math.floor(steps[index] / grid + 0.5)
    if (!(Math.abs(step) <= exactLimit)) throw invalid(parameter, `at most ${exactLimit * grid} in size`, steps[index])
    steps[index] = step
  }
  return steps
}
