/** Runs a learner on real users, from the caller's own loop. */
import * as Effect from "effect/Effect"
import { catchInvalid, checked } from "../../effects/Invalid.ts"
import type { ReleaseError } from "../../kernel/Errors.ts"
import { costOf, pastHorizon } from "../../kernel/Guarantee.ts"
import { invalid, requireInteger } from "../../numeric/InvalidParameter.ts"
import { equals, type Policy } from "../Policy.ts"
import { type Problem, requireProblem } from "../Problem.ts"
import type { Learner } from "./Agent.ts"
import { rewardRange } from "./Answers.ts"
import { type ServeOptions, start } from "./Updates.ts"
import { type Feedback, OpenVisit, silent, type Visit } from "./Visit.ts"

/** Users who overlap, and are all shown the policy of the moment when their batch was opened. */
export interface Batch<in State, out R> {
  /** Takes in a user. Throws `ReleaseRefused` once the declared rounds are used. */
  readonly admit: () => Visit<State>
  /**
   * Learns from the users, in the order of their admission. One who has not reported teaches nothing. Close by the clock
   * or by a count of admissions: a time that depends on what users did would show it to the others.
   */
  readonly close: Effect.Effect<void, ReleaseError, R>
}

/** Serves one user at a time, with `act` at each step in order and then `observe`, or many at once in a `batch`. */
export interface Service<in State, out R> {
  /**
   * The current user's action. Throws `ReleaseRefused` once the declared rounds are used, and `InvalidParameter` for a
   * step out of turn, which would mix two users in one episode.
   */
  readonly act: (state: State, step?: number) => number
  /**
   * Ends the current user's round. One who left early earns nothing for the steps that were left. If this is interrupted,
   * the learner's update still goes on, and the next `observe` waits for it. A user who meanwhile meets
   * a policy that the update replaces teaches only a learner that `isOffPolicy`. Otherwise the counter `skipped` counts them.
   */
  readonly observe: (feedback: Feedback<State>) => Effect.Effect<void, ReleaseError, R>
  /** Opens a batch, beside any others. Throws `InvalidParameter` unless the learner `isOffPolicy`. */
  readonly batch: () => Batch<State, R>
  /** The policy that the run has settled on. It never changes, and using it costs no rounds and no privacy. */
  readonly policy: () => Policy<State>
  /** How many users have been observed, or were in a batch that is closed. */
  readonly users: () => number
  readonly counters: () => Readonly<Record<string, number>>
}

/** Starts a learner for real users, whom your own loop brings, or resumes it from its `file`. */
export const serve = Effect.fnUntraced(function* <P, State, R>(
  learner: Learner<P, State, R>,
  options: ServeOptions<NoInfer<P> & Problem & { readonly states?: number }>
): Effect.fn.Return<Service<State, R>, ReleaseError, R> {
  const declared = requireProblem(options?.problem)
  const { steps, endsEarly = true } = declared
  const problem = steps > 1 ? { ...declared, endsEarly } : declared
  const rounds = requireInteger("rounds", options.rounds)
  if (typeof learner?.start !== "function") throw invalid("learner", "an object with a start function", typeof learner)
  const { shown, learned, resumed, hold, learn } = yield* start(learner, { ...options, problem })
  const terms = { problem, range: rewardRange(problem), hold, isPrivate: costOf(learner) !== undefined }
  let admitted = resumed
  let users = resumed
  let skipped = 0
  let current: OpenVisit<State> | undefined
  let played = shown().next

  const visitUnder = (policy: Policy<State>): OpenVisit<State> => {
    if (admitted === rounds) throw pastHorizon(rounds)
    return new OpenVisit(terms, policy)
  }

  const batch = (): Batch<State, R> => {
    if (!learner.isOffPolicy) {
      const expected =
        "off-policy to serve a batch, as ucb, lsviUcb, privateLsviUcb, privateLinUcb and privateUcbvi are"
      throw invalid("learner", expected, learner.name)
    }
    const policy = shown().next
    let visits: Array<OpenVisit<State>> | undefined = []
    const open = (): Array<OpenVisit<State>> => {
      if (visits === undefined) throw invalid("the batch", "open", "closed")
      return visits
    }
    return {
      admit: () => {
        const visit = visitUnder(policy)
        open().push(visit)
        admitted++
        return { act: (state) => open() && visit.act(state), report: (feedback) => open() && visit.report(feedback) }
      },
      close: checked(() => {
        const ended = open()
        visits = undefined
        users += ended.length
        return learn(() => ended.map((visit) => visit.episode()))
      })
    }
  }

  return {
    act: (state, step = 0) => {
      const visit = current ?? visitUnder(shown().next)
      const due = visit.step
      if (due === steps) throw invalid("act", "called after observe has ended the last user's round", "called before")
      if (step !== due) throw invalid("step", `${due}, as users outside a batch are served one at a time`, step)
      const action = visit.act(state)
      if (current === undefined) {
        admitted++
        played = shown().next
      }
      current = visit
      return action
    },
    observe: (feedback) =>
      checked(() => {
        const visit = current
        if (visit === undefined) {
          return Effect.fail(
            admitted === rounds ? pastHorizon(rounds) : invalid("observe", "called after act", "called before")
          )
        }
        visit.report(feedback)
        current = undefined
        const policy = played
        users++
        // After an interruption, a user may have met the policy from before the last update.
        return learn(() => {
          if (learner.isOffPolicy || equals(policy, shown().next)) return [visit.episode()]
          skipped++
          return [silent()]
        })
      }),
    batch,
    policy: learned,
    users: () => users,
    counters: () => ({ ...shown().counters, ...(skipped > 0 && { skipped }) })
  }
}, catchInvalid)
