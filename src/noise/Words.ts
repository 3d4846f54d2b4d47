import { SeededRandom } from "../maths/SeededRandom.ts"

/** Fills a block with independent, uniform 32-bit words. If it throws, nothing is released. */
export type Fill = (block: Int32Array<ArrayBuffer>) => void

/** A buffered stream of random words. They are signed, which keeps them small integers to the engine. */
export class Words {
  readonly #fill: Fill
  // The block grows with use, so that a single draw does not pay for a large one.
  #block = new Int32Array(0)
  #next = 0
  #expected = 0

  constructor(fill: Fill) {
    this.#fill = fill
  }

  word(): number {
    if (this.#next === this.#block.length) this.#refill()
    return this.#block[this.#next++]
  }

  /** Lends the words at hand to a tight loop, which reads them from `next` on and gives the first that it has not used. */
  lend(use: (block: Int32Array, next: number) => number): void {
    this.#next = use(this.#block, this.#next)
  }

  /** Sizes the next block for about so many words, which saves the calls for the smaller ones. */
  expect(count: number): void {
    this.#expected = count
  }

  #refill(): void {
    const size = Math.min(16_384, Math.max(this.#expected, 64, this.#block.length * 4))
    const block = size === this.#block.length ? this.#block : new Int32Array(size)
    this.#fill(block)
    this.#block = block
    this.#next = 0
  }

  /** Uniform on 0..bound-1, for a bound up to 2^32, by mask and rejection. */
  below(bound: number): number {
    if (bound === 1) return 0
    const shift = Math.clz32(bound - 1)
    for (;;) {
      const candidate = this.word() >>> shift
      if (candidate < bound) return candidate
    }
  }
}

export const secureFill: Fill = (block) => {
  globalThis.crypto.getRandomValues(block)
}

/** A replayable stream. It is not cryptographic. */
export const seededFill = (seed: number | string): Fill => {
  const random = new SeededRandom(seed)
  return (block) => {
    for (let index = 0; index < block.length; index++) block[index] = random.word()
  }
}
