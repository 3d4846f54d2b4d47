/** What the operators that derive one cost from another share. */
import { isGuarantee } from "../../accounting/Derived.ts"
import type { Event } from "../../accounting/Event.ts"
import type { ExactCost } from "../../cost/ExactCost.ts"
import { InvalidParameter, invalid } from "../../numeric/InvalidParameter.ts"
import { boundedCost, type Mechanism, make, type Plan } from "./Plan.ts"

/** Applies a theorem to the event's whole cost. */
export const derivedCost = (operator: string, event: Event, theorem: (cost: ExactCost) => ExactCost): ExactCost => {
  const guarantee = (cost: ExactCost): ExactCost => {
    if (isGuarantee(cost)) return cost
    const message = `under ${operator} δ reaches 1, which promises nothing`
    throw new InvalidParameter({ parameter: "mechanism", message })
  }
  return guarantee(theorem(guarantee(boundedCost(operator, event))))
}

/** The same plan at a cost that `basis` proves. */
export const claiming = <Row, A, E, R>(
  plan: Plan<Row, A, E, R>,
  basis: string,
  cost: ExactCost
): Mechanism<Row, A, never, unknown, E, R> =>
  make({ event: { _tag: "Claim", basis, event: plan.event, cost }, neighbours: plan.neighbours, open: plan.open })

export const requireAddRemove = (operator: string, plan: Plan<never, unknown, unknown, unknown>): void => {
  if (plan.neighbours !== undefined && plan.neighbours !== "addRemove") {
    throw invalid("neighbours", `"addRemove" under ${operator}`, plan.neighbours)
  }
}
