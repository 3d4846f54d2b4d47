/** One way to spend any budget by shares: Laplace noise and sums of ε if it is pure, and Gaussian noise and ρ if not. */
import * as Effect from "effect/Effect"
import { largestRho } from "../cost/Conversions.ts"
import type { Budget, OfBudget } from "../grades/Grade.ts"
import type { ReleaseError } from "../kernel/Errors.ts"
import * as Mechanism from "../dsl/Mechanism.ts"
import type { Neighbours } from "../kernel/Neighbours.ts"
import * as Query from "../kernel/Query.ts"
import { invalid, requirePositive } from "../numeric/InvalidParameter.ts"
import type { Noisy } from "./model/Estimate.ts"

export type Counts<Row, N extends Neighbours> = Query.Aggregate<Row, Float64Array, "L1", N>

export interface Purse<Row, N extends Neighbours> {
  readonly isPure: boolean
  /** The ε or ρ that shares are taken of. */
  readonly amount: number
  readonly spend: Mechanism.Spend<Row, N>
  /** The shares that `measure` and `select` have taken. */
  readonly spent: () => number
  /** The standard deviation of the noise that `measure` would add. */
  readonly deviation: (counts: Counts<Row, N>, share: number) => number
  readonly measure: (counts: Counts<Row, N>, share: number) => Effect.Effect<Noisy, ReleaseError>
  readonly select: <Key>(
    scores: Query.Aggregate<Row, unknown, Query.Metric, N, Key>,
    share: number
  ) => Effect.Effect<Key, ReleaseError>
}

const purseOf = <Row, N extends Neighbours>(
  spend: Mechanism.Spend<Row, N>,
  isPure: boolean,
  whole: number
): Purse<Row, N> => {
  // Shares are added up in doubles, and must still fit when the filter adds them exactly.
  const amount = whole * (1 - 1e-10)
  const deviation: Purse<Row, N>["deviation"] = (counts, share) => {
    const { l1, l2 } = Query.sensitivity(counts)
    return isPure ? (Math.SQRT2 * l1) / (amount * share) : l2 / Math.sqrt(2 * amount * share)
  }
  let spent = 0
  const take = (share: number): number => {
    spent += share
    return amount * share
  }
  return {
    isPure,
    amount,
    spend,
    spent: () => spent,
    deviation,
    measure: (counts, share) =>
      Effect.map(
        isPure
          ? spend(Mechanism.laplace({ epsilon: take(share) })(counts))
          : spend(Mechanism.gaussian({ rho: take(share) })(counts)),
        (noisy) => ({ counts: noisy, deviation: deviation(counts, share) })
      ),
    select: (scores, share) =>
      isPure
        ? spend(Mechanism.exponential({ epsilon: take(share) })(scores))
        : spend(Mechanism.exponential({ rho: take(share) })(scores))
  }
}

/** A filter of the whole budget, whose body asks about one stack of counts. The data is read once. */
export const spending = <const B extends Budget, Row, N extends Neighbours, A>(
  budget: B,
  counts: Query.Stack<Row, "L1", N>,
  body: (purse: Purse<Row, N>, kept: Query.Stack<Row, "L1", N>) => Effect.Effect<A, ReleaseError>
): Mechanism.Mechanism<Row, A, OfBudget<B>, N> => {
  if (budget.mu !== undefined) throw invalid("budget", "in ε or ρ, in which selections are cheap", "in μ")
  const filter = (inner: Budget): Mechanism.Any => {
    const whole =
      inner.rho === undefined ? requirePositive("epsilon", inner.epsilon) : requirePositive("rho", inner.rho)
    // Noisy counts would pass the range in which scores are exact, and fail after the charge.
    if (whole < (inner.rho === undefined ? 1e-6 : 1e-16)) {
      throw invalid("budget", "at least ε = 1e-6 or ρ = 1e-16, for a synthetic table", budget.epsilon ?? budget.rho)
    }
    return Mechanism.keeping(counts, (kept) =>
      Mechanism.adaptive(inner, (spend: Mechanism.Spend<Row, N>) =>
        body(purseOf(spend, inner.rho === undefined, whole), kept)
      )
    )
  }
  const target =
    budget.epsilon !== undefined && budget.delta ? { epsilon: budget.epsilon, delta: budget.delta } : undefined
  const mechanism = target ? Mechanism.certify(target)(filter({ rho: largestRho(target) })) : filter(budget)
  // Either branch costs exactly the budget, which the compiler cannot see while `B` is a type variable.
  return mechanism as Mechanism.Mechanism<Row, A, OfBudget<B>, N>
}
