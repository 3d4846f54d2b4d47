/** The steps of single releases. */
import { logPeak } from "../../cost/Concentrated.ts"
import { logDelta } from "../../cost/GaussianCurve.ts"
import { above, type Curve, ofMasses, slack, symmetric } from "./Curve.ts"
import { type StepMultiset, onlyStep, type Step } from "./Step.ts"
import { countPoints } from "../../maths/Work.ts"

/** A Gaussian with (sensitivity / σ)² = `square`. Squares add (Dong, Roth and Su, "Gaussian Differential Privacy"). */
export const gaussian = (square: number): Step => ({
  key: `gaussian(${square})`,
  delta: 0,
  logMoment: (t) => above((t * (1 + t) * square) / 2),
  curve: () => {
    const mu = above(Math.sqrt(square))
    return symmetric((epsilon) => Math.exp(logDelta(mu, epsilon)))
  },
  family: { amount: square, of: gaussian },
  widened: (size) => gaussian(above(square * size * size))
})

/** (sensitivity / σ)², if the multiset is one Gaussian. */
export const squareOf = (multiset: StepMultiset): number | undefined => {
  const family = onlyStep(multiset)?.family
  return family?.of === gaussian ? family.amount : undefined
}

/** Any ρ-zCDP mechanism. Its curve is the Rényi bound at the best order for each ε. */
export const concentrated = (rho: number): Step => ({
  key: `concentrated(${rho})`,
  delta: 0,
  logMoment: (t) => above(t * (1 + t) * rho),
  curve: () =>
    symmetric((epsilon) => {
      // Newton's method on (1 + 2t)ρ − ε = ln(1 + 1/t). The difference is concave, so from below it never overshoots.
      let t = Math.max(
        (epsilon - rho) / (2 * rho),
        1 / Math.expm1(Math.max(rho - epsilon, 0) + 2 * Math.sqrt(rho) + 2 * rho)
      )
      if (!(t > 0)) return 1
      for (let round = 0; round < 8; round++) {
        t -= ((1 + 2 * t) * rho - epsilon - Math.log1p(1 / t)) / (2 * rho + 1 / (t * (1 + t)))
      }
      return t > 0 ? Math.min(1, Math.exp(above(t * (above((1 + t) * rho) - epsilon)) + logPeak(t))) : 1
    }),
  family: { amount: rho, of: concentrated },
  widened: (size) => concentrated(above(rho * size * size))
})

/**
 * Laplace noise on the integers, shifted by `steps`, at a cost of ε; continuous noise if `steps` is infinite.
 *
 * It covers vectors of that L1 sensitivity too. Proof: let g(p) be the most that a set of chance p can gain from a
 * shift of one step in one coordinate. A vector shift is a path of at most `steps` such shifts, so it gains at most g
 * applied that many times. One coordinate attains this, since half-lines are the best sets at every step of its path.
 */
export const laplace = (epsilon: number, steps: number): Step => {
  const unit = epsilon / steps
  const ratio = Math.exp(-unit)
  return {
    key: `laplace(${epsilon} ${steps})`,
    delta: 0,
    logMoment: (t) => {
      const weight =
        unit < 1e-200
          ? t / (2 * t + 1)
          : (ratio * Math.expm1(-2 * t * unit)) / ((1 + ratio) * Math.expm1(-(2 * t + 1) * unit))
      const exact = above(t * epsilon) + above(Math.log1p(weight * Math.expm1(-(2 * t + 1) * epsilon)))
      return Math.min(exact, above((t * (1 + t) * epsilon * epsilon) / 2))
    },
    curve: () =>
      symmetric((at) => {
        const room = above(epsilon) - at
        if (room <= 0) return 0
        // The best set is the half-line that ends this far, in units of loss, past the first centre.
        const reach = steps > 2 ** 52 ? room / 2 : Math.max(0, Math.ceil(room / (2 * unit)) - 1) * unit
        return -(ratio * Math.expm1(-reach) + Math.expm1(reach - room)) / (1 + ratio)
      }),
    lattice: steps <= 64 ? { unit, isWhole: true } : { unit: epsilon, isWhole: false },
    widened: (size) => laplace(above(epsilon * size), steps * size)
  }
}

/**
 * Any (ε, δ)-private mechanism: it fails with chance δ, and is otherwise randomised response (Kairouz, Oh and
 * Viswanath, "The Composition Theorem for Differential Privacy"), which has the loss of Laplace noise shifted by one.
 */
export const approximate = (epsilon: number, delta: number): Step => {
  const pure = laplace(epsilon, 1)
  if (delta === 0) return pure
  return {
    ...pure,
    key: `approximate(${epsilon} ${delta})`,
    delta,
    curve: (side, precision) => {
      const { at } = pure.curve(side, precision)
      return { at: (loss) => above(delta + (1 - delta) * at(loss)), floor: above(delta) }
    },
    widened: (size) => {
      const growth = epsilon < 1e-200 ? size : Math.expm1(above(size * epsilon)) / Math.expm1(epsilon)
      return approximate(above(epsilon * size), growth * delta < 1 ? above(growth * delta) : 1)
    }
  }
}

/**
 * A loss within an interval of length ε. The worst such loss takes only the two end values, and the curve is the
 * greatest over all places of the interval (Dong, Durfee and Rogers, "Optimal Differential Privacy Composition for
 * Exponential Mechanisms").
 */
export const boundedRange = (epsilon: number): Step => {
  const pure = laplace(epsilon, 1)
  return {
    key: `boundedRange(${epsilon})`,
    delta: 0,
    logMoment: (t) => Math.min(pure.logMoment(t), above((t * (1 + t) * epsilon * epsilon) / 8)),
    curve: () => symmetric((at) => (at < epsilon ? Math.expm1((at - epsilon) / 2) ** 2 / -Math.expm1(-epsilon) : 0)),
    widened: (size) => boundedRange(above(epsilon * size))
  }
}

const tabulated = (sigma: number, shift: number, negligible: number): Curve => {
  const reach = Math.ceil(sigma * Math.sqrt(-2 * Math.log(negligible))) + 1
  // Dearer than other points, since all the tables of a plan are held at once.
  countPoints(16 * reach)
  const weightAt = (x: number): number => Math.exp(-(x * x) / (2 * sigma * sigma))
  const weights = new Float64Array(2 * reach + 1).map((_, index) => weightAt(reach - index))
  const sum = weights.reduce((a, b) => a + b) / (1 + (reach + 1024) * slack)
  // Past the table each weight falls by more than the last did.
  const beyond = weightAt(reach + 1) / -Math.expm1(-reach / (sigma * sigma))
  const spacing = shift / (sigma * sigma)
  const grid = { top: above((reach + shift / 2) * spacing), spacing, length: weights.length }
  return ofMasses(grid, beyond / sum, (index) => weights[index] / sum)
}

/** δ is a sum of a function with one peak, so it is at most the continuous Gaussian's integral plus that peak. */
const nearlyContinuous = (sigma: number, mu: number): Curve =>
  symmetric((epsilon) => {
    const z = Math.max(0, epsilon / mu - mu / 2)
    return Math.exp(logDelta(mu, epsilon)) + (0.4 * Math.exp((-z * z) / 2) * Math.min(1, mu * (1 + mu))) / sigma
  })

/** One integer coordinate, shifted by `shift` (Canonne, Kamath and Steinke, Theorems 4 and 7). */
export const discreteGaussian = (sigma: number, shift: number): Step => {
  const mu = above(shift / sigma)
  return {
    key: `discreteGaussian(${sigma} ${shift})`,
    delta: 0,
    logMoment: gaussian(mu * mu).logMoment,
    curve: (_, { negligible }) =>
      sigma > 2 ** 14 ? nearlyContinuous(sigma, mu) : tabulated(sigma, shift, negligible / 4),
    lattice: { unit: shift / (sigma * sigma) / (shift % 2 === 0 ? 1 : 2), isWhole: true },
    widened: (size) => discreteGaussian(sigma, shift * size)
  }
}
