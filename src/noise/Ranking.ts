/** Softmax draws that may take long, with and without replacement, as steps. */
import type { Steps } from "../effects/Steps.ts"
import { overRanges } from "../numeric/Ranges.ts"
import { sortedPositions } from "../numeric/Sort.ts"
import type { Rational } from "../numeric/Rational.ts"
import type { Integers } from "./Integers.ts"
import type { LazyReal } from "./LazyReal.ts"
import { filed, levelAt, levels, rateBelow, softmax } from "./Softmax.ts"
import type { Words } from "./Words.ts"

type Draws = (scores: Integers, rate: Rational, count: number) => Uint32Array

/** The real samplers' own ways, by their `softmax`. A checker that stands in for that sees each call instead. */
export const stepwiseOf = new WeakMap<Draws, Stepwise>()

export const selectionsPerStep = 256

function* drawn(count: number, draw: () => number): Steps<Uint32Array> {
  const indices = new Uint32Array(count)
  const fill = (from: number, to: number): void => {
    for (let at = from; at < to; at++) indices[at] = draw()
  }
  yield* overRanges(count, fill, selectionsPerStep)
  return indices
}

/** A class, since a generator that is made anew for each sampler costs more than a small release does. */
export class Stepwise {
  readonly #words: Words
  readonly #real: LazyReal

  constructor(words: Words, real: LazyReal) {
    this.#words = words
    this.#real = real
  }

  *independent(scores: Integers, rate: Rational, count: number): Steps<Uint32Array> {
    return yield* drawn(count, softmax(scores, rate, yield* filed(scores, rate), this.#words, this.#real))
  }

  /** Sorts once, and finds each draw's levels by bisection. Drawing again on a candidate that is taken leaves the rest in proportion. */
  *ranking(scores: Integers, rate: Rational, count: number): Steps<Uint32Array> {
    const members = yield* sortedPositions(scores.length, (a, b) => scores[a] < scores[b])
    const lowRate = rateBelow(rate)
    const isTaken = new Uint8Array(scores.length)
    const starts = new Uint32Array(levels + 1).fill(members.length)
    let best = -1
    let draw = (): number => best
    return yield* drawn(count, () => {
      if (best < 0 || isTaken[members[best]]) {
        while (isTaken[members[++best]]);
        const top = scores[members[best]]
        for (let level = 0, low = best; level < levels; starts[level++] = low) {
          for (let high = members.length; low < high; ) {
            const middle = (low + high) >>> 1
            if (levelAt(lowRate, top, scores[members[middle]]) < level) low = middle + 1
            else high = middle
          }
        }
        draw = softmax(scores, rate, { top, members, starts }, this.#words, this.#real)
      }
      let index = draw()
      while (isTaken[index]) index = draw()
      isTaken[index] = 1
      return index
    })
  }
}

/** What `draws` gives, with pauses if it is a real sampler's. */
export function* independent(draws: Draws, scores: Integers, rate: Rational, count: number): Steps<Uint32Array> {
  const own = stepwiseOf.get(draws)
  return own ? yield* own.independent(scores, rate, count) : draws(scores, rate, count)
}

/** Sorting costs about as much as this many passes over the scores. */
const passesPerSort = 12

/** Draws without replacement: each is among the candidates that the earlier ones left. */
export function* ranking(draws: Draws, scores: Integers, rate: Rational, count: number): Steps<Uint32Array> {
  const own = count > passesPerSort ? stepwiseOf.get(draws) : undefined
  if (own) return yield* own.ranking(scores, rate, count)
  const ranked = new Uint32Array(count)
  const taken: Array<number> = []
  let left = scores.slice()
  for (let rank = 0; rank < count; rank++) {
    const [position] = yield* independent(draws, left, rate, 1)
    left =
      left instanceof Float64Array
        ? left.copyWithin(position, position + 1).subarray(0, -1)
        : left.toSpliced(position, 1)
    // Undoing the removals, last first, gives the position among all.
    ranked[rank] = taken.reduceRight((index, removed) => index + Number(index >= removed), position)
    yield void taken.push(position)
  }
  return ranked
}
