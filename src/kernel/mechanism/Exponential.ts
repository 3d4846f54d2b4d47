/**
 * The exponential mechanism (McSherry and Talwar, "Mechanism Design via Differential Privacy").
 * Proof: with probabilities proportional to exp(ε × score / range), the log-ratio between neighbours is
 * ε × difference / range less a constant. So it lies in an interval of length ε, which holds 0.
 */
import { spending } from "../../cost/Spending.ts"
import type { OfBudget, Pure, Times, Zcdp } from "../../grades/Grade.ts"
import * as ExactCost from "../../cost/ExactCost.ts"
import type { Steps } from "../../effects/Steps.ts"
import type { Integers } from "../../noise/Integers.ts"
import { independent, ranking } from "../../noise/Ranking.ts"
import type { Sampler } from "../../noise/Sampler.ts"
import { requireInteger } from "../../numeric/InvalidParameter.ts"
import * as Rational from "../../numeric/Rational.ts"
import type { Accurate } from "../../reports/Accuracy.ts"
import * as ErrorBounds from "../../reports/ErrorBounds.ts"
import { dual } from "../../effects/Dual.ts"
import type { Neighbours } from "../Neighbours.ts"
import { type Aggregate, type Metric, maxSize, type Sensitivity, type Statistic, shownOf } from "../query/Aggregate.ts"
import { type Mechanism, PlanId } from "./Plan.ts"
import { primitive } from "./Primitive.ts"

declare const BoundedRangeId: unique symbol

/** Marks the true exponential mechanism, whose ε converts to ρ = ε²/8. */
export interface BoundedRange {
  readonly [BoundedRangeId]: true
}

type SelectionBudget = { readonly epsilon: number } | { readonly rho: number }

/** The weight of one step of score at which a selection costs `cost`. */
export const selectionRate = (
  { size, sensitivity }: { readonly size: number; readonly sensitivity: Sensitivity },
  cost: ExactCost.ExactCost
): Rational.Rational => {
  requireInteger("the number of candidates", size)
  const epsilon =
    cost.currency === "epsilon"
      ? cost.amount
      : Rational.fromDouble(Rational.sqrt(ExactCost.times(cost, 8).amount, "down"))
  return Rational.divide(epsilon, Rational.fromDouble(sensitivity.range))
}

/** `count` selections at `cost` each, which `draws` makes independently or each among those that are left. */
const selecting = <Row, Key, A>(
  statistic: Statistic<Row, unknown, Metric, Neighbours, Key>,
  cost: ExactCost.ExactCost,
  count: number,
  draws: typeof independent,
  arrange: (keys: ReadonlyArray<Key>) => A
): Mechanism<Row, A, never, unknown> & Accurate => {
  const rate = selectionRate(statistic, cost)
  function* steps(totals: Integers, sampler: Sampler): Steps<A> {
    const chosen = yield* draws(sampler.softmax, totals, rate, count)
    return arrange(Array.from(chosen, (index) => statistic.keyAt(index)))
  }
  const release = { label: "exponential selection", noise: { _tag: "BoundedRange" }, cost } as const
  return primitive(statistic, release, { steps, selections: count }, ErrorBounds.ofSelections(statistic, rate, count))
}

/** As many selections in a list, with an event for each. */
const selectingMany = <Row, Key>(
  statistic: Statistic<Row, unknown, Metric, Neighbours, Key>,
  cost: ExactCost.ExactCost,
  count: number,
  draws: typeof independent
): Mechanism<Row, ReadonlyArray<Key>, never, unknown> & Accurate => {
  const one = selecting(statistic, cost, count, draws, (keys) => keys)
  return { ...one, [PlanId]: { ...one[PlanId], event: { _tag: "Repeat", count, event: one[PlanId].event } } }
}

const spendingOn = (budget: SelectionBudget): ExactCost.ExactCost =>
  spending("rho" in budget ? budget : { epsilon: budget.epsilon })

/** A selection spends no δ. */
type SelectionCost<B> = B extends { readonly rho: infer R }
  ? Zcdp<R>
  : B extends { readonly epsilon: infer E }
    ? Pure<E>
    : never

type Select<C, Marks = unknown> = <Row, Key, N extends Neighbours>(
  query: Aggregate<Row, unknown, Metric, N, Key>
) => Mechanism<Row, Key, C, N> & Accurate & Marks

interface Exponential {
  <const E extends number>(budget: { readonly epsilon: E }): Select<Pure<E>, BoundedRange>
  <const R extends number>(budget: { readonly rho: R }): Select<Zcdp<R>>
}

/**
 * Picks a candidate with a high score or count. The draw is exact: no candidate's probability is ever 0.
 *
 * @example
 * ```ts
 * import { Effect } from "effect"
 * import { Entropy, Mechanism, Query, Source } from "epsilonic"
 *
 * const commonest = Query.rows<string>().pipe(
 *   Query.countBy((drink) => drink, ["tea", "coffee"]),
 *   Mechanism.exponential({ epsilon: 1 })
 * )
 * const program = Effect.flatMap(Source.fromRows(Array(200).fill("tea"), { epsilon: 1 }), (source) => Source.release(source, commonest))
 * console.log(await Effect.runPromise(Effect.provide(program, Entropy.secure))) // => tea
 * ```
 */
export const exponential = dual<
  <Row, Key, N extends Neighbours, const B extends SelectionBudget>(
    self: Aggregate<Row, unknown, Metric, N, Key>,
    budget: B
  ) => Mechanism<Row, Key, SelectionCost<B>, N> &
    Accurate &
    ([B] extends [{ readonly rho: number }] ? unknown : BoundedRange)
>()<Exponential>((budget: SelectionBudget): Select<never, BoundedRange> => {
  const cost = spendingOn(budget)
  return (query) => selecting(shownOf(query), cost, 1, independent, (keys) => keys[0]) as never
})

type SelectMany<C> = <Row, Key, N extends Neighbours>(
  query: Aggregate<Row, unknown, Metric, N, Key>
) => Mechanism<Row, ReadonlyArray<Key>, C, N> & Accurate

interface ExponentialSamples {
  <const E extends number, const S extends number>(
    each: { readonly epsilon: E },
    samples: S
  ): SelectMany<Times<Pure<E>, S>>
  <const R extends number, const S extends number>(each: { readonly rho: R }, samples: S): SelectMany<Times<Zcdp<R>, S>>
}

/** `samples` independent runs of `exponential`, each at the given budget, for the set-up cost of one. */
export const exponentialSamples = dual<
  <Row, Key, N extends Neighbours, const B extends SelectionBudget, const S extends number>(
    self: Aggregate<Row, unknown, Metric, N, Key>,
    each: B,
    samples: S
  ) => Mechanism<Row, ReadonlyArray<Key>, Times<SelectionCost<B>, S>, N> & Accurate
>()<ExponentialSamples>((each: SelectionBudget, samples: number): SelectMany<never> => {
  const cost = spendingOn(each)
  const count = requireInteger("samples", samples, 1, maxSize)
  return (query) => selectingMany(shownOf(query), cost, count, independent)
})

/**
 * The `k` best candidates, best first, for a total budget. The stated accuracy holds for each against the best left.
 * Proof: k runs of the exponential mechanism, each over the candidates that earlier answers left, at a k-th of the cost.
 */
export const topK = dual<
  <Row, Key, N extends Neighbours, const B extends SelectionBudget>(
    self: Aggregate<Row, unknown, Metric, N, Key>,
    budget: B,
    k: number
  ) => Mechanism<Row, ReadonlyArray<Key>, OfBudget<B>, N> & Accurate
>()(
  <const B extends SelectionBudget>(budget: B, k: number) =>
    <Row, Key, N extends Neighbours>(
      query: Aggregate<Row, unknown, Metric, N, Key>
    ): Mechanism<Row, ReadonlyArray<Key>, OfBudget<B>, N> & Accurate => {
      const statistic = shownOf(query)
      const count = requireInteger("k", k, 1, statistic.size)
      return selectingMany(statistic, ExactCost.share(spendingOn(budget), 1, count), count, ranking)
    }
)
