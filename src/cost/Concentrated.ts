/**
 * From Rényi divergences to (ε, δ) in doubles, at the best order (Canonne, Kamath and Steinke, "The Discrete Gaussian
 * for Differential Privacy", Proposition 12). Orders are written 1 + t.
 */
import { leastSatisfying } from "../numeric/Search.ts"

/** Far above the rounding error of the few operations below. */
const slack = 1e-14

/** ln of the greatest value of (1 − exp(−x)) exp(−tx) over x ≥ 0, which is t^t / (1 + t)^(1 + t). */
export const logPeak = (t: number): number => -(Math.log1p(t) + t * Math.log1p(1 / t)) * (1 - slack)

/** The ε at `delta`, rounded up, of a mechanism whose divergence of order 1 + `t` is at most `divergence`. */
export const epsilonAtOrder = (divergence: number, t: number, delta: number): number =>
  Math.max(0, (divergence - Math.log(delta) / t) * (1 + slack) + logPeak(t) / t)

/** The ε at a positive `delta`, rounded up, if each divergence is at most (`share` + t)ρ. In ρ-zCDP the share is 1. */
export const epsilonOfRho = (rho: number, delta: number, share = 1): number => {
  if (rho === 0) return 0
  const best = leastSatisfying((t) => rho * t * t + Math.log1p(t) >= -Math.log(delta), 1, 1e-7)
  return best === Infinity ? 0 : epsilonAtOrder((share + best) * rho, best, delta)
}
