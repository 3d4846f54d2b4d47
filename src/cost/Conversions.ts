/** The ranges that conversions take, and the most that can be spent in another currency within an (ε, δ). */
import { invalid, requirePositive } from "../numeric/InvalidParameter.ts"
import * as Rational from "../numeric/Rational.ts"
import { leastSatisfying } from "../numeric/Search.ts"
import { epsilonOfRho } from "./Concentrated.ts"
import { sigmaFor } from "./GaussianCurve.ts"

export const requireSpentDelta = (delta: number): number => {
  if (!(typeof delta === "number" && delta >= 1e-300 && delta < 1)) {
    throw invalid("delta", "above 0 (1e-300 or more) and below 1", delta)
  }
  return delta
}

export const requireRate = (rate: number): number => {
  if (!(typeof rate === "number" && rate >= 1e-15 && rate <= 1)) throw invalid("rate", "from 1e-15 to 1", rate)
  return rate
}

/** The largest ρ, cut to 10 digits, that `Mechanism.certify` accepts of any mechanism at the given (ε, δ). */
export const largestRho = (target: { readonly epsilon: number; readonly delta: number }): number => {
  const epsilon = requirePositive("epsilon", target.epsilon)
  const delta = requireSpentDelta(target.delta)
  const tooMuch = leastSatisfying((rho) => epsilonOfRho(rho, delta) > epsilon, epsilon, 1e-11)
  return Rational.toDecimal(Rational.fromDecimal(Math.min(tooMuch, 1e300) * (1 - 1e-10)), "down", 10)
}

/** The largest μ of Gaussian DP, cut to 10 digits, that implies the given (ε, δ). */
export const largestMu = (target: { readonly epsilon: number; readonly delta: number }): number => {
  const sigma = sigmaFor(requirePositive("epsilon", target.epsilon), requireSpentDelta(target.delta))
  return Rational.toDecimal(Rational.fromDecimal((1 - 1e-10) / sigma), "down", 10)
}
