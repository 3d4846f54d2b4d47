/** Conversions of costs, rounded up. Each gives the digits of the type of the same name. */
import { requireRate, requireSpentDelta } from "../cost/Conversions.ts"
import { invalid, requireInteger } from "../numeric/InvalidParameter.ts"
import * as Rational from "../numeric/Rational.ts"
import type { Advanced, Group, Sampled, ToZcdp } from "../grades/Converted.ts"
import type { Value } from "./Cost.ts"
import { min, of } from "./Directed.ts"
import { epsilonFor } from "../cost/GaussianCurve.ts"
import type { Approx, Cost, Gdp } from "../grades/Grade.ts"
import * as ExactCost from "../cost/ExactCost.ts"
import * as Theorems from "./Theorems.ts"

export { largestMu, largestRho } from "../cost/Conversions.ts"
export type { Advanced, Group, Sampled, ToApprox, ToZcdp } from "../grades/Converted.ts"

/** From μ the value is exact, and so a little below the bound that the types give. */
type InApprox<C, K, D> = [Extract<C, Gdp>] extends [never] ? Value<Advanced<C, K, D>> : Approx

const roundedUp = (bound: Rational.Rational): Rational.Rational => of(Rational.toDecimal(bound, "up", 6))

/** The curve of μ-GDP is that of one Gaussian release (Dong, Roth and Su, "Gaussian Differential Privacy", Corollary 2.13). */
const exactly = ({ amount }: ExactCost.ExactCost, delta: number): Cost => {
  const epsilon = amount.numerator === 0n ? 0 : epsilonFor(Rational.sqrt(amount, "up"), delta * (1 - 2 ** -50))
  return ExactCost.toCost(ExactCost.approx(roundedUp(Rational.fromDouble(epsilon)), of(delta)))
}

/** `times` runs by advanced composition, for `delta` more δ. The ε is never more than the plain sum. */
export const advanced = <C extends Cost, const K extends number, const D extends number>(
  cost: C,
  options: { readonly times: K; readonly delta: D }
): InApprox<C, K, D> => {
  const count = requireInteger("times", options.times, 0)
  const delta = of(requireSpentDelta(options.delta))
  const once = ExactCost.ofCost(cost)
  const sum = ExactCost.times(once, count)
  if (once.currency === "mu") return exactly(sum, options.delta) as InApprox<C, K, D>
  const epsilon =
    once.currency === "rho"
      ? roundedUp(Theorems.concentrated(sum.amount, sum.amount, delta))
      : min(roundedUp(Theorems.advanced(once.amount, of(count), delta)), sum.amount)
  return ExactCost.toCost(ExactCost.approx(epsilon, Rational.add(sum.delta, delta))) as InApprox<C, K, D>
}

/** The cost in (ε, δ), for `delta` more δ. */
export const toApprox = <C extends Cost, const D extends number>(
  cost: C,
  options: { readonly delta: D }
): InApprox<C, 1, D> => advanced<C, 1, D>(cost, { times: 1, delta: options.delta })

/** The cost in ρ. ε becomes ε²/2, μ becomes μ²/2, and a cost with δ has none. */
export const toZcdp = <C extends Cost>(cost: C): Value<ToZcdp<C>> => {
  const loss = ExactCost.convert(ExactCost.ofCost(cost), "rho")
  if (loss === undefined) throw invalid("cost", "without δ to be converted to ρ", "approximate")
  return ExactCost.toCost(loss) as Value<ToZcdp<C>>
}

/** The cost for data sets `size` neighbouring steps apart: kε, k²ρ (Bun and Steinke, Proposition 1.9) or kμ. */
export const group = <C extends Cost, const K extends number>(cost: C, size: K): Value<Group<C, K>> => {
  const once = ExactCost.ofCost(cost)
  const linear = ExactCost.times(once, requireInteger("size", size))
  const delta =
    size === 1 ? once.delta : roundedUp(min(Theorems.groupDelta(once.amount, once.delta, of(size)), Rational.one))
  return ExactCost.toCost(once.currency === "epsilon" ? { ...linear, delta } : ExactCost.times(linear, size)) as Value<
    Group<C, K>
  >
}

/** The cost on a Poisson sample. ρ and μ stay as they are: only an accountant can see what they gain. */
export const sampled = <C extends Cost, const Q extends number>(
  cost: C,
  options: { readonly rate: Q }
): Value<Sampled<C, Q>> => {
  const rate = requireRate(options.rate)
  const whole = ExactCost.ofCost(cost)
  if (whole.currency !== "epsilon") return ExactCost.toCost(whole) as Value<Sampled<C, Q>>
  const epsilon = min(roundedUp(Theorems.amplified(whole.amount, of(rate))), whole.amount)
  return ExactCost.toCost(ExactCost.approx(epsilon, Rational.multiply(whole.delta, of(rate)))) as Value<Sampled<C, Q>>
}
