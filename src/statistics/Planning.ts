import * as Mechanism from "../dsl/Mechanism.ts"
import { invalid, requirePositive } from "../numeric/InvalidParameter.ts"
import * as Rational from "../numeric/Rational.ts"
import { leastSatisfying } from "../numeric/Search.ts"

/** The least ε (or ρ), rounded up to four digits, at which the mechanism that `build` makes has the wanted error. */
export const epsilonFor = (
  build: (epsilon: number) => Mechanism.Accurate,
  wanted: { readonly error: number } & Mechanism.AccuracyOptions
): number => {
  const error = requirePositive("error", wanted.error)
  const [least, greatest] = [1e-12, 1e12]
  const isEnough = (epsilon: number): boolean =>
    epsilon > greatest || (epsilon >= least && Mechanism.accuracy(build(epsilon), wanted) <= error)
  const epsilon = leastSatisfying(isEnough, 1, 1e-6)
  if (epsilon > greatest) throw invalid("error", "within reach of some ε", error)
  return Rational.toDecimal(Rational.fromDouble(epsilon), "up", 4)
}
