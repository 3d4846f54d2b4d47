import { overRanges } from "./Ranges.ts"

/** The positions up to `length` in order, with ties as they came. A built-in sort could not pause. */
export function* sortedPositions(
  length: number,
  isAfter: (a: number, b: number) => boolean
): Generator<void, Uint32Array, undefined> {
  let order = new Uint32Array(length)
  let merged = new Uint32Array(length)
  yield* overRanges(length, (from, to) => {
    for (let at = from; at < to; at++) order[at] = at
  })
  for (let width = 1; width < length; width *= 2) {
    let [left, middle, right, end] = [0, 0, 0, 0]
    const [source, target] = [order, merged]
    yield* overRanges(length, (from, to) => {
      for (let at = from; at < to; at++) {
        if (at === end) {
          left = at
          right = middle = Math.min(length, at + width)
          end = Math.min(length, middle + width)
        }
        const isLeft = right === end || (left < middle && !isAfter(source[left], source[right]))
        target[at] = source[isLeft ? left++ : right++]
      }
    })
    order = target
    merged = source
  }
  return order
}
