/**
 * Plans that are known in advance. Costs add: (ε, δ) by Dwork and Roth, Theorem 3.16, ρ by Bun and Steinke, Lemma 2.3,
 * and μ² by Dong, Roth and Su, "Gaussian Differential Privacy".
 */
import * as Effect from "effect/Effect"
import { type Event, frozen, signatureOf } from "../../accounting/Event.ts"
import type { AccuracyOf } from "../../reports/Accuracy.ts"
import { explain } from "../../reports/Explain.ts"
import { coveredBy } from "../../accounting/Rounds.ts"
import type { Times } from "../../grades/Grade.ts"
import { InvalidParameter, invalid, requireInteger } from "../../numeric/InvalidParameter.ts"
import { dual } from "../../effects/Dual.ts"
import { drawsCoins } from "../query/Rows.ts"
import { countsInAny } from "../query/Sink.ts"
import type { Any, CostOf, Mechanism, Regraded } from "./Plan.ts"
import { commonNeighbours, isMechanism, make, PlanId, planOf } from "./Plan.ts"
import { withAccuracy } from "./Primitive.ts"
import { runPaid } from "./Run.ts"
import { sharedState, unchanged } from "./Unchanged.ts"

/** Runs every mechanism of a record or list, in one pass. `dsl` gives it the type of their sum. */
export const all = (mechanisms: unknown): Any => {
  if (typeof mechanisms !== "object" || mechanisms === null || isMechanism(mechanisms)) {
    throw invalid("mechanisms", "a record or a list of mechanisms", `of type ${typeof mechanisms}`)
  }
  const names = Array.isArray(mechanisms) ? undefined : Object.keys(mechanisms)
  const parts: ReadonlyArray<Any> = Object.values(mechanisms)
  const plans = parts.map((part) => planOf(part))
  const whole = make({
    event: { _tag: "Sequence", steps: plans.map((plan) => plan.event), ...(names && { names }) },
    neighbours: commonNeighbours(plans),
    open: () => {
      const rounds = plans.map((plan) => plan.open())
      return {
        sinks: rounds.flatMap((round) => round.sinks),
        counts: countsInAny(rounds),
        finish: (session) =>
          Effect.map(
            Effect.forEach(rounds, (round) => round.finish(session)),
            (values) => (names ? Object.fromEntries(names.map((name, index) => [name, values[index]])) : values)
          )
      }
    }
  })
  return withAccuracy(whole, parts)
}

const maxRuns = 2 ** 27

/**
 * Runs a mechanism `times` times with fresh noise. The data is read once, unless `mapRandom` needs fresh coins.
 *
 * @example
 * ```ts
 * import { Mechanism, Query } from "epsilonic"
 *
 * const count = Query.rows<number>().pipe(Query.count(), Mechanism.laplace({ epsilon: 0.1 }))
 * console.log(Mechanism.cost(count.pipe(Mechanism.repeat(3)))) // => { _tag: 'Pure', epsilon: 0.3 }
 * ```
 */
export const repeat = dual<
  <Row, A, C, N, E, R, const K extends number, Self = unknown>(
    self: Mechanism<Row, A, C, N, E, R> & Self,
    times: K
  ) => Mechanism<Row, Array<A>, Times<C, K>, N, E, R> & AccuracyOf<Self>
>()(
  <const K extends number>(times: K) =>
    <Row, A, C, N, E, R, Self = unknown>(
      self: Mechanism<Row, A, C, N, E, R> & Self
    ): Mechanism<Row, Array<A>, Times<C, K>, N, E, R> & AccuracyOf<Self> => {
      const count = requireInteger("times", times, 0, maxRuns)
      const plan = self[PlanId]
      const repeats = make<Row, Array<A>, E, R>({
        event: { _tag: "Repeat", count, event: plan.event },
        neighbours: plan.neighbours,
        open: () => {
          const [{ finish, ...pass }, isRandom] = drawsCoins(plan.open)
          return {
            ...pass,
            finish: (session) => {
              let runs = 0
              const run = Effect.suspend(() => (isRandom && runs++ > 0 ? runPaid(plan, session) : finish(session)))
              return Effect.replicateEffect(run, count)
            }
          }
        }
      })
      return withAccuracy(repeats, [self], count)
    }
)

const uncovered = (first: Event, later: Event, round: number, mayVary: boolean): InvalidParameter => {
  const rule = mayVary ? "be as private as the first, in cost and in kind of noise" : "have the first one's noise"
  const rounds = `round 0: ${explain(frozen(first))}\nround ${round}: ${explain(frozen(later))}`
  const message = `every round of iterate must ${rule}: use Mechanism.adaptive\n${rounds}`
  return new InvalidParameter({ parameter: "step", message })
}

/**
 * A loop of `times` rounds, each a mechanism built from the last state that gives the next. Rounds may ask different
 * questions with different bounds, but each must be as private as the first. That makes the loop a fixed plan: it is
 * charged whole, and accountants can compose it tightly.
 *
 * Rounds may also differ in their keys and in the order of their steps, and may leave a step out. Gaussian noise must
 * stay Gaussian, and an exponential selection must stay one, since they are more private than their costs show.
 * Accountants see Laplace noise in a loop as its ε alone, unless `sameNoise` is set.
 *
 * @example
 * ```ts
 * import { Mechanism, Query } from "epsilonic"
 *
 * const climb = Mechanism.iterate({ times: 4, initial: 1 }, (limit) =>
 *   Query.rows<number>().pipe(
 *     Query.filter((x) => x > limit),
 *     Query.count(),
 *     Mechanism.laplace({ epsilon: 0.25 }),
 *     Mechanism.map((above) => (above > 50 ? 2 * limit : limit))
 *   )
 * )
 * console.log(Mechanism.cost(climb)) // => { _tag: 'Pure', epsilon: 1 }
 * ```
 */
export const iterate = <
  State,
  const K extends number,
  M extends Mechanism<never, State, unknown, never, unknown, unknown>
>(
  options: {
    readonly times: K
    readonly initial: State
    /** Holds every round to the first one's very noise. Accountants then know more of Laplace noise than its ε. */
    readonly sameNoise?: boolean
  },
  step: (state: State, round: number) => M
): Regraded<M, State, Times<CostOf<M>, K>> => {
  const count = requireInteger("times", options.times, 1, maxRuns)
  const first = planOf(step(options.initial, 0))
  const signature = signatureOf(first.event)
  const mayVary = options.sameNoise !== true
  let isCovered: ReturnType<typeof coveredBy> | undefined
  return make({
    event: { _tag: "Repeat", count, event: first.event, mayVary },
    neighbours: first.neighbours,
    open: () => {
      const { sinks, finish } = first.open()
      return {
        sinks,
        finish: Effect.fnUntraced(function* (session) {
          const isIntact = session.isOneOfRuns ? unchanged(options.initial) : undefined
          let state = (yield* finish(session)) as State
          for (let round = 1; round < count; round++) {
            const plan = planOf(step(state, round))
            if (signatureOf(plan.event) !== signature) {
              isCovered ??= coveredBy(first.event)
              if (!(mayVary && isCovered(plan.event))) return yield* uncovered(first.event, plan.event, round, mayVary)
              yield* session.disclose(plan.event)
            }
            state = (yield* runPaid(plan, session)) as State
          }
          return isIntact?.() === false ? yield* sharedState("the initial state of a loop") : state
        })
      }
    }
  })
}
