import type { Arguments } from "../grades/Written.ts"
import { dual } from "../effects/Dual.ts"
import * as Mechanism from "../dsl/Mechanism.ts"
import type { Neighbours } from "../kernel/Neighbours.ts"
import type * as Query from "../kernel/Query.ts"
import {
  type Applied,
  labelled,
  type OfAmounts,
  type Range,
  type Spending,
  type Statistic,
  statistic
} from "./Options.ts"

/** A private quantile, with its error in ranks. */
export interface Quantile {
  readonly value: number
  /** With the stated confidence, the value is at most this many rows away from the quantile, in sorted order. */
  readonly rankError: number
  /** How far each row may have been rounded before it was ranked: half of `step`, or 0 without one. */
  readonly resolution: number
}

type Options = Range &
  Spending & {
    /** Rounds the values, and so the answers, to this spacing from `min`. By default nothing is rounded. */
    readonly step?: number
  }

/**
 * Several quantiles for one budget, from one pass. Their errors hold all at once, and they rise with their fractions.
 *
 * @example
 * ```ts
 * import { Effect } from "effect"
 * import { Entropy, Query, Source, Statistics } from "epsilonic"
 *
 * const bounds = { min: 0, max: 100, epsilon: 1 } as const
 * const quartiles = Query.rows<number>().pipe(Statistics.quantiles((age) => age, [0.25, 0.5, 0.75], bounds))
 * const ages = Array.from({ length: 5000 }, (_, i) => i % 90)
 * const program = Effect.flatMap(Source.fromRows(ages, { epsilon: 1 }), (source) => Source.release(source, quartiles))
 * console.log(await Effect.runPromise(Effect.provide(program, Entropy.secure)))
 * ```
 */
export const quantiles = dual<
  <Row, A, N extends Neighbours, Call = unknown>(
    rows: Query.Rows<Row, A, N>,
    amount: (value: A) => Query.Numeric,
    fractions: ReadonlyArray<number>,
    ...options: Arguments<[options: Options], Call>
  ) => Applied<Row, ReadonlyArray<Quantile>, Call, N> & Mechanism.Accurate
>()(
  <A, Call = unknown>(
    amount: (value: A) => Query.Numeric,
    fractions: ReadonlyArray<number>,
    ...[options]: Arguments<[options: Options], Call>
  ): Statistic<A, ReadonlyArray<Quantile>, Call, Mechanism.Accurate> =>
    statistic(options, (rows, budget, confidence) => {
      const chosen = Mechanism.quantiles(amount, { ...options, fractions }, budget)(rows)
      const bars = { rankError: Mechanism.accuracy(chosen, { confidence }), resolution: (options.step ?? 0) / 2 }
      return labelled(chosen, (values) => values.map((value) => ({ value, ...bars })))
    })
)

/** The value below which the given `fraction` of the values lie. */
export const quantile = dual<
  <Row, A, N extends Neighbours, Call = unknown>(
    rows: Query.Rows<Row, A, N>,
    amount: (value: A) => Query.Numeric,
    fraction: number,
    ...options: Arguments<[options: Options], Call>
  ) => Applied<Row, Quantile, Call, N> & Mechanism.Accurate
>()(
  <A, Call = unknown>(
    amount: (value: A) => Query.Numeric,
    fraction: number,
    ...[options]: Arguments<[options: Options], Call>
  ): Statistic<A, Quantile, Call, Mechanism.Accurate> =>
    statistic(options, (rows) => labelled(quantiles(amount, [fraction], options)(rows), ([only]) => only))
)

/** The quantile at one half. */
export const median = dual<OfAmounts<Options, Quantile, Mechanism.Accurate>>()(
  <A, Call = unknown>(
    amount: (value: A) => Query.Numeric,
    ...[options]: Arguments<[options: Options], Call>
  ): Statistic<A, Quantile, Call, Mechanism.Accurate> => statistic(options, quantile(amount, 0.5, options))
)
