/** Numbers computed from a query's exact answer by a function that moves no more than the answer does. */
import { asBigints, type Integers, onGrid } from "../../noise/Integers.ts"
import { leastEigenvalueOf } from "../../maths/Matrix.ts"
import { isPositiveDefinite } from "../../numeric/Definite.ts"
import {
  invalid,
  requireInteger,
  requireOneOf,
  requirePositive,
  requireReason
} from "../../numeric/InvalidParameter.ts"
import { enlarged } from "../../reports/Rounding.ts"
import { dual } from "../../effects/Dual.ts"
import type { Neighbours } from "../Neighbours.ts"
import { type Aggregate, type Metric, type Statistic, shownOf } from "./Aggregate.ts"
import { asNumber, derive } from "./Derivation.ts"

const normOf = { L1: "l1", L2: "l2", LInf: "lInf" } as const

/** The queries that are bounded in a norm. */
type BoundedIn<M extends Metric> = M extends "L1" ? "L1" : M extends "L2" ? "L1" | "L2" : Metric

type Reducer<M extends Metric> = <Row, N extends Neighbours>(
  self: Aggregate<Row, unknown, BoundedIn<M>, N>
) => Aggregate<Row, number, "L1", N>

interface Contraction {
  readonly label: string
  readonly norm: Metric
  /** How many times as far as the answer it moves. Its result counts steps that are `coarseness` times the query's. */
  readonly constant: number
  readonly coarseness: number
  /** Whether the result is rounded, which can add one step to a difference. */
  readonly isRounded: boolean
  readonly assumption?: string
  readonly compute: (totals: Integers) => bigint
}

const applying = <Row, N extends Neighbours>(
  statistic: Statistic<Row, unknown, Metric, N, unknown>,
  { label, norm, constant, coarseness, isRounded, assumption, compute }: Contraction
): Aggregate<Row, number, "L1", N> => {
  const { size, grid, sensitivity } = statistic
  requireInteger("the number of entries", size)
  const moved = requirePositive(`the query's sensitivity in ${norm}`, sensitivity[normOf[norm]])
  const bound = isRounded ? Math.ceil(((constant * moved) / coarseness) * (1 + 2 ** -50)) : moved
  const spread = (constant / coarseness) * { L1: size, L2: Math.sqrt(size), LInf: 1 }[norm]
  const description = {
    ...asNumber(bound),
    label: `${label} of ${statistic.label}`,
    grid: grid * coarseness,
    rounding: enlarged(statistic, spread, Number(isRounded)),
    assumptions: assumption === undefined ? undefined : [assumption]
  }
  return derive(statistic, description, (totals) => [compute(totals)])
}

const absolute = (value: bigint): bigint => (value < 0n ? -value : value)
const greatest = (values: ReadonlyArray<bigint>): bigint => values.reduce((a, b) => (a > b ? a : b))
const exactly = { constant: 1, coarseness: 1, isRounded: false }

/** The greatest entry. Proof: it moves no further than the entry that moves most. */
export const maximum = dual<
  <Row, N extends Neighbours>(self: Aggregate<Row, unknown, BoundedIn<"LInf">, N>) => Aggregate<Row, number, "L1", N>
>()(
  (): Reducer<"LInf"> => (self) =>
    applying(shownOf(self), {
      ...exactly,
      label: "maximum",
      norm: "LInf",
      compute: (totals) => greatest(asBigints(totals))
    })
)

const rootOf = (square: bigint): bigint => {
  let root = BigInt(Math.ceil(Math.sqrt(Number(square)) * (1 + 2 ** -50)))
  while (root * root > square) root = (root + square / root) / 2n
  return root
}

/** Counts have roots that are no whole numbers, so these are kept this much finer. */
const refinement = 256

const norms = {
  L1: { ...exactly, compute: (totals) => asBigints(totals).reduce((sum, total) => sum + absolute(total), 0n) },
  L2: {
    constant: 1,
    coarseness: 1 / refinement,
    isRounded: true,
    compute: (totals) =>
      rootOf(asBigints(totals).reduce((sum, total) => sum + total * total, 0n) * BigInt(refinement ** 2))
  },
  LInf: { ...exactly, compute: (totals) => greatest(asBigints(totals).map(absolute)) }
} satisfies Record<Metric, Omit<Contraction, "label" | "norm">>

/** The length of the answer, for a query that is bounded in that norm. Proof: the triangle inequality. */
export const norm = dual<
  <Row, N extends Neighbours, const M extends Metric>(
    self: Aggregate<Row, unknown, BoundedIn<M>, N>,
    metric: M
  ) => Aggregate<Row, number, "L1", N>
>()(
  <const M extends Metric>(metric: M): Reducer<M> =>
    (self) =>
      applying(shownOf(self), {
        ...norms[requireOneOf("norm", metric, ["L1", "L2", "LInf"])],
        label: `${metric} norm`,
        norm: metric
      })
)

const maxDimension = 200
/** An eigenvalue is found to about a millionth of the sensitivity, which doubles can usually tell at once. */
const eigenvalueBits = 20

/**
 * The least eigenvalue of a square matrix, such as `outerProduct` gives; of its symmetric part, if it is not symmetric.
 * Proof: by Weyl's inequality it moves no further than the matrix does in the Frobenius norm. Doubles only guess it:
 * the result is the greatest multiple of the step that leaves the matrix positive definite, in exact arithmetic.
 *
 * The matrix must be bounded in L2, and have at most 200 rows.
 */
export const leastEigenvalue = dual<
  <Row, N extends Neighbours>(self: Aggregate<Row, unknown, BoundedIn<"L2">, N>) => Aggregate<Row, number, "L1", N>
>()(
  (): Reducer<"L2"> => (self) => {
    const statistic = shownOf(self)
    const dimension = Math.sqrt(statistic.size)
    if (!Number.isInteger(dimension) || dimension > maxDimension) {
      throw invalid("query", `a square matrix of at most ${maxDimension} rows`, statistic.label)
    }
    const coarseness =
      2 **
      Math.max(
        -8,
        Math.floor(Math.log2(requirePositive("the query's sensitivity in L2", statistic.sensitivity.l2))) -
          eigenvalueBits
      )
    const compute = (totals: Integers): bigint => {
      const entries = asBigints(totals)
      // The symmetric part, in 512ths of the query's steps.
      const matrix = entries.map(
        (entry, at) => 256n * (entry + entries[(at % dimension) * dimension + Math.floor(at / dimension)])
      )
      const step = BigInt(512 * coarseness)
      const isBelow = (steps: bigint): boolean =>
        isPositiveDefinite(
          matrix.map((entry, at) => (at % (dimension + 1) === 0 ? entry - steps * step : entry)),
          dimension
        )
      let low = BigInt(Math.floor(leastEigenvalueOf(Float64Array.from(matrix, Number), dimension) / Number(step)))
      let high = low + 1n
      for (let stride = 1n; !isBelow(low); stride *= 2n) [low, high] = [low - stride, low]
      for (let stride = 1n; isBelow(high); stride *= 2n) [low, high] = [high, high + stride]
      while (high - low > 1n) {
        const middle = (low + high) >> 1n
        if (isBelow(middle)) low = middle
        else high = middle
      }
      return low
    }
    return applying(statistic, {
      label: "least eigenvalue",
      norm: "L2",
      constant: 1,
      coarseness,
      isRounded: true,
      compute
    })
  }
)

/**
 * An escape hatch: a function of the exact answer, which you state to move at most `constant` times as far as the answer
 * does in `norm`. It must be pure and defined everywhere; where it throws or gives no finite number, the result is 0.
 * The noise is still derived and accounted. The `reason` shows in `explain` and on every receipt.
 *
 * `Check.replay` and `Suites.mechanism` refute a constant that is too small for your pairs.
 */
export const lipschitzUnsafe = dual<
  <Row, N extends Neighbours, Out, const M extends Metric>(
    self: Aggregate<Row, Out, BoundedIn<M>, N>,
    compute: (answer: Out) => number,
    claim: { readonly norm: M; readonly constant: number; readonly reason: string }
  ) => Aggregate<Row, number, "L1", N>
>()(
  <Out, const M extends Metric>(
    compute: (answer: Out) => number,
    claim: { readonly norm: M; readonly constant: number; readonly reason: string }
  ) =>
    <Row, N extends Neighbours>(self: Aggregate<Row, Out, BoundedIn<M>, N>): Aggregate<Row, number, "L1", N> => {
      const statistic = shownOf(self)
      const { grid, shape, sensitivity } = statistic
      const metric = requireOneOf("norm", claim.norm, ["L1", "L2", "LInf"])
      const constant = requirePositive("constant", claim.constant)
      const moved = requirePositive(`the query's sensitivity in ${metric}`, sensitivity[normOf[metric]])
      const coarseness = 2 ** (Math.floor(Math.log2(constant * moved)) - 16)
      const inSteps = (totals: Integers): bigint => {
        try {
          return BigInt(Math.round(compute(shape(onGrid(totals, grid))) / (grid * coarseness)))
        } catch {
          return 0n
        }
      }
      // One step more allows for the rounding of the function's own arithmetic.
      const generous = constant + coarseness / moved
      const assumption = requireReason(claim.reason)
      return applying(statistic, {
        label: "a function",
        norm: metric,
        constant: generous,
        coarseness,
        isRounded: true,
        assumption,
        compute: inSteps
      })
    }
)
