/**
 * Sums of clamped numbers. Proof of sensitivity: each term lies in [low, high] and depends on one value alone, and the
 * sum is exact. A neighbour adds terms within the bounds of `spreadOf`, or under replacement exchanges them.
 */
import { requireInteger } from "../../numeric/InvalidParameter.ts"
import { dual } from "../../effects/Dual.ts"
import type { Neighbours } from "../Neighbours.ts"
import * as Aggregate from "./Aggregate.ts"
import { type Bounds, quantiser, termSensitivity } from "./Bounds.ts"
import { guarded, indexFrom, type Numeric } from "./Callback.ts"
import { above, asNumber, asVector } from "./Derivation.ts"
import { connect, spreadOf, stabilityOf, theOneGroup, traitsOf } from "./Pipeline.ts"
import { PipelineId, type Rows } from "./Rows.ts"
import { Totals } from "./Totals.ts"

/**
 * The sum of a number for each value, clamped to public bounds. The order of the rows does not matter.
 *
 * Each value is rounded to a public grid of about a billionth of the larger bound, and added as an integer. Bigints
 * count as numbers. If the callback throws, or gives no finite number, the row takes the bounds' `fallback`, and by
 * default contributes nothing. Under replacement a row cannot vanish, so there it contributes the value within the
 * bounds nearest to 0, and after a `filter` or `flatMap` the bounds are widened to include 0.
 *
 * @example
 * ```ts
 * import { Query } from "epsilonic"
 *
 * const query = Query.rows<number>().pipe(Query.sum((age) => age, { min: 0, max: 100 }))
 * console.log(Query.evaluateUnsafe(query, [30, 999])) // => 130
 * ```
 */
export const sum = dual<
  <Row, N extends Neighbours, A>(
    self: Rows<Row, A, N>,
    amount: (value: A) => Numeric,
    bounds: Bounds
  ) => Aggregate.Aggregate<Row, number, "L1", N>
>()(
  <A>(amount: (value: A) => Numeric, bounds: Bounds) =>
    <Row, N extends Neighbours>(self: Rows<Row, A, N>): Aggregate.Aggregate<Row, number, "L1", N> => {
      const pipeline = self[PipelineId]
      const terms = quantiser(bounds, pipeline)
      const bound = stabilityOf(pipeline) * termSensitivity(terms, pipeline.exchanges)
      return Aggregate.make({
        label: `sum in [${bounds.min}, ${bounds.max}]`,
        ...asNumber(bound),
        ...traitsOf(pipeline),
        grid: terms.grid,
        rounding: terms.rounding,
        open: () => {
          const totals = new Totals(1)
          const amountOf = guarded("Query.sum", amount)
          return {
            sink: connect(pipeline, theOneGroup, (value, copies) => totals.add(0, terms.term(amountOf(value)), copies)),
            totals: () => terms.inSteps(totals.read())
          }
        }
      })
    }
)

/** A clamped sum in each of the cells 0..size-1. A value with any other index contributes nothing. */
export const sumByIndex = dual<
  <Row, N extends Neighbours, A>(
    self: Rows<Row, A, N>,
    index: (value: A) => Numeric,
    amount: (value: A) => Numeric,
    options: Bounds & { readonly size: number }
  ) => Aggregate.Aggregate<Row, Float64Array, "L1", N, number>
>()(
  <A>(index: (value: A) => Numeric, amount: (value: A) => Numeric, options: Bounds & { readonly size: number }) =>
    <Row, N extends Neighbours>(self: Rows<Row, A, N>): Aggregate.Aggregate<Row, Float64Array, "L1", N, number> => {
      // A value can leave a cell, as it can leave a filtered stream.
      const pipeline = { ...self[PipelineId], canDrop: true }
      const size = requireInteger("size", options.size, 1, Aggregate.maxSize)
      const terms = quantiser(options, pipeline)
      const spread = spreadOf(pipeline, size)
      const largest = termSensitivity(terms, false)
      const oneCell = spread.lInf * termSensitivity(terms, pipeline.exchanges)
      const oneSide = spread.l1 * largest
      const sides = pipeline.exchanges ? 2 : 1
      return Aggregate.make({
        label: `sums in [${options.min}, ${options.max}] in ${size} cells`,
        metric: "L1",
        ...traitsOf(pipeline),
        size,
        grid: terms.grid,
        rounding: terms.rounding,
        sensitivity: {
          l1: sides * oneSide,
          l2:
            sides === 2
              ? Math.max(oneCell, oneSide * Math.SQRT2 * (1 + 2 ** -51))
              : above(spread.l2 * largest, spread.l2),
          lInf: oneCell,
          range: sides * oneSide,
          coordinates: Math.min(size, sides * spread.groups)
        },
        open: () => {
          const totals = new Totals(size)
          const indexOf = guarded("Query.sumByIndex", index)
          const amountOf = guarded("Query.sumByIndex", amount)
          return {
            sink: connect(
              pipeline,
              (value) => indexFrom(indexOf(value), size),
              (value, copies, cell) => totals.add(cell, terms.term(amountOf(value)), copies)
            ),
            totals: () => terms.inSteps(totals.read())
          }
        },
        ...asVector
      })
    }
)

/**
 * A score for each public candidate: the sum, over the values, of a clamped utility. It is made for selection, which
 * pays only for the width of the bounds, since moving all scores together changes no choice.
 */
export const scores = dual<
  <Row, N extends Neighbours, A, const Candidate>(
    self: Rows<Row, A, N>,
    candidates: ReadonlyArray<Candidate>,
    utility: (value: A, candidate: Candidate) => Numeric,
    bounds: Bounds
  ) => Aggregate.Aggregate<Row, Float64Array, "LInf", N, Candidate>
>()(
  <A, const Candidate>(
    candidates: ReadonlyArray<Candidate>,
    utility: (value: A, candidate: Candidate) => Numeric,
    bounds: Bounds
  ) =>
    <Row, N extends Neighbours>(
      self: Rows<Row, A, N>
    ): Aggregate.Aggregate<Row, Float64Array, "LInf", N, Candidate> => {
      const pipeline = self[PipelineId]
      const size = requireInteger("the number of candidates", candidates.length, 1, Aggregate.maxSize)
      const listed = [...candidates]
      const terms = quantiser(bounds, pipeline)
      const stability = stabilityOf(pipeline)
      const width = stability * Math.max(1, terms.high - terms.low)
      return Aggregate.make({
        label: `scores of ${size} candidates`,
        metric: "LInf",
        ...traitsOf(pipeline),
        size,
        grid: terms.grid,
        rounding: terms.rounding,
        sensitivity: {
          l1: Infinity,
          l2: Infinity,
          lInf: stability * termSensitivity(terms, pipeline.exchanges),
          range: pipeline.exchanges ? 2 * width : width,
          coordinates: size
        },
        open: () => {
          const totals = new Totals(size)
          const utilityOf = guarded("Query.scores", utility)
          return {
            sink: connect(pipeline, theOneGroup, (value, copies) => {
              let counts = false
              for (let index = 0; index < size; index++) {
                const term = terms.term(utilityOf(value, listed[index]))
                if (Number.isNaN(term)) continue
                totals.cells[index] += copies * term
                counts = true
              }
              totals.advance(copies)
              return counts
            }),
            totals: () => terms.inSteps(totals.read())
          }
        },
        shape: (values) => values,
        keyAt: (index) => listed[index]
      })
    }
)
