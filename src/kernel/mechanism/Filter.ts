/** Caps. A cap is reserved whole in the enclosing budget, and `PrivacyFilter` holds what runs under it to that amount. */
import * as Effect from "effect/Effect"
import { costIn } from "../../accounting/BasicComposition.ts"
import * as Event from "../../accounting/Event.ts"
import type { Budget, Cost } from "../../grades/Grade.ts"
import * as ExactCost from "../../cost/ExactCost.ts"
import type { Arguments, Spent } from "../../grades/Written.ts"
import type { AccuracyOf } from "../../reports/Accuracy.ts"
import { dual } from "../../effects/Dual.ts"
import { type ReleaseError, ReleaseRefused } from "../Errors.ts"
import type { Neighbours } from "../Neighbours.ts"
import { PrivacyFilter, priceOf } from "../source/PrivacyFilter.ts"
import type { Mechanism, Plan, Session } from "./Plan.ts"
import { make, PlanId, planOf } from "./Plan.ts"
import { withAccuracy } from "./Primitive.ts"
import { asPostProcessing, refuseNested, run } from "./Run.ts"

/** A session whose later steps are paid from `filter`. */
export const underFilter = <Row>(session: Session<Row>, filter: PrivacyFilter): Session<Row> => ({
  ...session,
  charge: (event) =>
    priceOf(event, filter.remaining.currency).pipe(
      Effect.flatMap((price) => filter.debit(price)),
      Effect.flatMap(() => session.disclose(event))
    )
})

const capped = <Row, A, E, R>(plan: Plan<Row, A, E, R>, limit: ExactCost.ExactCost): Plan<Row, A, E, R> => ({
  event: { _tag: "Cap", cost: limit, event: plan.event },
  neighbours: plan.neighbours,
  open: () => {
    const { finish, ...pass } = plan.open()
    return {
      ...pass,
      finish: (session) => {
        const filter = new PrivacyFilter(limit)
        return priceOf(plan.event, limit.currency).pipe(
          Effect.flatMap((known) => filter.debit(known)),
          Effect.flatMap(() => finish(underFilter(session, filter)))
        )
      }
    }
  }
})

type Capping<C> = <Row, A, N, E, R, Self = unknown>(
  self: Mechanism<Row, A, unknown, N, E, R> & Self
) => Mechanism<Row, A, C, N, E, R> & AccuracyOf<Self>

/** `within` for a cost that the compiler cannot work out: the cap is checked at run time alone. */
export const cap = dual<
  <Row, A, N, E, R, const B extends Budget, Self = unknown, Call = unknown>(
    self: Mechanism<Row, A, unknown, N, E, R> & Self,
    ...args: Arguments<[budget: B], Call>
  ) => Mechanism<Row, A, Spent<B, Call>, N, E, R> & AccuracyOf<Self>
>()(<const B extends Budget, Call = unknown>(...[budget]: Arguments<[budget: B], Call>): Capping<Spent<B, Call>> => {
  const [least, most] = [ExactCost.ofCap(budget), ExactCost.ofBudget(budget)]
  return (self) => {
    // A cap gives up as much of its margin as the known part of the plan needs.
    const known = costIn(planOf(self).event, most.currency)
    const limit = known && ExactCost.fits(known, most) ? ExactCost.max(known, least) : least
    return withAccuracy(make(capped(self[PlanId], limit)), [self])
  }
})

/** Releases a mechanism from inside a filter. Each run of the effect is charged anew. */
export interface Spend<Row, N = "addRemove"> {
  <A, E, R>(mechanism: Mechanism<Row, A, unknown, N, E, R>): Effect.Effect<A, E | ReleaseError, R>
  /** What is left of the filter's budget, rounded down. */
  readonly remaining: Effect.Effect<Cost>
}

type Body<Row, N, A, E, R> = (spend: Spend<Row, N>) => Effect.Effect<A, E, R>

/** Runs a filter's body, with a `spend` that is dead once the body ends. */
const runFilter = <Row, N, A, E, R>(
  session: Session<Row>,
  limit: ExactCost.ExactCost,
  body: Body<Row, N, A, E, R>
): Effect.Effect<A, E | ReleaseError, R> =>
  Effect.suspend(() => {
    const filter = new PrivacyFilter(limit)
    const inner = underFilter(session, filter)
    const scope = { isOpen: true }
    const closed = (): ReleaseRefused =>
      new ReleaseRefused({ reason: "closed", message: "spend was used after its Mechanism.adaptive had ended" })
    const spend: Spend<Row, N> = Object.assign(
      <B, E2, R2>(mechanism: Mechanism<Row, B, unknown, N, E2, R2>): Effect.Effect<B, E2 | ReleaseError, R2> =>
        Effect.flatMap(refuseNested(scope), () =>
          scope.isOpen ? asPostProcessing(run<Row, B, E2, R2>(planOf(mechanism), inner), {}) : Effect.fail(closed())
        ),
      { remaining: Effect.sync(() => ExactCost.toCost(filter.remaining, "down")) }
    )
    return Effect.ensuring(
      asPostProcessing(
        Effect.suspend(() => body(spend)),
        scope
      ),
      Effect.sync(() => {
        scope.isOpen = false
      })
    )
  })

type OrElse<T, Unannotated> = [T] extends [never] ? Unannotated : T

/** The empty intersection makes editors show the result, not this alias. */
type Adaptive<C, Row, N, A, E, R> = Mechanism<
  OrElse<Row, unknown>,
  A,
  C,
  OrElse<N, Neighbours>,
  Exclude<E, ReleaseError>,
  R
> & {}

/**
 * A filter: an ordinary Effect program that spends a budget as it sees fit. Its type is the budget, and each `spend`
 * is checked when it runs. Annotate the parameter, as in `(spend: Mechanism.Spend<Row>)`, to have the compiler check
 * the row type and the relation too.
 *
 * `spend` stops working once the body ends.
 *
 * @example
 * ```ts
 * import { Effect } from "effect"
 * import { Mechanism, Query } from "epsilonic"
 *
 * const count = Query.rows<number>().pipe(Query.count(), Mechanism.laplace({ epsilon: 0.1 }))
 * const perhapsTwice = Mechanism.adaptive({ epsilon: 0.2 }, (spend: Mechanism.Spend<number>) =>
 *   Effect.flatMap(spend(count), (first) => (first < 0 ? spend(count) : Effect.succeed(first)))
 * )
 * console.log(Mechanism.cost(perhapsTwice)) // => { _tag: 'Pure', epsilon: 0.2 }
 * ```
 */
export const adaptive = <const B extends Budget, A, E, R, Row = never, N extends Neighbours = never, Call = unknown>(
  ...[budget, body]: Arguments<[budget: B, body: Body<Row, N, A, E, R>], Call>
): Adaptive<Spent<B, Call>, Row, N, A, E, R> => {
  const limit = ExactCost.ofCap(budget)
  return make({
    event: { _tag: "Cap", cost: limit, event: Event.deferred },
    neighbours: undefined,
    open: () => ({
      sinks: [],
      finish: (session) =>
        runFilter(session as Session<Row>, limit, body) as Effect.Effect<A, Exclude<E, ReleaseError> | ReleaseError, R>
    })
  })
}
