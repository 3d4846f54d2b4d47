/**
 * The accountant's bound as a cost. Proof: the event tree is fixed before any data is read, and the accountant bounds
 * every plan with that tree, whatever questions its steps ask. A part that chooses its own costs is seen as its cap.
 */
import { fits, leastEpsilon, shown } from "../../accounting/Tightest.ts"
import type { OfBudget } from "../../grades/Grade.ts"
import * as ExactCost from "../../cost/ExactCost.ts"
import { InvalidParameter, invalid } from "../../numeric/InvalidParameter.ts"
import * as Rational from "../../numeric/Rational.ts"
import type { AccuracyOf } from "../../reports/Accuracy.ts"
import { dual } from "../../effects/Dual.ts"
import { type Mechanism, PlanId, requireBounded } from "./Plan.ts"
import { withAccuracy } from "./Primitive.ts"
import { claiming } from "./Regrade.ts"

/**
 * Gives a plan the type `target`, whatever its own currency, if an accountant proves that it meets it; throws
 * `InvalidParameter` if none does. Any mechanism that costs `Cost.largestRho(target)` passes.
 *
 * @example
 * ```ts
 * import { Mechanism, Query } from "epsilonic"
 *
 * const counts = Query.rows<number>().pipe(Query.count(), Mechanism.gaussian({ rho: 0.001 }), Mechanism.repeat(20))
 * console.log(Mechanism.cost(counts.pipe(Mechanism.certify({ epsilon: 1, delta: 1e-6 })))) // => { _tag: 'Approx', epsilon: 1, delta: 0.000001 }
 * ```
 */
export const certify = dual<
  <Row, A, N, E, R, const B extends { readonly epsilon: number; readonly delta: number }, Self = unknown>(
    self: Mechanism<Row, A, unknown, N, E, R> & Self,
    target: B
  ) => Mechanism<Row, A, OfBudget<B>, N, E, R> & AccuracyOf<Self>
>()(
  <const B extends { readonly epsilon: number; readonly delta: number }>(
    target: B
  ): (<Row, A, N, E, R, Self = unknown>(
    self: Mechanism<Row, A, unknown, N, E, R> & Self
  ) => Mechanism<Row, A, OfBudget<B>, N, E, R> & AccuracyOf<Self>) => {
    const cost = ExactCost.ofCap(target)
    if (cost.currency !== "epsilon") throw invalid("target", "{ epsilon, delta }", `in ${cost.currency}`)
    const delta = Rational.toDouble(cost.delta, "down")
    return (self) => {
      const plan = self[PlanId]
      requireBounded("certify", plan.event)
      if (!fits(plan.event, cost)) {
        const needed = leastEpsilon(plan.event, delta).epsilon
        const message = `needs ε = ${shown(needed)} at δ = ${target.delta}, has ε = ${target.epsilon}`
        throw new InvalidParameter({ parameter: "target", message })
      }
      return withAccuracy(claiming(plan, "the accountant", cost), [self])
    }
  }
)
