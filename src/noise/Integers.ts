/** Exact whole numbers: doubles while every one is below 2^53, and bigints otherwise. */
export type Integers = Float64Array | ReadonlyArray<bigint>

/** The exact sum of two vectors. */
export const add = (a: Integers, b: Integers): Integers => {
  if (a instanceof Float64Array && b instanceof Float64Array) {
    const sum = new Float64Array(a.length)
    let largest = 0
    for (let index = 0; index < sum.length; index++) {
      sum[index] = a[index] + b[index]
      largest = Math.max(largest, Math.abs(sum[index]))
    }
    if (largest < 2 ** 53) return sum
  }
  return Array.from<number | bigint, bigint>(a, (entry, index) => BigInt(entry) + BigInt(b[index]))
}

export const asBigints = (values: Integers): Array<bigint> => Array.from<number | bigint, bigint>(values, BigInt)

/** Whole steps of a grid in real units, rounded. */
export const onGrid = (values: Integers, grid: number): Float64Array =>
  Float64Array.from<number | bigint>(values, (steps) => Number(steps) * grid + 0)
