/**
 * Means and variances from one release, with the number of rows kept private.
 * A value at fraction t of its bounds adds (t, 1 − t), whose L1 norm is 1, so the sum and the count share one budget
 * (Kulesza, Suresh and Wang, "Mean Estimation in the Add-Remove Model"). (t², 2t(1 − t), (1 − t)²) does so for squares.
 */
import * as Cost from "../budgets/Cost.ts"
import type { Budget } from "../grades/Grade.ts"
import type { Arguments } from "../grades/Written.ts"
import { dual } from "../effects/Dual.ts"
import * as Mechanism from "../dsl/Mechanism.ts"
import type { Neighbours } from "../kernel/Neighbours.ts"
import * as Query from "../kernel/Query.ts"
import {
  clamp,
  finiteOf,
  type Applied,
  type OfAmounts,
  type Range,
  type Spending,
  type Statistic,
  statistic,
  widthOf
} from "./Options.ts"

/** A private number, with its error bar. */
export interface Estimate {
  readonly value: number
  /** With the stated confidence, the true statistic of the clamped values is within this distance. */
  readonly error: number
}

/** The noisy weights of one group, and how far each may be from its true one. */
interface Weights {
  readonly weights: Float64Array
  readonly count: number
  readonly noise: number
}

interface Request<A> {
  readonly amount: (value: A) => Query.Numeric
  readonly range: Range
  readonly degree: 1 | 2
  readonly groups?: { readonly count: number; readonly of: (value: A) => Query.Numeric }
}

/** The one release behind each statistic. */
const noisyWeights = <Row, A, N extends Neighbours>(
  rows: Query.Rows<Row, A, N>,
  { amount, range, degree, groups }: Request<A>,
  budget: Budget,
  confidence: number
): Mechanism.Mechanism<Row, (group: number) => Weights, unknown, N> => {
  const { min } = range
  const width = widthOf(range)
  const dimension = degree + 1
  const perUnit = 1 / width
  const fractionOf = (given: Query.Numeric): number => (finiteOf(given) - min) * perUnit
  const scratch = new Float64Array(3)
  const squares = (given: Query.Numeric): Query.Vector => {
    const t = clamp(fractionOf(given), 0, 1)
    if (Number.isNaN(t)) return undefined
    scratch[0] = t * t
    scratch[1] = 2 * t * (1 - t)
    scratch[2] = (1 - t) * (1 - t)
    return scratch
  }
  const grouped = groups ? { groups } : {}
  const sums =
    degree === 1
      ? Query.splitCount(rows, Query.after(amount, fractionOf), grouped)
      : Query.vectorSum(rows, Query.after(amount, squares), { dimension, norm: "L1", bound: 1, ...grouped })
  const noisy = Mechanism.noise(budget)(sums)
  const drawn = Mechanism.accuracy(noisy, { confidence, rows: 0 })
  return noisy.pipe(
    Mechanism.map((cells) => (group: number) => {
      const weights = cells.subarray(group * dimension, (group + 1) * dimension)
      const count = weights.reduce((a, b) => a + b)
      // Each row's weights are cut to a grid of 2^-30, and the noisy count bounds the rows.
      return { weights, count, noise: drawn + Math.max(0, count + dimension * drawn) * 2 ** -29 }
    })
  )
}

/** With both weights off by at most `noise`, the true fraction is within noise / count of the noisy one. */
const meanOf = ({ weights: [high], count, noise }: Weights, range: Range): Estimate => {
  const fraction = count > 0 ? clamp(high / count, 0, 1) : 0.5
  const error = Math.min(count > 0 ? noise / count : 1, Math.max(fraction, 1 - fraction))
  // Doubles far from 0 lie this far apart, in the rows and in the answer.
  const spacing = Math.max(-range.min, range.max) * 2 ** -51
  return { value: range.min + fraction * widthOf(range), error: error * widthOf(range) + spacing }
}

/** The variance is the mean square about any centre, less the square of the mean's distance from that centre. */
const varianceOf = ({ weights, count, noise }: Weights, range: Range): Estimate => {
  const scale = widthOf(range) ** 2
  const leastCount = count - 3 * noise
  if (!(count > 0)) return { value: scale / 8, error: scale / 8 }
  /** The weighted mean of three terms, and how far the true weights' may be from it. */
  const averaged = (terms: ReadonlyArray<number>): Estimate => {
    const value = terms.reduce((sum, term, at) => sum + term * weights[at], 0) / count
    const spread = terms.reduce((sum, term) => sum + Math.abs(term - value), 0)
    return { value, error: leastCount > 0 ? (noise * spread) / leastCount : Infinity }
  }
  const { value: centre, error: offCentre } = averaged([1, 0.5, 0])
  const square = averaged([(1 - centre) ** 2, -centre * (1 - centre), centre ** 2])
  const value = clamp(square.value, 0, 0.25)
  return { value: scale * value, error: scale * Math.min(square.error + offCentre ** 2, Math.max(value, 0.25 - value)) }
}

/**
 * The mean of the values, clamped to public bounds. It is defined on no rows too.
 *
 * @example
 * ```ts
 * import { Effect } from "effect"
 * import { Entropy, Query, Source, Statistics } from "epsilonic"
 *
 * const mean = Query.rows<number>().pipe(Statistics.mean((age) => age, { min: 0, max: 100, epsilon: 1 }))
 * const ages = Array.from({ length: 5000 }, (_, i) => i % 90)
 * const program = Effect.flatMap(Source.fromRows(ages, { epsilon: 1 }), (source) => Source.release(source, mean))
 * console.log(await Effect.runPromise(Effect.provide(program, Entropy.secure)))
 * ```
 */
export const mean = dual<OfAmounts<Range & Spending, Estimate>>()(
  <A, Call = unknown>(
    amount: (value: A) => Query.Numeric,
    ...[options]: Arguments<[options: Range & Spending], Call>
  ): Statistic<A, Estimate, Call> =>
    statistic(options, (rows, ...spending) =>
      noisyWeights(rows, { amount, range: options, degree: 1 }, ...spending).pipe(
        Mechanism.map((group) => meanOf(group(0), options))
      )
    )
)

/** The population variance of the values, clamped to public bounds. */
export const variance = dual<OfAmounts<Range & Spending, Estimate>>()(
  <A, Call = unknown>(
    amount: (value: A) => Query.Numeric,
    ...[options]: Arguments<[options: Range & Spending], Call>
  ): Statistic<A, Estimate, Call> =>
    statistic(options, (rows, ...spending) =>
      noisyWeights(rows, { amount, range: options, degree: 2 }, ...spending).pipe(
        Mechanism.map((group) => varianceOf(group(0), options))
      )
    )
)

/** What is known of one group. The bars of all groups hold at once. */
export interface Summary {
  /** Of the rows that have a number. */
  readonly count: Estimate
  readonly sum: Estimate
  readonly mean: Estimate
}

const summaries = <Row, A, N extends Neighbours, Key>(
  rows: Query.Rows<Row, A, N>,
  request: { readonly key: (value: A) => unknown; readonly keys: ReadonlyArray<Key> } & Omit<Request<A>, "degree">,
  budget: Budget,
  confidence: number
): Mechanism.Mechanism<Row, ReadonlyMap<Key, Summary>, unknown, N> => {
  const { listed, positionOf, toMap } = Query.keys(request.keys)
  const groups = { count: listed.length, of: Query.after(request.key, positionOf) }
  const { min, max } = request.range
  const summaryOf = (group: Weights): Summary => {
    const { weights, count, noise } = group
    return {
      count: { value: count, error: 2 * noise },
      sum: { value: weights[0] * max + weights[1] * min, error: noise * (Math.abs(max) + Math.abs(min)) },
      mean: meanOf(group, request.range)
    }
  }
  return noisyWeights(rows, { ...request, degree: 1, groups }, budget, confidence).pipe(
    Mechanism.map((group) => toMap((position) => summaryOf(group(position))))
  )
}

/** The count, sum and mean for every one of the public `keys`, all from one release. Keys match by value. */
export const summaryBy = dual<
  <Row, A, N extends Neighbours, const Key, const Given = unknown, Call = unknown>(
    rows: Query.Rows<Row, A, N>,
    key: (value: A) => Given,
    keys: ReadonlyArray<Key> & NoInfer<Query.Matching<Given, Key>>,
    amount: (value: A) => Query.Numeric,
    ...options: Arguments<[options: Range & Spending], Call>
  ) => Applied<Row, ReadonlyMap<Key, Summary>, Call, N>
>()(
  <A, const Key, const Given = unknown, Call = unknown>(
    key: (value: A) => Given,
    keys: ReadonlyArray<Key> & NoInfer<Query.Matching<Given, Key>>,
    amount: (value: A) => Query.Numeric,
    ...[options]: Arguments<[options: Range & Spending], Call>
  ): Statistic<A, ReadonlyMap<Key, Summary>, Call> =>
    statistic(options, (rows, ...spending) => summaries(rows, { key, keys, amount, range: options }, ...spending))
)

/**
 * `summaryBy` for keys that are not known in advance, on any budget. Half of it, with all of any δ, finds the keys that
 * many rows have, by `Mechanism.selectKeys`. Rare keys are left out.
 */
export const summaryByFrequent = dual<
  <Row, A, N extends Neighbours, const Key extends Query.JsonKey, Call = unknown>(
    rows: Query.Rows<Row, A, N>,
    key: (value: A) => Key | null | undefined,
    amount: (value: A) => Query.Numeric,
    ...options: Arguments<[options: Range & Spending], Call>
  ) => Applied<Row, ReadonlyMap<Key, Summary>, Call, N>
>()(
  <A, const Key extends Query.JsonKey, Call = unknown>(
    key: (value: A) => Key | null | undefined,
    amount: (value: A) => Query.Numeric,
    ...[options]: Arguments<[options: Range & Spending], Call>
  ): Statistic<A, ReadonlyMap<Key, Summary>, Call> =>
    statistic(options, (rows, budget, confidence) => {
      const half: Budget = Cost.split(budget.epsilon === undefined ? budget : { epsilon: budget.epsilon }, 2)
      const summarise = (keys: ReadonlyArray<Key>) =>
        summaries(rows, { key, keys, amount, range: options }, half, confidence)
      const finding = budget.delta && half.epsilon ? { epsilon: half.epsilon, delta: budget.delta } : half
      // Building one now, and keeping a query below, refuse bad bounds and callbacks before anything is charged.
      summarise([])
      const both = Mechanism.selectKeys(key, finding)(rows).pipe(Mechanism.flatMap(summarise), Mechanism.cap(budget))
      return Mechanism.keeping(Query.splitCount(rows, amount, {}), () => both)
    })
)
