/**
 * Queries end to end, as one vector that remembers its parts. Proof of sensitivity: L1 bounds add, L2 bounds add in
 * squares, and the L∞ bound is the greatest. Parts may move in opposite directions, so the range is twice that.
 */
import { asBigints, type Integers } from "../../noise/Integers.ts"
import { invalid, requireInteger } from "../../numeric/InvalidParameter.ts"
import { worstOf } from "../../reports/Rounding.ts"
import { dual } from "../../effects/Dual.ts"
import type { Neighbours } from "../Neighbours.ts"
import * as Aggregate from "./Aggregate.ts"
import { above, asVector, derivationOf, derive } from "./Derivation.ts"
import { joinSinks } from "./Sink.ts"

export const PartsId: unique symbol = Symbol.for("epsilonic/Stack")

export type Part = Pick<Aggregate.AnyStatistic<never>, "label" | "size" | "sensitivity">

export interface Stack<in Row, out M extends Aggregate.Metric, out N extends Neighbours = "addRemove">
  extends Aggregate.Aggregate<Row, Float64Array, M, N, number> {
  readonly [PartsId]: ReadonlyArray<Part & { readonly start: number }>
}

/** Vectors end to end. */
const concatenate = (vectors: ReadonlyArray<Integers>): Integers => {
  if (!vectors.every((vector) => vector instanceof Float64Array)) return vectors.flatMap(asBigints)
  const joined = new Float64Array(vectors.reduce((size, vector) => size + vector.length, 0))
  let start = 0
  for (const vector of vectors) {
    joined.set(vector, start)
    start += vector.length
  }
  return joined
}

const combined = (parts: ReadonlyArray<Aggregate.Sensitivity>): Aggregate.Sensitivity => {
  const sum = (terms: ReadonlyArray<number>): number => terms.reduce((a, b) => above(a + b, a, b))
  const lInf = parts.reduce((greatest, part) => Math.max(greatest, part.lInf), 0)
  return {
    l1: sum(parts.map(({ l1 }) => l1)),
    l2: Math.sqrt(sum(parts.map(({ l2 }) => above(l2 * l2, l2)))) * (1 + 2 ** -51),
    lInf,
    range: 2 * lInf,
    coordinates: sum(parts.map(({ coordinates }) => coordinates))
  }
}

/** The stack of `parts`, whose totals `pass` gives end to end. */
export const stackOf = <Row, M extends Aggregate.Metric, N extends Neighbours>(
  parts: ReadonlyArray<Part>,
  pass: Pick<
    Aggregate.Statistic<Row, unknown, M, N, unknown>,
    "label" | "metric" | "neighbours" | "grid" | "rounding" | "assumptions" | "isNonlinear" | "open"
  >
): Stack<Row, M, N> => {
  let end = 0
  const placed = parts.map(({ label, size, sensitivity }) => ({
    label,
    size,
    sensitivity,
    start: (end += size) - size
  }))
  const size = requireInteger("the number of entries", end, 1, Aggregate.maxSize)
  const sensitivity = parts.length === 1 ? parts[0].sensitivity : combined(parts.map((each) => each.sensitivity))
  return { ...Aggregate.make({ ...pass, ...asVector, size, sensitivity }), [PartsId]: placed }
}

/** One vector from queries on the same grid. A selection from it returns a position in the whole vector. */
export const stack = <Row, M extends Aggregate.Metric, N extends Neighbours>(
  queries: ReadonlyArray<Aggregate.Aggregate<Row, unknown, M, N>>
): Stack<Row, M, N> => {
  requireInteger("the number of queries", queries.length)
  const statistics = queries.map((query) => Aggregate.shownOf(query))
  const { grid, neighbours } = statistics[0]
  for (const other of statistics) {
    if (other.grid !== grid) throw invalid("grid", `${grid} in every query of a stack (set their step)`, other.grid)
    if (other.neighbours !== neighbours) throw invalid("neighbours", `"${neighbours}" throughout`, other.neighbours)
  }
  const weakest = (["LInf", "L2"] as const).map((metric) => statistics.find((each) => each.metric === metric))
  const derivations = statistics.map((statistic) => derivationOf(statistic))
  const origins = [...new Set(derivations.map(({ origin }) => origin))]
  return stackOf(statistics, {
    label: `${queries.length} stacked queries`,
    metric: (weakest[0] ?? weakest[1] ?? statistics[0]).metric,
    neighbours,
    grid,
    assumptions: Aggregate.assumptionsIn(statistics),
    isNonlinear: statistics.some(({ isNonlinear }) => isNonlinear),
    rounding: worstOf(statistics),
    open: () => {
      const folds = origins.map((origin) => origin.open())
      return {
        sink: joinSinks(folds.map(({ sink }) => sink)),
        totals: () => {
          const totals = new Map(origins.map((origin, index) => [origin, folds[index].totals()]))
          return concatenate(derivations.map(({ origin, compute }) => compute(totals.get(origin) ?? [])))
        }
      }
    }
  })
}

/** One part of a stack, with the sensitivity that it had before it was stacked. */
export const part = dual<
  <Row, M extends Aggregate.Metric, N extends Neighbours>(
    self: Stack<Row, M, N>,
    index: number
  ) => Aggregate.Aggregate<Row, Float64Array, M, N, number>
>()(
  (index: number) =>
    <Row, M extends Aggregate.Metric, N extends Neighbours>(
      self: Stack<Row, M, N>
    ): Aggregate.Aggregate<Row, Float64Array, M, N, number> => {
      const statistic = self[Aggregate.StatisticId]
      const { start, ...own } = self[PartsId][requireInteger("index", index, 0, self[PartsId].length - 1)]
      const end = start + own.size
      const { metric, grid, rounding } = statistic
      return derive(statistic, { ...own, ...asVector, metric, grid, rounding }, (totals) =>
        totals instanceof Float64Array ? totals.subarray(start, end) : totals.slice(start, end)
      )
    }
)
