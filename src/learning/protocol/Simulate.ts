/** Runs any learner against any environment and adversary that fit, in memory that does not grow with the rounds. */
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import type { ReleaseError } from "../../kernel/Errors.ts"
import { costOf } from "../../kernel/Guarantee.ts"
import { invalid, requireInteger } from "../../numeric/InvalidParameter.ts"
import { SeededRandom } from "../../maths/SeededRandom.ts"
import type { Adversary, Totals } from "../Adversary.ts"
import { type Learner, spawn } from "./Agent.ts"
import { TimeSlice } from "../../effects/TimeSlice.ts"
import { catchInvalid } from "../../effects/Invalid.ts"
import type { Environment, Outside } from "./World.ts"
import { type Problem, requireProblem } from "../Problem.ts"
import { runAdversary } from "./RunningAdversary.ts"
import type { Policy } from "../Policy.ts"
import { opened } from "./Answers.ts"
import { Loop } from "./Loop.ts"

/** One run: who plays, where, and for how long. */
export interface Simulation<Env extends Outside<Problem, State>, State, R> {
  readonly environment: Env & Outside<Problem, State>
  readonly learner: Learner<NoInfer<Env>["problem"], NoInfer<State>, R>
  readonly adversary?: Adversary<NoInfer<Env>, NoInfer<State>> | undefined
  readonly rounds: number
  /** Seeds the environment, the adversary and the learner's coins, but not `Entropy`. 0 unless given. */
  readonly seed?: number | string
  /** The rounds to report after, or how many evenly spaced ones (100 unless given). The last round is always one. */
  readonly checkpoints?: number | ReadonlyArray<number>
  /** Called now and then, and at the end, with the number of rounds done. */
  readonly onProgress?: ((rounds: number) => void) | undefined
}

/** Totals after `round` rounds. They come from the simulator's view of the truth, and are not private outputs. */
export interface Checkpoint<Regret = number> {
  readonly round: number
  /** Expected reward lost against the best policy, on the clean means. Undefined if the world does not know it. */
  readonly regret: Regret
  /** Rounds whose policy differed from the one before. Tables are compared by their entries, and others by identity. */
  readonly switches: number
  /** The rewards that the learner was shown. */
  readonly reward: number
  readonly corruption: Totals
  readonly counters: Readonly<Record<string, number>>
  /** The learner's proved bound on `regret`, if it claims one under this adversary. */
  readonly bound?: number
}

/** The last checkpoint of a run, with all of them. */
export interface Outcome<State = never, Regret = number> extends Checkpoint<Regret> {
  readonly curve: ReadonlyArray<Checkpoint<Regret>>
  /** The policy that the run has settled on: the one that was played most towards its end. */
  readonly policy: Policy<State>
}

type MaybeKnown = number | undefined

const scheduleOf = ({
  rounds,
  checkpoints = 100
}: Pick<Simulation<never, never, never>, "rounds" | "checkpoints">): Array<number> => {
  requireInteger("rounds", rounds)
  const listed =
    typeof checkpoints === "number"
      ? Array.from({ length: requireInteger("checkpoints", checkpoints, 1, 1e6) }, (_, index) =>
          Math.min(rounds, Math.ceil(((index + 1) * rounds) / checkpoints))
        )
      : checkpoints.map((round) => requireInteger("each checkpoint", round, 1, rounds))
  return [...new Set([...listed, rounds])].sort((a, b) => a - b)
}

interface Begun<State, R> {
  /** To be run in order. */
  readonly checkpoints: ReadonlyArray<Effect.Effect<Checkpoint<MaybeKnown>, ReleaseError, R>>
  readonly learned: () => Policy<State>
}

const begin = Effect.fnUntraced(function* <Env extends Outside<Problem, State>, State, R>(
  simulation: Simulation<Env, State, R>
): Effect.fn.Return<Begun<State, R>, ReleaseError, R | Scope.Scope> {
  const { environment, learner, adversary, rounds, onProgress } = simulation
  const schedule = scheduleOf(simulation)
  if (typeof environment?.start !== "function") {
    throw invalid("environment", "an object with a start function", typeof environment)
  }
  const problem: Env["problem"] = requireProblem(environment.problem)
  const random = new SeededRandom(simulation.seed ?? 0)
  const agent = yield* spawn(learner, { problem, rounds, random: random.fork("learner") })
  const world = yield* opened(environment.start(random.fork("environment")))
  const running =
    adversary &&
    runAdversary<Env, State>(adversary, { environment, rounds, random: random.fork("adversary") }, world, agent)
  const loop = new Loop(problem, world, agent, costOf(learner) !== undefined, running)
  const { tally } = loop
  const isClaimed = !adversary || learner.withstands === "afterAction" || learner.withstands === adversary.timing
  const regretBound = isClaimed ? learner.regretBound?.({ problem, rounds }) : undefined
  const slice = new TimeSlice()

  const reach = Effect.fnUntraced(function* (round: number): Effect.fn.Return<Checkpoint<MaybeKnown>, ReleaseError, R> {
    while (tally.round < round) {
      const pending = loop.advance(Math.min(round, slice.due))
      if (pending) yield* pending
      if (!slice.isOverAt(tally.round) && tally.round < rounds) continue
      onProgress?.(tally.round)
      if (tally.round < rounds) yield* Effect.yieldNow
    }
    const corruption = running?.totals(round) ?? { sum: 0, root: 0 }
    const bound = regretBound?.(round, corruption) ?? Infinity
    const counters = { ...agent.counters?.() }
    const { switches, reward } = tally
    const regret = world.regret && tally.regret
    return { round, regret, switches, reward, corruption, counters, ...(bound < Infinity && { bound }) }
  }, catchInvalid)
  return { checkpoints: schedule.map((round) => reach(round)), learned: () => loop.learned() }
}, catchInvalid)

/** The checkpoints of a run, each computed when it is asked for. */
export function progress<Env extends Environment<Problem, State>, State, R = never>(
  simulation: Simulation<Env, State, R>
): Stream.Stream<Checkpoint, ReleaseError, R>
/** The same in an environment that may be asynchronous, and may not know its regret. */
export function progress<Env extends Outside<Problem, State>, State, R = never>(
  simulation: Simulation<Env, State, R>
): Stream.Stream<Checkpoint<number | undefined>, ReleaseError, R>
export function progress<Env extends Outside<Problem, State>, State, R>(
  simulation: Simulation<Env, State, R>
): Stream.Stream<Checkpoint<MaybeKnown>, ReleaseError, R> {
  return Stream.unwrap(
    Effect.map(begin(simulation), ({ checkpoints }) =>
      Stream.flatMap(Stream.fromIterable(checkpoints), Stream.fromEffect)
    )
  )
}

/**
 * The last checkpoint of a run, with all of them as its `curve`, and the `policy` that it learned.
 *
 * @example
 * ```ts
 * import { Effect } from "effect"
 * import { Environment, simulate, ucb } from "epsilonic/learning"
 *
 * const environment = Environment.bandit({ means: [0.3, 0.7] })
 * const { regret } = await Effect.runPromise(simulate({ environment, learner: ucb(), rounds: 10_000, seed: 1 }))
 * console.log(regret < 200) // => true
 * ```
 */
export function simulate<Env extends Environment<Problem, State>, State, R = never>(
  simulation: Simulation<Env, State, R>
): Effect.Effect<Outcome<State>, ReleaseError, R>
/** The same in an environment that may be asynchronous, and may not know its regret. */
export function simulate<Env extends Outside<Problem, State>, State, R = never>(
  simulation: Simulation<Env, State, R>
): Effect.Effect<Outcome<State, number | undefined>, ReleaseError, R>
export function simulate<Env extends Outside<Problem, State>, State, R>(
  simulation: Simulation<Env, State, R>
): Effect.Effect<Outcome<State, MaybeKnown>, ReleaseError, R> {
  return Effect.scoped(
    Effect.flatMap(begin(simulation), ({ checkpoints, learned }) =>
      Effect.map(Effect.all(checkpoints), (curve) => ({ ...curve[curve.length - 1], curve, policy: learned() }))
    )
  )
}
