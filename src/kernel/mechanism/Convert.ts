/** Operators that give a mechanism another cost, or another neighbouring relation, by a theorem. */
import { costIn } from "../../accounting/BasicComposition.ts"
import * as Derived from "../../accounting/Derived.ts"
import type * as Converted from "../../grades/Converted.ts"
import * as ExactCost from "../../cost/ExactCost.ts"
import { invalid } from "../../numeric/InvalidParameter.ts"
import type { AccuracyOf } from "../../reports/Accuracy.ts"
import { dual } from "../../effects/Dual.ts"
import { repeat } from "./Compose.ts"
import type { BoundedRange } from "./Exponential.ts"
import type { Any, CostOf, Mechanism, OutputOf, Regraded } from "./Plan.ts"
import { PlanId, planOf, requireBounded } from "./Plan.ts"
import { withAccuracy } from "./Primitive.ts"
import { claiming, derivedCost } from "./Regrade.ts"

export { certify } from "./Certify.ts"
export { group, toPerson, toReplace } from "./Group.ts"
export { sample } from "./Sample.ts"

/**
 * Prices a mechanism in (ε, δ), for `delta` more δ. This is how ρ is paid from an (ε, δ) budget.
 *
 * The ε is rounded up to 6 digits. From ρ it is within 0.1% of that at the best Rényi order, for ρ from 1e-8 to 1e4 and
 * δ from 0.01 to 1e-300, wherever ρ > 100δ². Below that, ε is near 0 and the relative gap can be wider. From μ the
 * run-time cost is exact, and the type is a bound on it, within 0.2% for μ from 0.1 to 30 and δ of 1e-6 or less. One
 * call takes the compiler about 250,000 type instantiations.
 */
export const toApprox = dual<
  <Row, A, C, N, E, R, const D extends number, Self = unknown>(
    self: Mechanism<Row, A, C, N, E, R> & Self,
    options: { readonly delta: D }
  ) => Mechanism<Row, A, Converted.ToApprox<C, D>, N, E, R> & AccuracyOf<Self>
>()(
  <const D extends number>(options: { readonly delta: D }) =>
    <Row, A, C, N, E, R, Self = unknown>(
      self: Mechanism<Row, A, C, N, E, R> & Self
    ): Mechanism<Row, A, Converted.ToApprox<C, D>, N, E, R> & AccuracyOf<Self> => {
      const plan = self[PlanId]
      const cost = derivedCost("toApprox", plan.event, (own) => Derived.advanced(own, 1, options.delta))
      return withAccuracy(claiming(plan, "conversion to (ε, δ)", cost), [self])
    }
)

/** Prices a pure mechanism in ρ: ε²/8 for the exponential mechanism itself, and ε²/2 for any other. */
export const toZcdp = <M extends Any>(
  self: M
): Regraded<M, OutputOf<M>, Converted.ToZcdp<CostOf<M>, [M] extends [BoundedRange] ? true : false>> & AccuracyOf<M> => {
  const plan = planOf(self)
  requireBounded("toZcdp", plan.event)
  const loss = costIn(plan.event, "rho")
  if (loss === undefined) throw invalid("mechanism", "without δ to be converted to ρ", "approximate")
  return withAccuracy(claiming(plan, "conversion to ρ", ExactCost.ofCost(ExactCost.toCost(loss))), [self])
}

/**
 * `repeat`, priced by advanced composition: ε grows with the root of `times`, for `delta` more δ.
 *
 * It takes a cost in any currency. With k runs at (ε, δ₀), the δ is kδ₀ + `delta`, and the ε is at most kε, rounded up
 * to 6 digits. One call takes the compiler about 250,000 type instantiations.
 */
export const repeatAdvanced = dual<
  <Row, A, C, N, E, R, const K extends number, const D extends number, Self = unknown>(
    self: Mechanism<Row, A, C, N, E, R> & Self,
    times: K,
    options: { readonly delta: D }
  ) => Mechanism<Row, Array<A>, Converted.Advanced<C, K, D>, N, E, R> & AccuracyOf<Self>
>()(
  <const K extends number, const D extends number>(times: K, options: { readonly delta: D }) =>
    <Row, A, C, N, E, R, Self = unknown>(
      self: Mechanism<Row, A, C, N, E, R> & Self
    ): Mechanism<Row, Array<A>, Converted.Advanced<C, K, D>, N, E, R> & AccuracyOf<Self> => {
      const cost = derivedCost("repeatAdvanced", self[PlanId].event, (once) =>
        Derived.advanced(once, times, options.delta)
      )
      const repeats = repeat<number>(times)<Row, A, C, N, E, R>(self)
      return withAccuracy(claiming(planOf(repeats), "advanced composition", cost), [self], times)
    }
)
