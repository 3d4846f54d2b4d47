/**
 * Sums of clipped vectors. Proof of sensitivity: the gate lets through only terms within the stated norm. A neighbour adds
 * such terms within the bounds of `spreadOf`, or under replacement exchanges them.
 */
import type { Clipping, Norm } from "../../maths/Clip.ts"
import { requireInteger, requireOneOf, requirePositive } from "../../numeric/InvalidParameter.ts"
import { dual } from "../../effects/Dual.ts"
import type { Neighbours } from "../Neighbours.ts"
import * as Aggregate from "./Aggregate.ts"
import { gridFor } from "./Bounds.ts"
import { guarded, indexFrom, type Missing, type Numeric } from "./Callback.ts"
import { asVector } from "./Derivation.ts"
import { type SparseVector, statedNorm, type Vector, VectorGate } from "./Gate.ts"
import { connect, spreadOf, theOneGroup, traitsOf } from "./Pipeline.ts"
import { PipelineId, type Rows } from "./Rows.ts"
import { Totals } from "./Totals.ts"

export interface Grouping<A> {
  readonly groups?: { readonly count: number; readonly of: (value: A) => Numeric }
}

interface VectorSumOptions<A, M> extends Grouping<A> {
  readonly dimension: number
  readonly norm: M
  readonly bound: number
}

/** Adds copies of one value's terms to the cells from `start` on, if it has any. They must be within the stated norm. */
type Adder<A> = (value: A | Missing, copies: number, start: number) => boolean

/** A sum of vectors for each group. `adderFor` is called when a pass opens. */
export const sumOfVectors = <Row, A, N extends Neighbours, M extends Norm>(
  step: string,
  self: Rows<Row, A, N>,
  options: VectorSumOptions<A, M> & { readonly label: string | undefined },
  adderFor: (cells: Float64Array, dimension: number, clipping: Clipping) => Adder<A>
): Aggregate.Aggregate<Row, Float64Array, M, N, number> => {
  const pipeline = self[PipelineId]
  const dimension = requireInteger("dimension", options.dimension, 1, Aggregate.maxSize)
  const groups = requireInteger(
    "groups.count",
    options.groups?.count ?? 1,
    0,
    Math.floor(Aggregate.maxSize / dimension)
  )
  const group = options.groups?.of
  const size = groups * dimension
  const norm = requireOneOf("norm", options.norm, ["L1", "L2"])
  const bound = requirePositive("bound", options.bound)
  const grid = gridFor("bound", bound)
  const stepsBound = statedNorm(bound / grid, dimension)
  const sides = pipeline.exchanges ? 2 : 1
  const spread = spreadOf(pipeline, Math.max(1, groups))
  const whole = sides * Math.floor(stepsBound)
  const l1 = spread.l1 * whole
  const l2 = spread.l2 * (norm === "L1" ? whole : sides * stepsBound)
  return Aggregate.make({
    label: options.label ?? `sum of ${dimension}-vectors clipped to ${norm} norm ${bound}`,
    metric: options.norm,
    ...traitsOf(pipeline),
    size,
    grid,
    sensitivity: {
      l1: norm === "L1" ? l1 : Infinity,
      l2: Number.isInteger(spread.l2) ? l2 : l2 * (1 + 2 ** -51),
      lInf: spread.lInf * whole,
      range: norm === "L1" ? l1 : l2 * Math.SQRT2 * (1 + 2 ** -51),
      coordinates: Math.max(1, size)
    },
    rounding: { once: 0, perValue: 1 },
    open: () => {
      const totals = new Totals(size)
      const add = adderFor(totals.cells, dimension, { norm, bound, grid })
      const indexOf = group && guarded(step, group)
      const groupOf = indexOf ? (value: A | Missing) => indexFrom(indexOf(value), groups) : theOneGroup
      return {
        sink: connect(pipeline, groupOf, (value, copies, own) => {
          const isAdded = add(value, copies, own * dimension)
          if (isAdded) totals.advance(copies)
          return isAdded
        }),
        totals: totals.read
      }
    },
    ...asVector
  })
}

/**
 * The sum of a vector for each value, each scaled down to norm `bound`. A malformed vector contributes nothing.
 * A vector that is mostly 0 is faster as `{ indices, values }`.
 * With `groups` there is one sum for each group 0..count-1, side by side, at no more sensitivity.
 *
 * The time for a sparse vector does not grow with the dimension. Its values at one index add up before it is clipped.
 *
 * @example
 * ```ts
 * import { Query } from "epsilonic"
 *
 * const query = Query.rows<number>().pipe(Query.vectorSum((x) => [x, -x], { dimension: 2, norm: "L1", bound: 2 }))
 * console.log(Query.evaluateUnsafe(query, [0.5, 8])) // => Float64Array(2) [ 1.5, -1.5 ]
 * ```
 */
export const vectorSum = dual<
  <Row, N extends Neighbours, A, const M extends Norm>(
    self: Rows<Row, A, N>,
    vector: (value: A) => Vector | SparseVector,
    options: VectorSumOptions<A, M>
  ) => Aggregate.Aggregate<Row, Float64Array, M, N, number>
>()(
  <A, const M extends Norm>(vector: (value: A) => Vector | SparseVector, options: VectorSumOptions<A, M>) =>
    <Row, N extends Neighbours>(self: Rows<Row, A, N>): Aggregate.Aggregate<Row, Float64Array, M, N, number> =>
      sumOfVectors("Query.vectorSum", self, { ...options, label: undefined }, (cells, dimension, clipping) => {
        const vectorOf = guarded("Query.vectorSum", vector)
        const gate = new VectorGate("Query.vectorSum", dimension, clipping)
        return (value, copies, start) => {
          if (!gate.admit(vectorOf(value), true)) return false
          const { count, places, terms } = gate
          for (let at = 0; at < count; at++) cells[start + places[at]] += copies * terms[at]
          return true
        }
      })
)
