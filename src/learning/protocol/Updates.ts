/** An agent in service. Its updates run one at a time, and each is saved before anything that follows from it is shown. */
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import * as Option from "effect/Option"
import { Scheduler } from "effect/Scheduler"
import { catchInvalid } from "../../effects/Invalid.ts"
import { TimeSlice } from "../../effects/TimeSlice.ts"
import type { ReleaseError } from "../../kernel/Errors.ts"
import { costOf } from "../../kernel/Guarantee.ts"
import { type Journal, openJournal } from "../../kernel/Journal.ts"
import { Entropy } from "../../noise/Entropy.ts"
import { invalid } from "../../numeric/InvalidParameter.ts"
import { SeededRandom } from "../../maths/SeededRandom.ts"
import type { Policy } from "../Policy.ts"
import type { Episode, Problem } from "../Problem.ts"
import { type Learner, type Setting, spawn } from "./Agent.ts"
import { unfinished } from "./Answers.ts"
import { Learned } from "./Learned.ts"
import { type Holder, held } from "./Visit.ts"

/** The public facts of a run on real users. */
export interface ServeOptions<P> {
  /** Any user may leave early, unless it has `endsEarly: false`. */
  readonly problem: P
  /** The most users that will be served. */
  readonly rounds: number
  /** Seeds the learner's own coins, but not `Entropy`. Fresh for each run unless given. */
  readonly seed?: number | string
  /** Saves every update in this file, and resumes from it if it exists. It holds the users' episodes. */
  readonly file?: string
  /**
   * Where a saved private run notes how far it has got, so that older copies are refused: `FILE.ledger` unless given.
   *
   * The run's file remembers this path. A ledger that was moved within a file system is found beside the file, or at
   * the path that you give. Its device, inode and time of birth tell it from a copy. Where they cannot, put it at its
   * first path, or link to it from there.
   */
  readonly ledger?: string
}

/** What the last finished update left. */
interface Shown<State> {
  readonly next: Policy<State>
  readonly counters: Readonly<Record<string, number>>
}

export interface Updates<State, R> {
  readonly shown: () => Shown<State>
  readonly learned: () => Policy<State>
  /** The users that the file held. */
  readonly resumed: number
  readonly hold: Holder
  /** After a failure every later update fails too. */
  readonly learn: (episodes: () => ReadonlyArray<Episode<State>>) => Update<R>
}

type Update<R> = Effect.Effect<void, ReleaseError, R>

/**
 * Runs updates one at a time, and fails every one after a failure. `begin` does what it can at once, which for most users
 * is all. An update that stopped half way would leave the agent unable to take another user, so an interruption ends only
 * the wait for it. `runSync` has no interruptions, and does not run a detached fiber to its end.
 */
const inTurn = <R>(finish: (rest: Update<R>) => Update<R>): ((begin: () => Update<R>) => Update<R>) => {
  /** The latest update, until it has succeeded. */
  let latest: Deferred.Deferred<void, ReleaseError> | undefined
  return (begin) =>
    Effect.uninterruptibleMask((restore) => {
      const rest = latest ? Effect.flatMap(Deferred.await(latest), begin) : begin()
      if (Exit.isExit(rest) && Exit.isSuccess(rest)) return rest
      const done = Deferred.makeUnsafe<void, ReleaseError>()
      latest = done
      const update = Effect.onExit(finish(rest), (exit) => {
        if (latest === done && Exit.isSuccess(exit)) latest = undefined
        return Deferred.done(done, exit)
      })
      return Effect.flatMap(Scheduler, ({ executionMode }) =>
        executionMode === "sync"
          ? update
          : Effect.flatMap(Effect.forkDetach(update, { startImmediately: true }), (fiber) => restore(Fiber.join(fiber)))
      )
    })
}

const journalOf = Effect.fnUntraced(function* <State>(
  learner: { readonly name: string },
  { problem, rounds, seed, file, ledger }: ServeOptions<Problem & Partial<Record<"states" | "dimension", number>>>
): Effect.fn.Return<Journal<ReadonlyArray<Episode<State>>> | undefined, ReleaseError> {
  if (file === undefined && ledger === undefined) return undefined
  if (typeof file !== "string") return yield* invalid("file", "a path", file)
  const { states, actions, steps, dimension, rewards } = problem
  const terms = {
    learner: learner.name,
    rounds,
    states,
    actions,
    steps,
    dimension,
    rewards: [rewards.min, rewards.max]
  }
  const entropy = Option.getOrUndefined(yield* Effect.serviceOption(Entropy))
  return yield* openJournal<ReadonlyArray<Episode<State>>>({
    file,
    ledger,
    seed,
    terms,
    cost: costOf(learner),
    entropy
  })
})

export const start = Effect.fnUntraced(function* <P, State, R>(
  learner: Learner<P, State, R>,
  options: ServeOptions<P & Problem>
): Effect.fn.Return<Updates<State, R>, ReleaseError, R> {
  const { problem, rounds }: Setting<P> = options
  const journal = yield* journalOf<State>(learner, options)
  const noting = <A>(effect: Effect.Effect<A, ReleaseError, R>): Effect.Effect<A, ReleaseError, R> =>
    journal?.entropy ? Effect.provideService(effect, Entropy, journal.entropy) : effect
  const random = new SeededRandom(journal?.seed ?? options.seed ?? globalThis.crypto.randomUUID())
  const agent = yield* noting(spawn(learner, { problem, rounds, random }))
  const isPrivate = costOf(learner) !== undefined
  const learned = new Learned<State>()
  const slice = new TimeSlice()
  let next = agent.policy()
  let users = 0
  let shown: Shown<State>

  const update = Effect.fnUntracedEager(function* (
    arrived: () => ReadonlyArray<Episode<State>>
  ): Effect.fn.Return<void, ReleaseError, R> {
    const episodes = arrived()
    const played = next
    for (const episode of episodes) {
      // A silent user keeps their place before a private learner, or their silence would move all later users.
      const pending = isPrivate || episode.actions.length > 0 ? agent.observe(episode) : undefined
      const effect = unfinished(pending)
      if (effect) yield* effect
      if (++users < rounds) next = agent.policy()
      if (slice.isOverAt(users)) yield* Effect.yieldNow
    }
    if (journal) {
      const firstActions = episodes.flatMap(({ states }) => (states.length > 0 ? next.act(states[0], 0) : []))
      yield* journal.commit(episodes, firstActions.join())
    }
    learned.add(played, episodes.length)
    shown = { next, counters: { ...agent.counters?.() } }
  })
  const finish = (rest: Update<R>): Update<R> => noting(catchInvalid(rest))

  const opening = journal?.pending() ?? []
  for (let episodes: typeof opening | undefined = opening; episodes; episodes = journal?.pending()) {
    const saved = episodes
    yield* finish(update(() => saved))
  }

  const takeTurn = inTurn(finish)
  return {
    shown: () => shown,
    learned: () => learned.policy ?? shown.next,
    resumed: users,
    hold: journal
      ? (state) => {
          const copy = journal.savable(state)
          return () => copy
        }
      : held,
    learn: (episodes) => takeTurn(() => update(episodes))
  }
})
