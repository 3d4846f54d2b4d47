/** An exact vector of whole numbers computed from the rows, with bounds on how far a neighbour can move it. */
import * as Pipeable from "effect/Pipeable"
import { atOnce, type Steps } from "../../effects/Steps.ts"
import type { Integers } from "../../noise/Integers.ts"
import type { Rounding } from "../../reports/Rounding.ts"
import type { Neighbours } from "../Neighbours.ts"
import type { Sink } from "./Sink.ts"

/** The strongest norm in which a query is bounded. A bound in L1 is also one in L2, and either is one in L∞. */
export type Metric = "L1" | "L2" | "LInf"

/** Bounds on the difference between two neighbours' totals, in steps of the grid. Infinity where none is claimed. */
export interface Sensitivity {
  readonly l1: number
  readonly l2: number
  readonly lInf: number
  /** The greatest entry of the difference less its least: what selection pays for. */
  readonly range: number
  /** How many entries can differ. */
  readonly coordinates: number
}

/** One pass over the data. `totals` may be called often, and its result must not be changed. */
export interface Fold<in Row> {
  readonly sink: Sink<Row>
  readonly totals: () => Integers
  /** If present, forgets every row so far, more cheaply than opening another pass. */
  readonly clear?: () => void
}

export const StatisticId: unique symbol = Symbol.for("epsilonic/Aggregate")

export interface Statistic<in Row, out Out, out M, out N, out Key> {
  readonly label: string
  readonly metric: M
  readonly neighbours: N
  readonly size: number
  /** The value of one whole step. It is public. */
  readonly grid: number
  readonly sensitivity: Sensitivity
  /** How far rounding can move an entry from the true one, in steps: once, and for each value. Absent if it is exact. */
  readonly rounding?: Rounding | undefined
  /** True if its totals on two sets of rows need not add up to those on both. */
  readonly isNonlinear?: boolean | undefined
  /** The reason given to each escape hatch that its sensitivity rests on. */
  readonly assumptions?: ReadonlyArray<string> | undefined
  /** If the entries are stored in another form than `shape` shows them, the query with the entries as shown. */
  readonly unpacked?: (() => Statistic<Row, Out, M, N, Key>) | undefined
  readonly open: () => Fold<Row>
  /** Arranges released values, already scaled by the grid, for the user. */
  readonly shape: (values: Float64Array) => Out
  /** The same, where it may take long. */
  readonly shapeInSteps?: ((values: Float64Array) => Steps<Out>) | undefined
  /** The candidate that an entry stands for. */
  readonly keyAt: (index: number) => Key
}

export type AnyStatistic<Row, Out = unknown> = Statistic<Row, Out, Metric, Neighbours, unknown>

/** A query's exact answer of type `Out`. Only a mechanism can read it. `Key` is what a selection from it returns. */
export interface Aggregate<
  in Row,
  out Out,
  out M extends Metric,
  out N extends Neighbours = "addRemove",
  out Key = unknown
> extends Pipeable.Pipeable {
  readonly [StatisticId]: Statistic<Row, Out, M, N, Key>
}

export const make = <Row, Out, M extends Metric, N extends Neighbours, Key>(
  statistic: Statistic<Row, Out, M, N, Key>
): Aggregate<Row, Out, M, N, Key> => {
  const open = (): Fold<Row> => {
    const fold = statistic.open()
    const { flush } = fold.sink
    if (flush === undefined) return fold
    const totals = (): Integers => {
      atOnce(flush())
      return fold.totals()
    }
    return { ...fold, totals }
  }
  return { ...Pipeable.Prototype, [StatisticId]: { ...statistic, open } }
}

/** The reasons of all the escape hatches in some queries. */
export const assumptionsIn = (
  statistics: ReadonlyArray<{ readonly assumptions?: ReadonlyArray<string> | undefined }>
): ReadonlyArray<string> => [...new Set(statistics.flatMap(({ assumptions }) => assumptions ?? []))]

/** The most entries that one query may have. */
export const maxSize = 2 ** 27

/** The derived sensitivity, in the query's own units, and the spacing of the grid that its answers lie on. */
export const sensitivity = (
  self: Aggregate<never, unknown, Metric, Neighbours>
): Sensitivity & { readonly grid: number } => {
  const { grid, sensitivity: steps } = self[StatisticId]
  const { l1, l2, lInf, range, coordinates } = steps
  return { l1: l1 * grid, l2: l2 * grid, lInf: lInf * grid, range: range * grid, coordinates, grid }
}

/** The query with the entries that the user sees, for an operator that computes with them. */
export const shownOf = <Row, Out, M extends Metric, N extends Neighbours, Key>(
  self: Aggregate<Row, Out, M, N, Key>
): Statistic<Row, Out, M, N, Key> => self[StatisticId].unpacked?.() ?? self[StatisticId]
