/** Counts over tables of codes, where a value is one whole number for each column, from 0 up to the column's size. */
import { invalid, requireInteger } from "../../numeric/InvalidParameter.ts"
import { dual } from "../../effects/Dual.ts"
import type { Neighbours } from "../Neighbours.ts"
import { type Aggregate, make, maxSize, type Sensitivity, StatisticId } from "./Aggregate.ts"
import { guarded, indexFrom, misshapen, type Numeric, reading } from "./Callback.ts"
import { countByIndex } from "./Count.ts"
import { asVector, derive } from "./Derivation.ts"
import { connect, theOneGroup, traitsOf } from "./Pipeline.ts"
import { inOneGroup, PipelineId, type Rows } from "./Rows.ts"
import { type Part, type Stack, stackOf } from "./Stack.ts"

/** Values are counted a block at a time, one marginal after another, so that each table stays in the cache. */
const blockLength = 4096

const countBlock = (
  counts: Float64Array,
  columns: ReadonlyArray<Int32Array>,
  sizes: ReadonlyArray<number>,
  cells: Int32Array,
  copies: Float64Array
): void => {
  cells.fill(0)
  for (let axis = 0; axis < columns.length - 1; axis++) {
    const [codes, next] = [columns[axis], sizes[axis + 1]]
    for (let row = 0; row < cells.length; row++) cells[row] = Math.imul(cells[row] + codes[row], next)
  }
  const last = columns.at(-1) ?? cells
  for (let row = 0; row < cells.length; row++) counts[cells[row] + last[row]] += copies[row]
}

interface MarginalsOptions {
  readonly sizes: ReadonlyArray<number>
  readonly sets: ReadonlyArray<ReadonlyArray<number>>
}

/**
 * The contingency table of each set of columns, with its last column varying fastest. A value with a code out of
 * range is counted in no table. Proof: each table is a `countByIndex`, and the whole is their `stack`.
 */
export const marginals = dual<
  <Row, N extends Neighbours, A>(
    self: Rows<Row, A, N>,
    codes: (value: A) => ArrayLike<number | bigint> | undefined,
    options: MarginalsOptions
  ) => Stack<Row, "L1", N>
>()(
  <A>(codes: (value: A) => ArrayLike<number | bigint> | undefined, options: MarginalsOptions) =>
    <Row, N extends Neighbours>(self: Rows<Row, A, N>): Stack<Row, "L1", N> => {
      const pipeline = self[PipelineId]
      const sizes = options.sizes.map((size) => requireInteger("a column's size", size, 1, maxSize))
      const sets = options.sets.map((set) =>
        set.map((column) => requireInteger("a column", column, 0, sizes.length - 1))
      )
      if (sets.length === 0) throw invalid("sets", "a list with something in it", "empty")
      const parts = sets.map((set) => ({
        ...countByIndex(() => 0, { size: set.reduce((cells, column) => cells * sizes[column], 1) })(inOneGroup(self))[
          StatisticId
        ],
        label: `the marginal of columns [${set.join(", ")}]`
      }))
      return stackOf(parts, {
        label: `${sets.length} marginals`,
        metric: "L1",
        ...traitsOf(pipeline),
        grid: 1,
        open: () => {
          const counts = new Float64Array(parts.reduce((size, part) => size + part.size, 0))
          const length = Math.min(blockLength, Math.max(8, counts.length))
          const block = sizes.map(() => new Int32Array(length))
          const cells = new Int32Array(length)
          const weights = new Float64Array(length)
          let held = 0
          const flush = (): Float64Array => {
            for (let index = 0, start = 0; held > 0 && index < sets.length; start += parts[index++].size) {
              const columns = sets[index].map((column) => block[column])
              const shape = sets[index].map((column) => sizes[column])
              countBlock(counts.subarray(start), columns, shape, cells.subarray(0, held), weights)
            }
            held = 0
            return counts
          }
          const codesOf = guarded("Query.marginals", codes)
          const hold = reading("Query.marginals", (record: ArrayLike<number | bigint>) => {
            if (record.length < sizes.length) return misshapen("Query.marginals", `gave only ${record.length} codes`)
            for (let column = 0; column < sizes.length; column++) {
              const code = indexFrom(record[column], sizes[column])
              if (code === undefined) return false
              block[column][held] = code
            }
            return true
          })
          return {
            sink: connect(pipeline, theOneGroup, (value, copies) => {
              if (!hold(codesOf(value))) return false
              weights[held] = copies
              if (++held === length) flush()
              return true
            }),
            totals: flush
          }
        }
      })
    }
)

/** The sensitivity of counts when a value may count once in every entry, given that of counts in one entry alone. */
const inEveryEntry = ({ size, sensitivity: { lInf, range } }: Part): Sensitivity => ({
  l1: lInf * size,
  l2: lInf * Math.sqrt(size) * (1 + 2 ** -50),
  lInf,
  range,
  coordinates: size
})

/**
 * For each i below `size`, the number of values whose index is at most i. A value with any other index is not counted.
 * Proof: a neighbour adds at most k values, or also removes at most k, and each counts once or not at all in an entry.
 */
export const countAtMost = dual<
  <Row, N extends Neighbours, A>(
    self: Rows<Row, A, N>,
    index: (value: A) => Numeric,
    options: { readonly size: number }
  ) => Aggregate<Row, Float64Array, "L1", N, number>
>()(
  <A>(index: (value: A) => Numeric, options: { readonly size: number }) =>
    <Row, N extends Neighbours>(self: Rows<Row, A, N>): Aggregate<Row, Float64Array, "L1", N, number> => {
      const counts = countByIndex(index, options)(inOneGroup(self))[StatisticId]
      const [{ size }, sensitivity] = [counts, inEveryEntry(counts)]
      return derive(
        counts,
        { ...counts, ...asVector, label: `counts up to ${size} thresholds`, sensitivity },
        (totals) => {
          let sum = 0
          return Float64Array.from<number | bigint>(totals, (count) => (sum += Number(count)))
        }
      )
    }
)

/**
 * For each of `size` tests, the number of values that pass it. `passed` marks those that a value passes with 1 or true.
 * Proof: each value adds 0 or 1 to each entry, and a neighbour adds at most k values, or exchanges them.
 */
export const countEach = dual<
  <Row, N extends Neighbours, A>(
    self: Rows<Row, A, N>,
    passed: (value: A) => ArrayLike<number | boolean>,
    options: { readonly size: number }
  ) => Aggregate<Row, Float64Array, "L1", N, number>
>()(
  <A>(passed: (value: A) => ArrayLike<number | boolean>, options: { readonly size: number }) =>
    <Row, N extends Neighbours>(self: Rows<Row, A, N>): Aggregate<Row, Float64Array, "L1", N, number> => {
      const pipeline = self[PipelineId]
      const counts = countByIndex(() => 0, options)(inOneGroup(self))[StatisticId]
      const { size } = counts
      return make({
        ...counts,
        label: `counts of ${size} tests`,
        sensitivity: inEveryEntry(counts),
        open: () => {
          const [totals, marks] = [new Float64Array(size), new Uint8Array(size)]
          const verdictsOf = guarded("Query.countEach", passed)
          const mark = reading("Query.countEach", (verdicts: ArrayLike<number | boolean>) => {
            if (verdicts.length !== size)
              misshapen("Query.countEach", `gave ${verdicts.length} marks for ${size} tests`)
            for (let test = 0; test < size; test++) marks[test] = Number(verdicts[test]) === 1 ? 1 : 0
            return true
          })
          return {
            sink: connect(pipeline, theOneGroup, (value, copies) => {
              if (!mark(verdictsOf(value))) return false
              for (let test = 0; test < size; test++) totals[test] += copies * marks[test]
              return true
            }),
            totals: () => totals
          }
        }
      })
    }
)
