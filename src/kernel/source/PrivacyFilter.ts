/**
 * The privacy filter: a step is admitted only while the exact sum of all admitted steps fits the budget.
 * That rule is valid when each step's cost is chosen from earlier answers, for (ε, δ) by Rogers, Roth, Ullman and
 * Vadhan, "Privacy Odometers and Filters" (the filter of basic composition), for ρ by Feldman and Zrnic, "Individual
 * Privacy Accounting via a Rényi Filter", Theorem 4.3, and for μ² by Smith and Thakurta, "Fully Adaptive Composition
 * for Gaussian Differential Privacy". It needs one currency, fixed in advance.
 */
import * as Effect from "effect/Effect"
import { costIn } from "../../accounting/BasicComposition.ts"
import { childrenOf, type Event } from "../../accounting/Event.ts"
import * as Cost from "../../budgets/Cost.ts"
import * as ExactCost from "../../cost/ExactCost.ts"
import { BudgetExceeded, ReleaseRefused } from "../Errors.ts"

const advice = {
  rho: "a ρ budget cannot pay a cost with δ: use Mechanism.gaussian({ rho })",
  mu: "a μ budget cannot pay a cost with δ or in ρ: use Mechanism.gaussian({ mu })",
  epsilon: "an (ε, δ) budget cannot pay in ρ or μ: convert with Mechanism.toApprox({ delta })"
}

const wrongCurrency = (currency: ExactCost.Currency): ReleaseRefused =>
  new ReleaseRefused({ reason: "currency", message: advice[currency] })

/** What an event costs in a currency. */
export const priceOf = (
  event: Event,
  currency: ExactCost.Currency
): Effect.Effect<ExactCost.ExactCost, ReleaseRefused> => {
  const loss = costIn(event, currency)
  return loss === undefined ? Effect.fail(wrongCurrency(currency)) : Effect.succeed(loss)
}

/** The refusal of `price`, if it does not fit what remains. */
export const refusalOf = (price: ExactCost.ExactCost, remaining: ExactCost.ExactCost): BudgetExceeded | undefined => {
  if (ExactCost.fits(price, remaining)) return undefined
  const [needed, left] = [ExactCost.toCost(price), ExactCost.toCost(remaining, "down")]
  return new BudgetExceeded({
    needed,
    remaining: left,
    message: `needs ${Cost.format(needed)}, has ${Cost.format(left)}`
  })
}

/** The refusal of the first cap in an event that cannot pay even for the part of its plan that is already known. */
export const brokenCapIn = (event: Event): BudgetExceeded | ReleaseRefused | undefined => {
  if (event._tag === "Cap") {
    const known = costIn(event.event, event.cost.currency)
    const refusal = known ? refusalOf(known, event.cost) : wrongCurrency(event.cost.currency)
    if (refusal) return refusal
  }
  for (const child of childrenOf(event)) {
    const refusal = brokenCapIn(child)
    if (refusal) return refusal
  }
  return undefined
}

/** A budget in memory. The check and the subtraction are one synchronous step, so fibers cannot race it. */
export class PrivacyFilter {
  #remaining: ExactCost.ExactCost

  constructor(budget: ExactCost.ExactCost) {
    this.#remaining = budget
  }

  get remaining(): ExactCost.ExactCost {
    return this.#remaining
  }

  debit(price: ExactCost.ExactCost): Effect.Effect<void, BudgetExceeded> {
    return Effect.suspend(() => {
      const refusal = refusalOf(price, this.#remaining)
      if (refusal) return Effect.fail(refusal)
      this.#remaining = ExactCost.subtract(this.#remaining, price)
      return Effect.void
    })
  }
}
