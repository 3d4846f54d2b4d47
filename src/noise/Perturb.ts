import { type Boxes, heightOf, signOf, slotOf } from "./Boxes.ts"
import type { Integers } from "./Integers.ts"
import { fineScale, floorNear, type LazyReal } from "./LazyReal.ts"
import type { Words } from "./Words.ts"

/** Whether a draw stands. The floor of an exponential is geometric, and its zero counts for only one of the signs. */
const counts = (size: number, sign: number, offset: number): number => (offset === 0 ? Number(size + sign + 1 > 0) : 1)

/** Centres, of which the first `done` have their noise. */
interface Batch {
  readonly values: Float64Array
  readonly scale: number
  done: number
}

/** Makes the draws that two or three words decide, as a `LazyReal` would, and stops before the words of any other. */
const drawPlainly = (
  batch: Batch,
  { edges, sure }: Boxes,
  offset: 0 | 0.5,
  block: Int32Array,
  start: number
): number => {
  const { values, scale } = batch
  const isFine = scale > fineScale
  const stride = isFine ? 3 : 2
  const unread = isFine ? 2 ** -63 : 2 ** -31
  let next = start
  let index = batch.done
  for (; index < values.length && next + stride <= block.length; next += stride) {
    const word = block[next]
    const slot = slotOf(word)
    if (heightOf(word) >= sure[slot]) break
    const fraction = (block[next + 1] + 2 ** 31 + (isFine ? (block[next + 2] >>> 0) * 2 ** -32 : 0)) * 2 ** -32
    const size = floorNear(scale, offset, edges[slot], edges[slot + 1] - edges[slot], fraction, unread)
    if (size < 0) break
    // Adding 0 turns −0 into 0. Nothing branches on the sign, which could not be predicted.
    values[index] = values[index] + signOf(word) * size + 0
    index += counts(size, signOf(word), offset)
  }
  batch.done = index
  return next
}

/** Each centre plus or minus ⌊scale × a real + offset⌋. With an offset of one half the real is rounded. */
export const perturbing =
  (words: Words, real: LazyReal, boxes: Boxes, offset: 0 | 0.5) =>
  (centres: Integers, scale: number): Float64Array => {
    const isSafe = centres instanceof Float64Array
    const values = isSafe ? new Float64Array(centres) : new Float64Array(centres.length)
    words.expect(Math.ceil(2.25 * values.length))
    const batch = { values, scale, done: 0 }
    const plainly = (block: Int32Array, start: number): number => drawPlainly(batch, boxes, offset, block, start)
    for (;;) {
      if (isSafe) words.lend(plainly)
      if (batch.done === values.length) return values
      real.draw(boxes)
      const size = real.floorScaled(scale, offset)
      const centre = centres[batch.done]
      values[batch.done] =
        typeof centre === "number" && typeof size === "number"
          ? centre + real.sign * size + 0
          : Number(BigInt(centre) + BigInt(real.sign) * BigInt(size))
      batch.done += counts(Number(size), real.sign, offset)
    }
  }
