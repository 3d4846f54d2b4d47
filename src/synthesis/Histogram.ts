/** Passes over a weight for every row of a domain. There may be millions, so each pauses on the way. */
import type { Steps } from "../effects/Steps.ts"
import { entriesPerStep, overRanges } from "../numeric/Ranges.ts"
import { type Columns, cellsOf, type Sizes } from "./model/Factor.ts"

/** Calls `visit` on every row, in the order of a histogram's cells. The point is reused. */
export const visiting = (sizes: Sizes, visit: (point: Int32Array, cell: number) => void): Steps<void> => {
  const point = new Int32Array(sizes.length)
  const visitRange = (from: number, to: number): void => {
    for (let cell = from; cell < to; cell++) {
      visit(point, cell)
      for (let column = sizes.length - 1; column >= 0 && ++point[column] === sizes[column]; column--) point[column] = 0
    }
  }
  // A visit may run many of a user's tests.
  return overRanges(cellsOf(sizes, [...sizes.keys()]), visitRange, 256)
}

/** Fills some cells of a table without one column, of `size` codes that lie `stride` apart. */
const sumOut = (into: Float64Array, table: Float64Array, size: number, stride: number, from: number, to: number) => {
  for (let cell = from; cell < to; cell++) {
    const first = cell * size - (cell % stride) * (size - 1)
    for (let code = 0; code < size; code++) into[cell] += table[first + code * stride]
  }
}

/** The counts on each set, whose columns rise. Sets share the sums over the first columns that they lack. */
export function* marginalsOf(
  sizes: Sizes,
  histogram: Float64Array,
  sets: ReadonlyArray<Columns>
): Steps<Array<Float64Array>> {
  const marginals: Array<Float64Array> = []
  function* descend(table: Float64Array, column: number, stride: number, some: ReadonlyArray<number>): Steps<void> {
    if (column === sizes.length) return some.forEach((set) => (marginals[set] = table))
    const size = sizes[column]
    const [having, lacking] = [true, false].map((has) => some.filter((set) => sets[set].includes(column) === has))
    if (having.length > 0) yield* descend(table, column + 1, stride / size, having)
    if (lacking.length === 0) return
    const sums = new Float64Array(table.length / size)
    const fill = (from: number, to: number): void => sumOut(sums, table, size, stride / size, from, to)
    yield* overRanges(sums.length, fill, Math.ceil(entriesPerStep / size))
    yield
    yield* descend(sums, column + 1, stride / size, lacking)
  }
  yield* descend(histogram, 0, histogram.length, [...sets.keys()])
  return marginals
}
