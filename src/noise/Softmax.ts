/**
 * Exact draws of index i with probability proportional to exp(rate × scores[i]), after one pass over the scores.
 *
 * Candidate i is γ = rate × (top − scores[i]) below the best. It is filed at a whole level ℓ ≤ γ. A draw picks a level
 * in proportion to size × e^−ℓ, a member uniformly, and keeps it with probability e^−(γ − ℓ). Each candidate is so
 * proposed and kept in proportion to e^−γ, however small that is.
 */
import type { Steps } from "../effects/Steps.ts"
import { overRanges } from "../numeric/Ranges.ts"
import * as Rational from "../numeric/Rational.ts"
import { exponentialBoxes } from "./Boxes.ts"
import { decayBounds } from "./Decay.ts"
import type { Integers } from "./Integers.ts"
import type { LazyReal } from "./LazyReal.ts"
import type { Words } from "./Words.ts"

/** The last level holds all that is lower; 2^32 candidates there weigh less than a thousandth of the best. */
export const levels = 30

interface Bounds {
  readonly low: ReadonlyArray<bigint>
  readonly high: ReadonlyArray<bigint>
}

const powersByLength = new Map<number, Bounds>()

/** Bounds on e^−ℓ for each level, in fixed point, 96 bits finer than a uniform of `length` words. */
export const powers = (length: number): Bounds => {
  const known = powersByLength.get(length)
  if (known) return known
  const bounds = Array.from({ length: levels }, (_, level) =>
    decayBounds(Rational.make(BigInt(level)), 32 * length + 96)
  )
  const [low, high] = [0, 1].map((side) => bounds.map((pair) => pair[side]))
  powersByLength.set(length, { low, high })
  return { low, high }
}

/** The candidates by level: those of level ℓ are in `members` from `starts[ℓ]` up to `starts[ℓ + 1]`. */
export interface Filed {
  readonly top: number | bigint
  readonly members: Uint32Array
  readonly starts: Uint32Array
}

type Score = Integers[number]

/** A double that is below the rate by more than `levelAt` can round up. */
export const rateBelow = (rate: Rational.Rational): number => Rational.toDouble(rate, "down") * (1 - 2 ** -50)

/** A level that is no greater than rate × (top − score), and never falls as the score does. */
export const levelAt = (lowRate: number, top: Score, score: Score): number => {
  const gap = typeof score === "number" && typeof top === "number" ? top - score : Number(BigInt(top) - BigInt(score))
  const depth = gap * lowRate
  return depth >= levels - 1 ? levels - 1 : depth | 0
}

// These loops take their arrays as arguments. Inside a closure the engine would load them again for each entry.
const highest = (scores: Integers, from: number, to: number, atLeast: Score): Score => {
  let top = atLeast
  for (let index = from; index < to; index++) if (scores[index] > top) top = scores[index]
  return top
}

const countLevels = (
  scores: Integers,
  from: number,
  to: number,
  lowRate: number,
  top: Score,
  levelOf: Uint8Array,
  sizes: Uint32Array
): void => {
  for (let index = from; index < to; index++) sizes[(levelOf[index] = levelAt(lowRate, top, scores[index]))]++
}

const scatter = (levelOf: Uint8Array, from: number, to: number, cursors: Uint32Array, members: Uint32Array): void => {
  for (let index = from; index < to; index++) members[cursors[levelOf[index]]++] = index
}

export function* filed(scores: Integers, rate: Rational.Rational): Steps<Filed> {
  const { length } = scores
  let top = scores[0]
  yield* overRanges(length, (from, to) => (top = highest(scores, from, to, top)))
  const lowRate = rateBelow(rate)
  const levelOf = new Uint8Array(length)
  const starts = new Uint32Array(levels + 1)
  yield* overRanges(length, (from, to) => countLevels(scores, from, to, lowRate, top, levelOf, starts.subarray(1)))
  for (let level = 0; level < levels; level++) starts[level + 1] += starts[level]
  const members = new Uint32Array(length)
  const cursors = starts.slice()
  yield* overRanges(length, (from, to) => scatter(levelOf, from, to, cursors, members))
  return { top, members, starts }
}

export const softmax = (
  scores: Integers,
  rate: Rational.Rational,
  { top, members, starts }: Filed,
  words: Words,
  real: LazyReal
): (() => number) => {
  const sizes = starts.slice(1).map((end, level) => end - starts[level])
  const occupied = [...sizes.keys()].filter((level) => sizes[level] > 0)
  const cumulative = (weights: ReadonlyArray<bigint>): ReadonlyArray<bigint> => {
    let total = 0n
    return occupied.map((level) => (total += BigInt(sizes[level]) * weights[level]))
  }
  const cumulativeByLength: Array<Bounds> = []

  /** Inverts the levels' distribution at a lazy uniform, tightening both until they decide. */
  const drawLevel = (): number => {
    real.drawUniform()
    const last = occupied.length - 1
    for (let length = 1, rank = 0; ; length++) {
      cumulativeByLength[length] ??= { low: cumulative(powers(length).low), high: cumulative(powers(length).high) }
      const { low, high } = cumulativeByLength[length]
      const uniform = real.bracket(length)
      const shift = BigInt(32 * length)
      const atLeast = (uniform * low[last]) >> shift
      while (rank < last && atLeast >= high[rank]) rank++
      if (rank === last || ((uniform + 1n) * high[last]) >> shift < low[rank]) return occupied[rank]
    }
  }

  return () => {
    for (;;) {
      const level = drawLevel()
      const index = members[starts[level] + words.below(sizes[level])]
      const excess = (BigInt(top) - BigInt(scores[index])) * rate.numerator - BigInt(level) * rate.denominator
      real.draw(exponentialBoxes)
      if (!real.isBelow({ numerator: excess, denominator: rate.denominator })) return index
    }
  }
}
