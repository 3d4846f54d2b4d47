/** What the draws of one run cost, given how far two neighbours really moved their totals. */
import { exactCostOf } from "../../accounting/BasicComposition.ts"
import { childrenOf, type Event, isBounded } from "../../accounting/Event.ts"
import type { Budget } from "../../grades/Grade.ts"
import * as ExactCost from "../../cost/ExactCost.ts"
import * as Accountant from "../../dsl/Accountant.ts"
import type { Draw } from "./Trace.ts"

/** A draw, and the distance between its totals on the two inputs in units of its noise: ε, or μ for a Gaussian. */
export interface Move {
  readonly draw: Draw
  readonly distance: number
}

/** In the norm that the noise pays for: L1, L2, or the range for a selection. */
export const distanceBetween = ({ kind, scale, totals }: Draw, { totals: others }: Draw): number => {
  let [sum, least, greatest] = [0, Infinity, -Infinity]
  for (let index = 0; index < totals.length; index++) {
    const [own, other] = [totals[index], others[index]]
    const move =
      typeof own === "number" && typeof other === "number" ? own - other : Number(BigInt(own) - BigInt(other))
    sum += kind === "roundedGaussian" ? move * move : Math.abs(move)
    least = Math.min(least, move)
    greatest = Math.max(greatest, move)
  }
  if (sum === 0) return 0
  return (kind === "softmax" ? greatest - least : kind === "roundedGaussian" ? Math.sqrt(sum) : sum) / scale
}

export const rhoOf = ({ draw, distance }: Move): number =>
  (draw.count * distance ** 2) / (draw.kind === "softmax" ? 8 : 2)

/** Any draw but a Gaussian one is charged as a pure release is. */
const muSquaredOf = ({ draw, distance }: Move): number =>
  draw.count * distance ** 2 * (draw.kind === "roundedGaussian" ? 1 : Math.PI / 2)

const sumOf = (moves: ReadonlyArray<Move>, price: (move: Move) => number): number =>
  moves.reduce((sum, move) => sum + price(move), 0)

/** Covers the rounding of distances, and of their sums. */
export const tolerance = 1 + 1e-9

/** What the moves cost in the budget's currency, at its δ. */
export const priceOf = (moves: ReadonlyArray<Move>, budget: Budget): number => {
  if (budget.rho !== undefined) return sumOf(moves, rhoOf)
  if (budget.mu !== undefined) return Math.sqrt(sumOf(moves, muSquaredOf))
  const plainSum = sumOf(moves, ({ draw, distance }) =>
    draw.kind === "roundedGaussian" ? Infinity : draw.count * distance
  )
  if (!budget.delta || plainSum <= budget.epsilon * tolerance) return plainSum
  if (moves.some(({ distance }) => distance > 1e30)) return Infinity
  const rho = sumOf(moves, (move) => (move.draw.kind === "roundedGaussian" ? rhoOf(move) : 0))
  const events = moves.flatMap(({ draw: { kind, count }, distance }): ReadonlyArray<Accountant.Described> => {
    if (kind === "roundedGaussian") return []
    return [
      kind === "softmax"
        ? { mechanism: "exponential", epsilon: distance, count }
        : { mechanism: "laplace", scale: 1 / distance }
    ]
  })
  if (rho > 0) events.push({ mechanism: "gaussian", sigma: 1 / Math.sqrt(2 * rho) })
  // An accountant's grid puts its bound a little above the truth, and that must not refute a tight claim.
  return 0.99 * Accountant.epsilon({ events }, { delta: budget.delta })
}

const isAmplified = (event: Event): boolean =>
  ["Sample", "BestRun", "Claim"].includes(event._tag) || childrenOf(event).some(isAmplified)

/**
 * What all the draws of a plan may cost, given its charges in order. A theorem such as amplification by sampling
 * prices a plan below its draws: around the whole plan it is looked through, and elsewhere it leaves no budget to hold.
 */
export const budgetOf = ([plan, ...later]: ReadonlyArray<Event>): Budget | undefined => {
  if (plan._tag === "Sample" || plan._tag === "Claim") return budgetOf([plan.event, ...later])
  const loss = isBounded(plan) && ![plan, ...later].some(isAmplified) ? exactCostOf(plan) : undefined
  return loss && ExactCost.toCost(loss)
}
