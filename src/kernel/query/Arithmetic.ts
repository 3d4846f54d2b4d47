/**
 * Exact arithmetic between a query and public numbers. Public numbers are rounded to the grid before any data is read,
 * so their rounding moves no bound. Each operator works in doubles, and starts again in bigints if those could round.
 */
import type { Integers } from "../../noise/Integers.ts"
import { requireInteger, requirePositive } from "../../numeric/InvalidParameter.ts"
import { enlarged, offGrid } from "../../reports/Rounding.ts"
import { dual } from "../../effects/Dual.ts"
import type { Neighbours } from "../Neighbours.ts"
import { type Aggregate, type Metric, maxSize, shownOf } from "./Aggregate.ts"
import { above, asNumber, asVector, derive, exactLimit, inSteps } from "./Derivation.ts"

const scaled = (totals: Integers, factor: number, shifts: Float64Array): Integers => {
  if (totals instanceof Float64Array) {
    const result = new Float64Array(totals.length)
    let index = 0
    for (; index < totals.length; index++) {
      const product = factor * totals[index]
      if (Math.abs(product) >= exactLimit) break
      result[index] = product + shifts[index]
    }
    if (index === totals.length) return result
  }
  return Array.from(shifts, (shift, index) => BigInt(factor) * BigInt(totals[index]) + BigInt(shift))
}

interface AffineOptions {
  readonly scale?: number
  readonly offset?: number | ArrayLike<number>
}

/**
 * Each entry times a whole number, plus a public offset: one for all entries, or one for each.
 * Proof: the offset cancels between neighbours, and every norm of their difference grows by |scale|.
 */
export const affine = dual<
  <Row, Out, M extends Metric, N extends Neighbours, Key>(
    self: Aggregate<Row, Out, M, N, Key>,
    options: AffineOptions
  ) => Aggregate<Row, Out, M, N, Key>
>()(
  (options: AffineOptions) =>
    <Row, Out, M extends Metric, N extends Neighbours, Key>(
      self: Aggregate<Row, Out, M, N, Key>
    ): Aggregate<Row, Out, M, N, Key> => {
      const statistic = shownOf(self)
      const factor = requireInteger("scale", options.scale ?? 1, -(2 ** 30), 2 ** 30)
      const shifts = inSteps("offset", options.offset ?? 0, statistic.size, statistic.grid)
      // A scale of 0 keeps the old bounds, since noise cannot be calibrated to a bound of 0.
      const growth = Math.max(1, Math.abs(factor))
      const grown = (bound: number): number => (growth === 1 ? bound : above(growth * bound, bound))
      const { l1, l2, lInf, range, coordinates } = statistic.sensitivity
      const sensitivity = { l1: grown(l1), l2: grown(l2), lInf: grown(lInf), range: grown(range), coordinates }
      const rounding = enlarged(statistic, growth, offGrid(options.offset ?? 0, statistic.grid))
      const isNonlinear = shifts.some((shift) => shift !== 0)
      return derive(statistic, { ...statistic, sensitivity, rounding, isNonlinear }, (totals) =>
        scaled(totals, factor, shifts)
      )
    }
)

/** A distance is kept on a grid this much finer than its query's, so that fractions of a count are not lost. */
const refinement = 256

const distance = (totals: Integers, point: Float64Array): Integers => {
  if (totals instanceof Float64Array) {
    let sum = 0
    for (let index = 0; index < point.length; index++) sum += Math.abs(refinement * totals[index] - point[index])
    // Rounding is monotone and no term is negative, so a small sum shows that every step was exact.
    if (sum < exactLimit) return Float64Array.of(sum)
  }
  const gaps = Array.from(point, (steps, index) => BigInt(refinement) * BigInt(totals[index]) - BigInt(steps))
  return [gaps.reduce((sum, gap) => sum + (gap < 0n ? -gap : gap), 0n)]
}

/**
 * The L1 distance of a query's answer from a public point, such as a model's prediction.
 * Proof: by the triangle inequality it moves no further than the answer does in L1.
 */
export const distanceFrom = dual<
  <Row, N extends Neighbours>(
    self: Aggregate<Row, unknown, "L1", N>,
    point: ArrayLike<number>
  ) => Aggregate<Row, number, "L1", N>
>()(
  (point: ArrayLike<number>) =>
    <Row, N extends Neighbours>(self: Aggregate<Row, unknown, "L1", N>): Aggregate<Row, number, "L1", N> => {
      const statistic = shownOf(self)
      const grid = statistic.grid / refinement
      const bound = refinement * requirePositive("the query's L1 sensitivity", statistic.sensitivity.l1)
      const steps = inSteps("point", point, statistic.size, grid)
      const rounding = enlarged(statistic, statistic.size * refinement, statistic.size / 2)
      const description = { ...asNumber(bound), grid, rounding, label: `distance of ${statistic.label}` }
      return derive(statistic, description, (totals) => distance(totals, steps))
    }
)

const bothSigns = (totals: Integers): Integers => {
  if (!(totals instanceof Float64Array)) return [...totals, ...totals.map((total) => -total)]
  const result = new Float64Array(2 * totals.length)
  result.set(totals)
  for (let index = 0; index < totals.length; index++) result[totals.length + index] = 0 - totals[index]
  return result
}

export interface Signed<out Key> {
  readonly key: Key
  readonly sign: 1 | -1
}

/**
 * The entries and then their negations, so that a selection finds an entry that is large in size, and its sign.
 * Proof: a difference d between neighbours becomes (d, −d), which lies within ±max |d|.
 */
export const withNegations = dual<
  <Row, N extends Neighbours, Key>(
    self: Aggregate<Row, unknown, Metric, N, Key>
  ) => Aggregate<Row, Float64Array, "LInf", N, Signed<Key>>
>()(
  () =>
    <Row, N extends Neighbours, Key>(
      self: Aggregate<Row, unknown, Metric, N, Key>
    ): Aggregate<Row, Float64Array, "LInf", N, Signed<Key>> => {
      const statistic = shownOf(self)
      const { size, grid, keyAt } = statistic
      const { lInf, coordinates } = statistic.sensitivity
      return derive(
        statistic,
        {
          ...asVector,
          label: `${statistic.label} and their negations`,
          metric: "LInf",
          size: requireInteger("the number of entries, with negations", 2 * size, 1, maxSize),
          grid,
          rounding: statistic.rounding,
          sensitivity: { l1: Infinity, l2: Infinity, lInf, range: 2 * lInf, coordinates: 2 * coordinates },
          keyAt: (index): Signed<Key> => ({ key: keyAt(index % size), sign: index < size ? 1 : -1 })
        },
        bothSigns
      )
    }
)

/** One entry, as a number. Proof: it moves by at most the query's bound in L∞. */
export const entry = dual<
  <Row, N extends Neighbours>(
    self: Aggregate<Row, unknown, Metric, N>,
    index: number
  ) => Aggregate<Row, number, "L1", N>
>()(
  (index: number) =>
    <Row, N extends Neighbours>(self: Aggregate<Row, unknown, Metric, N>): Aggregate<Row, number, "L1", N> => {
      const statistic = shownOf(self)
      const at = requireInteger("index", index, 0, statistic.size - 1)
      const label = `entry ${at} of ${statistic.label}`
      const description = {
        ...asNumber(statistic.sensitivity.lInf),
        grid: statistic.grid,
        rounding: statistic.rounding,
        label
      }
      return derive(statistic, description, (totals) => totals.slice(at, at + 1))
    }
)
