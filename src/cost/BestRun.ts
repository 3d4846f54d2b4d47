/**
 * The cost of the best of m runs on average, from the curve that is proved in `accounting/loss/BestRun.ts`. There x may
 * be the greater of ε and δ/γ, which gives ε + (1 + η)x with m times the δ. A geometric law has 1/γ = m. For a
 * logarithmic one, m is the logarithmic mean of 1 and 1/γ, which is above their geometric mean. So 1/γ ≤ m² for both.
 */
import * as Rational from "../numeric/Rational.ts"
import * as ExactCost from "./ExactCost.ts"

/** The law of the number of runs. A logarithmic one costs less, and stops early more often. */
export type RunLaw = "geometric" | "logarithmic"

/** Each step is rounded up to 15 digits, as in the type. */
const shown = (value: Rational.Rational): Rational.Rational => Rational.fromDecimal(Rational.toDecimal(value, "up"))
const times = (a: Rational.Rational, b: number): Rational.Rational =>
  shown(Rational.multiply(a, Rational.fromDecimal(b)))

/** The twin of the type `BestRun`, for runs that cost (ε, δ). */
export const bestRunCost = (run: ExactCost.ExactCost, mean: number, law: RunLaw): ExactCost.ExactCost => {
  const [epsilon, delta] = [shown(run.amount), times(shown(run.delta), mean)]
  const shift = times(Rational.max(epsilon, times(delta, mean)), law === "logarithmic" ? 1 : 2)
  return ExactCost.approx(shown(Rational.add(epsilon, shift)), delta)
}
