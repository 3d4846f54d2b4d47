/** Tables of numbers over a few columns, stored flat with the last column varying fastest. */

/** Positions of columns in a domain. */
export type Columns = ReadonlyArray<number>

/** The number of codes in each column of a domain. */
export type Sizes = ReadonlyArray<number>

export interface Factor {
  readonly columns: Columns
  readonly values: Float64Array
}

export const cellsOf = (sizes: Sizes, columns: Columns): number =>
  columns.reduce((cells, column) => cells * sizes[column], 1)

/** The cell of a table over `columns` that a row of codes lies in. */
export const cellOf = (sizes: Sizes, columns: Columns, codes: ArrayLike<number>): number =>
  columns.reduce((cell, column) => cell * sizes[column] + codes[column], 0)

export const isSubset = (some: Columns, all: Columns): boolean => some.every((column) => all.includes(column))

export const isSame = (a: Columns, b: Columns): boolean =>
  a.length === b.length && a.every((column, at) => column === b[at])

export const union = (...sets: ReadonlyArray<Columns>): Columns => {
  const all: Array<number> = []
  for (const set of sets) for (const column of set) if (!all.includes(column)) all.push(column)
  return all.sort((a, b) => a - b)
}

/** Every subset of `columns` that has `count` of them, in lexicographic order. */
export function* subsets(columns: Columns, count: number): Generator<Columns> {
  if (count === 0) return yield []
  for (let first = 0; first + count <= columns.length; first++) {
    for (const rest of subsets(columns.slice(first + 1), count - 1)) yield [columns[first], ...rest]
  }
}

export const sum = (values: Float64Array): number => {
  let total = 0
  for (let index = 0; index < values.length; index++) total += values[index]
  return total
}

export const scale = (values: Float64Array, factor: number): Float64Array => {
  for (let index = 0; index < values.length; index++) values[index] *= factor
  return values
}

export const l1Distance = (a: Float64Array, b: Float64Array): number => {
  let total = 0
  for (let index = 0; index < a.length; index++) total += Math.abs(a[index] - b[index])
  return total
}

/** How far one code of each of `along` moves in a table over `columns`; 0 for a column that it lacks. */
const stridesOf = (sizes: Sizes, columns: Columns, along: Columns): ReadonlyArray<number> =>
  along.map((column) => (columns.includes(column) ? cellsOf(sizes, columns.slice(columns.indexOf(column) + 1)) : 0))

/** For each cell of a table of the given shape, the sum of an offset for each of its codes. */
export const offsets = (shape: Sizes, offsetOf: (axis: number, code: number) => number): Int32Array => {
  const map = new Int32Array(shape.reduce((cells, size) => cells * size, 1))
  for (let axis = shape.length - 1, filled = 1; axis >= 0; filled *= shape[axis--]) {
    for (let code = shape[axis] - 1; code >= 0; code--) {
      const [offset, start] = [offsetOf(axis, code), code * filled]
      for (let cell = 0; cell < filled; cell++) map[start + cell] = map[cell] + offset
    }
  }
  return map
}

/** For each cell of a table over `from`, the cell that agrees with it in a table over `to`. */
export const projection = (sizes: Sizes, from: Columns, to: Columns): Int32Array => {
  const strides = stridesOf(sizes, to, from)
  return offsets(
    from.map((column) => sizes[column]),
    (axis, code) => code * strides[axis]
  )
}

export const sumInto = (into: Float64Array, map: Int32Array, values: Float64Array): Float64Array => {
  into.fill(0)
  for (let cell = 0; cell < map.length; cell++) into[map[cell]] += values[cell]
  return into
}

export const addFrom = (values: Float64Array, map: Int32Array, terms: Float64Array): void => {
  for (let cell = 0; cell < map.length; cell++) values[cell] += terms[map[cell]]
}

export const multiplyBy = (values: Float64Array, map: Int32Array, factors: Float64Array): void => {
  for (let cell = 0; cell < map.length; cell++) values[cell] *= factors[map[cell]]
}

/** Sums out all but `keep`, and puts those in the order given. */
export const project = (sizes: Sizes, { columns, values }: Factor, keep: Columns): Factor => ({
  columns: keep,
  values: isSame(columns, keep)
    ? values.slice()
    : sumInto(new Float64Array(cellsOf(sizes, keep)), projection(sizes, columns, keep), values)
})

/**
 * The product of `a` and `b`, summed down to `keep` and then the columns that only `b` has, which must be its last.
 * The inner loop runs along those, where both `b` and the result are contiguous.
 */
export const contract = (sizes: Sizes, a: Factor, b: Factor, keep: Columns): Factor => {
  const carried = b.columns.filter((column) => !a.columns.includes(column))
  const columns = [...keep, ...carried]
  const [run, values] = [cellsOf(sizes, carried), new Float64Array(cellsOf(sizes, columns))]
  const [inB, inResult] = [projection(sizes, a.columns, b.columns), projection(sizes, a.columns, columns)]
  const [left, right] = [a.values, b.values]
  for (let cell = 0; cell < left.length; cell++) {
    const weight = left[cell]
    const from = inB[cell]
    const to = inResult[cell]
    for (let step = 0; step < run; step++) values[to + step] += weight * right[from + step]
  }
  return { columns, values }
}
