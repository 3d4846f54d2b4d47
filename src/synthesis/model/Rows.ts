/**
 * Rows from a model, with less noise than independent draws. Each column is filled given the earlier columns of its
 * clique. Rows that agree on those take evenly spread points of the conditional distribution, in sorted order, which
 * also balances the new column against the columns that it does not depend on.
 */
import type { SeededRandom } from "../../maths/SeededRandom.ts"
import { type Columns, cellsOf, project, type Sizes } from "./Factor.ts"
import { linesOf } from "./Link.ts"
import type { Model } from "./Model.ts"

/** A table of codes, one array for each column. */
export type Codes = ReadonlyArray<Int32Array>

/** The cell that each row lies in, in a table over `columns`. */
export const cellsOfRows = (sizes: Sizes, codes: Codes, columns: Columns): Int32Array => {
  const cells = new Int32Array(codes[0].length)
  for (const column of columns) {
    const [size, own] = [sizes[column], codes[column]]
    for (let row = 0; row < cells.length; row++) cells[row] = cells[row] * size + own[row]
  }
  return cells
}

/** A stable counting sort, with the place at which each key's rows end. */
const sortedBy = (order: Int32Array, keys: Int32Array, size: number): { sorted: Int32Array; ends: Int32Array } => {
  const starts = new Int32Array(size + 1)
  for (let row = 0; row < keys.length; row++) starts[keys[row] + 1]++
  for (let key = 0; key < size; key++) starts[key + 1] += starts[key]
  const sorted = new Int32Array(order.length)
  for (let at = 0; at < order.length; at++) sorted[starts[keys[order[at]]]++] = order[at]
  return { sorted, ends: starts }
}

const isCoprime = (a: number, b: number): boolean => (b === 0 ? a === 1 : isCoprime(b, a % b))

/** A step that visits all of `count` places. One near the golden ratio spreads every run of consecutive visits evenly. */
const stepFor = (count: number): number => {
  let step = Math.round((count * (Math.sqrt(5) - 1)) / 2)
  while (!isCoprime(step, count)) step++
  return step
}

/** The first of some cumulative weights that is above a share of their total. Its own weight is never 0. */
const quantile = (cumulative: Float64Array, share: number): number => {
  const target = share * cumulative[cumulative.length - 1]
  let low = 0
  for (let high = cumulative.length - 1; low < high; ) {
    const middle = (low + high) >> 1
    if (cumulative[middle] > target) high = middle
    else low = middle + 1
  }
  return low
}

/** For each cell of `given`, the weights of a column's codes, in an array that the caller may change. */
const conditional = (
  { sizes, tree, tables }: Model,
  clique: number,
  given: Columns,
  column: number
): ((cell: number) => Float64Array) => {
  const table = tables[clique]
  if ("blocks" in table) return linesOf(table, given[0])
  const { values } = project(sizes, { columns: tree[clique].columns, values: table }, [...given, column])
  return (cell) => values.subarray(cell * sizes[column], (cell + 1) * sizes[column])
}

/** Gives some rows evenly spread points of a distribution, from a random start. It overwrites the weights. */
const spread = (into: Int32Array, rows: Int32Array, weights: Float64Array, start: number): void => {
  for (let code = 1; code < weights.length; code++) weights[code] += weights[code - 1]
  const { length } = rows
  const step = stepFor(length)
  for (let at = 0, place = length * start; at < length; at++) {
    into[rows[at]] = quantile(weights, place / length)
    place += place + step < length ? step : step - length
  }
}

export const reordered = (codes: Int32Array, order: Int32Array): Int32Array => {
  const result = new Int32Array(order.length)
  for (let at = 0; at < order.length; at++) result[at] = codes[order[at]]
  return result
}

export const generate = (model: Model, count: number, random: SeededRandom): Codes => {
  const { sizes, tree } = model
  const codes = sizes.map(() => new Int32Array(count))
  let order: Int32Array = new Int32Array(count).map((_, row) => row)
  tree.forEach(({ columns, separator }, clique) => {
    const given = [...separator]
    const fresh = columns.filter((column) => !separator.includes(column)).sort((a, b) => sizes[a] - sizes[b])
    for (const column of fresh) {
      const weightsIn = conditional(model, clique, given, column)
      const groups = cellsOfRows(sizes, codes, given)
      const { sorted, ends } = sortedBy(order, groups, cellsOf(sizes, given))
      const own = codes[column]
      for (let group = 0, start = 0; start < count; start = ends[group++]) {
        if (ends[group] > start) spread(own, sorted.subarray(start, ends[group]), weightsIn(group), random.uniform())
      }
      given.push(column)
      order = sortedBy(order, own, sizes[column]).sorted
    }
  })
  random.shuffle(order)
  return codes.map((own) => reordered(own, order))
}
