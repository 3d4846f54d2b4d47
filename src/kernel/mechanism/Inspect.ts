/** What can be known of a mechanism without running it. */
import { exactCostOf } from "../../accounting/BasicComposition.ts"
import { type Event, frozen, isBounded } from "../../accounting/Event.ts"
import type { Cost } from "../../grades/Grade.ts"
import * as ExactCost from "../../cost/ExactCost.ts"
import type { Neighbours } from "../Neighbours.ts"
import { type Any, planOf } from "./Plan.ts"

/** The tree that ledgers and accountants read. */
export const event = (self: Any): Event => frozen(planOf(self).event)

/** The whole cost, or undefined if it is not known in advance: an uncapped `flatMap`, or ρ mixed with δ. */
export const cost = (self: Any): Cost | undefined => {
  const { event } = planOf(self)
  const loss = isBounded(event) ? exactCostOf(event) : undefined
  return loss && ExactCost.toCost(loss)
}

/** The relation that the mechanism is for, or undefined if its first step reads no data. */
export const neighbours = (self: Any): Neighbours | undefined => planOf(self).neighbours
