/** Numbers distinct strings of bytes from 0, in the order in which they first come, with no object for any of them. */
import { grown } from "./Grown.ts"

/** Unknown to whoever wrote the data, so that no input can be made of collisions. It changes no result. */
export const seed = globalThis.crypto.getRandomValues(new Int32Array(1))[0]

export const mixed = (hash: number, unit: number): number => {
  const product = Math.imul(hash ^ unit, 0x9e3779b1)
  return product ^ (product >>> 15)
}

const hashOf = (bytes: Uint8Array, start: number, end: number): number => {
  let hash = seed
  for (let at = start; at < end; at++) hash = mixed(hash, bytes[at])
  return hash
}

export class Interner {
  size = 0
  #bytes = new Uint8Array(256)
  #starts = new Uint32Array(64)
  /** Open addressing: one more than a number, or 0. The bits above it hold those of the hash, to save looking further. */
  #slots = new Int32Array(64)

  numberOf(bytes: Uint8Array, start: number, end: number): number {
    const slots = this.#slots
    const known = this.#bytes
    const starts = this.#starts
    const mask = slots.length - 1
    const hash = hashOf(bytes, start, end)
    let slot = hash & mask
    for (; slots[slot] !== 0; slot = (slot + 1) & mask) {
      if (((slots[slot] ^ hash) & ~mask) !== 0) continue
      const number = (slots[slot] & mask) - 1
      const shift = starts[number] - start
      if (starts[number + 1] - shift !== end) continue
      let at = start
      while (at < end && bytes[at] === known[at + shift]) at++
      if (at === end) return number
    }
    slots[slot] = (hash & ~mask) | ++this.size
    this.#append(bytes, start, end)
    if (4 * this.size > 3 * slots.length) this.#rehash()
    return this.size - 1
  }

  /** Forgets every string, and keeps the room. */
  clear(): void {
    this.size = 0
    this.#slots.fill(0)
  }

  #append(bytes: Uint8Array, start: number, end: number): void {
    let used = this.#starts[this.size - 1]
    if (used + end - start > this.#bytes.length) this.#bytes = grown(this.#bytes, 2 * (used + end - start))
    if (this.size === this.#starts.length) this.#starts = grown(this.#starts, 2 * this.size)
    const known = this.#bytes
    for (let at = start; at < end; at++) known[used++] = bytes[at]
    this.#starts[this.size] = used
  }

  #rehash(): void {
    const slots = new Int32Array(2 * this.#slots.length)
    const mask = slots.length - 1
    for (let number = 0; number < this.size; number++) {
      const hash = hashOf(this.#bytes, this.#starts[number], this.#starts[number + 1])
      let slot = hash & mask
      while (slots[slot] !== 0) slot = (slot + 1) & mask
      slots[slot] = (hash & ~mask) | (number + 1)
    }
    this.#slots = slots
  }
}
