/**
 * One step after another. Post-processing is free (Dwork and Roth, Proposition 2.1), and a step chosen from earlier
 * answers is charged to the filter in force when it becomes known.
 */
import * as Effect from "effect/Effect"
import * as Event from "../../accounting/Event.ts"
import type { Add, Free } from "../../grades/Grade.ts"
import { dual } from "../../effects/Dual.ts"
import type { ReleaseError } from "../Errors.ts"
import type { Neighbours } from "../Neighbours.ts"
import type {
  Any,
  CostOf,
  ErrorOf,
  Mechanism,
  NeighboursOf,
  OutputOf,
  Plan,
  RowOf,
  ServicesOf,
  Session
} from "./Plan.ts"
import { make, PlanId, planOf } from "./Plan.ts"
import { asPostProcessing, run } from "./Run.ts"

/** The steps' own types are checked where they are linked, and forgotten here. */
type Step = (value: never, session: Session<never>) => Effect.Effect<unknown, unknown, unknown>
type AnyPlan = Plan<never, unknown, unknown, unknown>

/** Steps are kept as a list and run in a loop, so that a chain of any length needs no stack. */
interface Chain extends AnyPlan {
  readonly head: AnyPlan
  readonly previous: AnyPlan
  readonly step: Step
  readonly isAdaptive: boolean
}

/** By identity: a copy of a chain under another event or `open` is a plan of its own, and must not be extended. */
const chains = new WeakSet<AnyPlan>()
const isChain = (plan: AnyPlan): plan is Chain => chains.has(plan)

const link = <Row, A, E, R, Row2, B, E2, R2>(
  previous: Plan<Row, A, E, R>,
  step: (value: A, session: Session<Row2>) => Effect.Effect<B, E2 | ReleaseError, R2>,
  spends: boolean
): Mechanism<Row & Row2, B, never, unknown, E | E2, R | R2> => {
  const [head, wasAdaptive] = isChain(previous) ? [previous.head, previous.isAdaptive] : [previous, false]
  const chain: Chain = {
    head,
    previous,
    step,
    isAdaptive: wasAdaptive || spends,
    event: spends && !wasAdaptive ? { _tag: "Sequence", steps: [previous.event, Event.deferred] } : previous.event,
    neighbours: previous.neighbours,
    open: () => {
      const steps: Array<Step> = []
      for (let plan: AnyPlan = chain; isChain(plan); plan = plan.previous) steps.push(plan.step)
      const { sinks, counts, finish } = head.open()
      return {
        sinks,
        counts: chain.isAdaptive ? undefined : counts,
        finish: (session) =>
          steps.reduceRight(
            (before, next) => Effect.flatMap(before, (value) => next(value as never, session)),
            finish(session)
          )
      }
    }
  }
  chains.add(chain)
  return make(chain as unknown as Plan<Row & Row2, B, E | E2, R | R2>)
}

/** A public value. It reads nothing, costs nothing and suits every relation. */
export const succeed = <A>(value: A): Mechanism<unknown, A, Free, Neighbours> =>
  make({
    event: Event.nothing,
    neighbours: undefined,
    open: () => ({ sinks: [], counts: () => false, finish: () => Effect.succeed(value) })
  })

/**
 * Free post-processing.
 *
 * @example
 * ```ts
 * import { Mechanism, Query } from "epsilonic"
 *
 * const count = Query.rows<number>().pipe(Query.count(), Mechanism.laplace({ epsilon: 0.1 }))
 * const neverNegative = count.pipe(Mechanism.map((answer) => Math.max(0, answer)))
 * console.log(Mechanism.cost(neverNegative)) // => { _tag: 'Pure', epsilon: 0.1 }
 * ```
 */
export const map = dual<
  <Row, C, N, E, R, A, B>(
    self: Mechanism<Row, A, C, N, E, R>,
    transform: (value: A) => B
  ) => Mechanism<Row, B, C, N, E, R>
>()(
  <A, B>(transform: (value: A) => B) =>
    <Row, C, N, E, R>(self: Mechanism<Row, A, C, N, E, R>): Mechanism<Row, B, C, N, E, R> =>
      link(self[PlanId], (value: A) => Effect.succeed(transform(value)), false)
)

/**
 * Free post-processing with effects. It may use an interactive mechanism's handle, but may not release anything itself.
 */
export const mapEffect = dual<
  <Row, C, N, E, R, A, B, E2, R2>(
    self: Mechanism<Row, A, C, N, E, R>,
    transform: (value: A) => Effect.Effect<B, E2, R2>
  ) => Mechanism<Row, B, C, N, E | Exclude<E2, ReleaseError>, R | R2>
>()(
  <A, B, E2, R2>(transform: (value: A) => Effect.Effect<B, E2, R2>) =>
    <Row, C, N, E, R>(
      self: Mechanism<Row, A, C, N, E, R>
    ): Mechanism<Row, B, C, N, E | Exclude<E2, ReleaseError>, R | R2> =>
      link<Row, A, E, R, unknown, B, Exclude<E2, ReleaseError>, R2>(
        self[PlanId],
        (value) =>
          asPostProcessing(
            Effect.suspend(() => transform(value) as Effect.Effect<B, Exclude<E2, ReleaseError> | ReleaseError, R2>),
            {}
          ),
        false
      )
)

/** A mechanism and then `Next`, with the answer `Out`. The empty intersection makes editors show the result. */
export type Chained<Row, Out, C, N, E, R, Next> = Mechanism<
  Row & RowOf<Next>,
  Out,
  Add<C, CostOf<Next>>,
  N & NeighboursOf<Next>,
  E | ErrorOf<Next>,
  R | ServicesOf<Next>
> & {}

/**
 * Runs a mechanism chosen from the answer. The cost is this one's plus that of the dearest that can be chosen.
 *
 * @example
 * ```ts
 * import { Mechanism, Query } from "epsilonic"
 *
 * const count = Query.rows<number>().pipe(Query.count(), Mechanism.laplace({ epsilon: 0.1 }))
 * const againIfLarge = count.pipe(Mechanism.flatMap((first) => (first > 100 ? count : Mechanism.succeed(0))))
 * console.log(Mechanism.explain(againIfLarge.pipe(Mechanism.within({ epsilon: 0.2 }))))
 * ```
 */
export const flatMap = dual<
  <Row, C, N, E, R, A, Next extends Any>(
    self: Mechanism<Row, A, C, N, E, R>,
    choose: (value: A) => Next
  ) => Chained<Row, OutputOf<Next>, C, N, E, R, Next>
>()(
  <A, Next extends Any>(choose: (value: A) => Next) =>
    <Row, C, N, E, R>(self: Mechanism<Row, A, C, N, E, R>): Chained<Row, OutputOf<Next>, C, N, E, R, Next> =>
      link<Row, A, E, R, RowOf<Next>, OutputOf<Next>, ErrorOf<Next>, ServicesOf<Next>>(
        self[PlanId],
        (value, session) => run(planOf(choose(value)), session),
        true
      )
)
