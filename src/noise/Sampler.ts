import { atOnce } from "../effects/Steps.ts"
import type * as Rational from "../numeric/Rational.ts"
import { exponentialBoxes, halfNormalBoxes } from "./Boxes.ts"
import type { Integers } from "./Integers.ts"
import { LazyReal } from "./LazyReal.ts"
import { perturbing } from "./Perturb.ts"
import { Stepwise, stepwiseOf } from "./Ranking.ts"
import { type Fill, Words } from "./Words.ts"

/**
 * Every random choice that a mechanism makes. The draws are exact, and an exact checker can stand in for them.
 * A noisy value is the exact sum of centre and noise, rounded to a double only afterwards.
 */
export interface Sampler {
  /** Each centre plus an integer k drawn in proportion to exp(−|k| / scale). */
  readonly discreteLaplace: (centres: Integers, scale: number) => Float64Array
  /** Each centre plus a normal of deviation `sigma` rounded to the nearest integer. */
  readonly roundedGaussian: (centres: Integers, sigma: number) => Float64Array
  /** `count` independent indices, each drawn in proportion to exp(rate × score). */
  readonly softmax: (scores: Integers, rate: Rational.Rational, count: number) => Uint32Array
  /** `count` independent coins, each 1 with the given probability. */
  readonly bernoulli: (probability: Rational.Rational, count: number) => Uint8Array
  /** True with probability exp(−exponent). */
  readonly bernoulliExp: (exponent: Rational.Rational) => boolean
  /** Uniform on 0..bound-1, for a bound up to 2^32. */
  readonly uniform: (bound: number) => number
}

export const make = (fill: Fill): Sampler => {
  const words = new Words(fill)
  const real = new LazyReal(words)
  const selections = new Stepwise(words, real)
  const sampler: Sampler = {
    discreteLaplace: perturbing(words, real, exponentialBoxes, 0),
    roundedGaussian: perturbing(words, real, halfNormalBoxes, 0.5),
    softmax: (scores, rate, count) => atOnce(selections.independent(scores, rate, count)),
    bernoulli: (probability, count) => {
      const scaled = probability.numerator << 32n
      const threshold = Number(scaled / probability.denominator)
      const remainder = { numerator: scaled % probability.denominator, denominator: probability.denominator }
      const coins = new Uint8Array(count)
      for (let index = 0; index < count; index++) {
        const word = words.word() >>> 0
        if (word === threshold) real.drawUniform()
        coins[index] = word < threshold || (word === threshold && real.isBelow(remainder)) ? 1 : 0
      }
      return coins
    },
    bernoulliExp: (exponent) => {
      real.draw(exponentialBoxes)
      return !real.isBelow(exponent)
    },
    uniform: (bound) => words.below(bound)
  }
  stepwiseOf.set(sampler.softmax, selections)
  return sampler
}
