/**
 * Gram matrices. The upper triangle is kept with its off-diagonal entries times √2, so that its L2 norm is the
 * matrix's Frobenius norm. Proof of sensitivity: |aa'| = |a|², and |aa' − bb'|² = |a|⁴ + |b|⁴ − 2(a·b)² is at most
 * twice the bound to the fourth. Rounding moves each entry of each term by less than one step. Several matrices add in
 * squares.
 */
import { asBigints, type Integers } from "../../noise/Integers.ts"
import { requireInteger, requirePositive } from "../../numeric/InvalidParameter.ts"
import { dual } from "../../effects/Dual.ts"
import type { Neighbours } from "../Neighbours.ts"
import * as Aggregate from "./Aggregate.ts"
import { gridFor } from "./Bounds.ts"
import { guarded } from "./Callback.ts"
import { asVector, derive } from "./Derivation.ts"
import { statedNorm, type Vector, VectorGate } from "./Gate.ts"
import { connect, stabilityOf, theOneGroup, traitsOf } from "./Pipeline.ts"
import { PipelineId, type Rows } from "./Rows.ts"
import { Totals } from "./Totals.ts"

/** Fills square matrices, row by row, from their upper triangles. */
const unfold = <A>(
  entries: { [index: number]: A; readonly length: number },
  triangles: ArrayLike<A>,
  dimension: number,
  offDiagonal: (stored: A) => A
): void => {
  for (let start = 0, cell = 0; start < entries.length; start += dimension * dimension) {
    for (let row = 0; row < dimension; row++) {
      entries[start + row * dimension + row] = triangles[cell++]
      for (let column = row + 1; column < dimension; column++) {
        const entry = offDiagonal(triangles[cell++])
        entries[start + row * dimension + column] = entries[start + column * dimension + row] = entry
      }
    }
  }
}

/** √½ in 53 bits, rounded down. */
const rootHalf = 6_369_051_672_525_772n

/** The whole matrices. Proof: unfolding keeps the L2 norm, and rounding down moves a difference by less than one step. */
const unpacked = <Row, N extends Neighbours>(
  packed: Aggregate.Statistic<Row, Float64Array, "L2", N, number>,
  dimension: number,
  matrices: number,
  perValue: number
): Aggregate.Statistic<Row, Float64Array, "L2", N, number> => {
  const size = matrices * dimension * dimension
  const l2 = (packed.sensitivity.l2 + Math.sqrt(size)) * (1 + 2 ** -50)
  const sensitivity = { l1: Infinity, l2, lInf: Math.ceil(l2), range: 2 * l2, coordinates: size }
  const rounding = { once: 1, perValue }
  const description = { ...packed, ...asVector, size, sensitivity, rounding, unpacked: undefined }
  return derive(packed, description, (totals): Integers => {
    const entries = new Array<bigint>(size)
    unfold(entries, asBigints(totals), dimension, (stored) => (stored * rootHalf) >> 53n)
    return entries
  })[Aggregate.StatisticId]
}

/** Adds the products of the admitted vector to the triangle that begins at `start`. */
const addProducts = (cells: Float64Array, start: number, gate: VectorGate, scale: number, copies: number): void => {
  const { count, places, terms } = gate
  for (let first = 0; first < count; first++) {
    const row = places[first]
    const offset = start + ((row * (2 * terms.length - row - 1)) >> 1)
    const scaled = terms[first] * scale
    cells[offset + row] += copies * Math.floor(scaled * terms[first] + 0.5)
    for (let second = first + 1; second < count; second++) {
      cells[offset + places[second]] += copies * Math.floor(Math.SQRT2 * scaled * terms[second] + 0.5)
    }
  }
}

interface OuterProductOptions {
  readonly dimension: number
  readonly bound: number
  readonly matrices?: number
}

/**
 * The sum of vv' for a vector of each value, scaled down to L2 norm `bound`: a symmetric matrix, row by row.
 * With `matrices`, each value gives a vector for each of that many matrices, which are returned end to end.
 * A selection from it gives the position of an entry in that list.
 */
export const outerProduct = dual<
  <Row, N extends Neighbours, A>(
    self: Rows<Row, A, N>,
    vector: (value: A, matrix: number) => Vector,
    options: OuterProductOptions
  ) => Aggregate.Aggregate<Row, Float64Array, "L2", N, number>
>()(
  <A>(vector: (value: A, matrix: number) => Vector, options: OuterProductOptions) =>
    <Row, N extends Neighbours>(self: Rows<Row, A, N>): Aggregate.Aggregate<Row, Float64Array, "L2", N, number> => {
      const pipeline = self[PipelineId]
      const dimension = requireInteger("dimension", options.dimension, 1, 2 ** 13)
      const bound = requirePositive("bound", options.bound)
      const matrices = requireInteger(
        "matrices",
        options.matrices ?? 1,
        1,
        Math.floor(Aggregate.maxSize / dimension ** 2)
      )
      const triangle = (dimension * (dimension + 1)) / 2
      const size = matrices * triangle
      const grid = gridFor("the square of bound", bound * bound)
      const vectorGrid = gridFor("bound", bound)
      const stepsPerProduct = vectorGrid ** 2 / grid
      // Cutting two factors to their grid moves their product by under two of its steps times the bound.
      const perValue = 0.5 + (2 * vectorGrid * bound) / grid
      const oneTerm = statedNorm(bound, dimension) ** 2 / grid
      const oneMatrix = (pipeline.exchanges ? Math.SQRT2 : 1) * oneTerm + 2 * Math.sqrt(triangle)
      const l2 = stabilityOf(pipeline) * oneMatrix * Math.sqrt(matrices)
      const packed: Aggregate.Statistic<Row, Float64Array, "L2", N, number> = {
        label: `${matrices === 1 ? "sum" : `${matrices} sums`} of outer products of ${dimension}-vectors clipped to L2 norm ${bound}`,
        metric: "L2",
        ...traitsOf(pipeline),
        size,
        grid,
        sensitivity: { l1: Infinity, l2, lInf: Math.ceil(l2), range: 2 * l2, coordinates: size },
        rounding: { once: 0, perValue },
        unpacked: () => unpacked(packed, dimension, matrices, perValue),
        open: () => {
          const totals = new Totals(size)
          const { cells } = totals
          const vectorOf = guarded("Query.outerProduct", vector)
          const gate = new VectorGate("Query.outerProduct", dimension, { norm: "L2", bound, grid: vectorGrid })
          return {
            sink: connect(pipeline, theOneGroup, (value, copies) => {
              let counts = false
              for (let matrix = 0; matrix < matrices; matrix++) {
                if (!gate.admit(vectorOf(value, matrix))) continue
                counts = true
                addProducts(cells, matrix * triangle, gate, stepsPerProduct, copies)
              }
              totals.advance(copies)
              return counts
            }),
            totals: totals.read,
            clear: () => totals.clear()
          }
        },
        shape: (triangles) => {
          const entries = new Float64Array(matrices * dimension * dimension)
          unfold(entries, triangles, dimension, (stored) => stored * Math.SQRT1_2)
          return entries
        },
        keyAt: asVector.keyAt
      }
      return Aggregate.make(packed)
    }
)
