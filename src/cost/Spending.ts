import type { Budget } from "../grades/Grade.ts"
import { invalid } from "../numeric/InvalidParameter.ts"
import * as ExactCost from "./ExactCost.ts"

/** The amount that a primitive is asked to spend. Its range keeps every noise scale within a double. */
export const spending = (budget: Budget): ExactCost.ExactCost => {
  const loss = ExactCost.ofSpending(budget)
  const [parameter, amount = 0] = [loss.currency, budget[loss.currency]]
  if (!(amount >= 1e-100 && amount <= 1e100)) throw invalid(parameter, "above 0 (from 1e-100 to 1e100)", amount)
  return loss
}

/** The amount that a primitive with a pure guarantee is asked to spend. */
export const spendingPure = (budget: { readonly epsilon: number }): ExactCost.ExactCost =>
  spending({ epsilon: budget?.epsilon })
