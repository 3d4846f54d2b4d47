/** One real user's round, from the first action to the episode that a learner is shown. */
import * as Equal from "effect/Equal"
import { snapshot } from "../../kernel/Journal.ts"
import { invalid } from "../../numeric/InvalidParameter.ts"
import type { Policy } from "../Policy.ts"
import type { Episode, Problem } from "../Problem.ts"
import { isKnown, requireNumber } from "./Answers.ts"
import { clip, type Range } from "./Range.ts"

/** How a user's round went. */
export interface Feedback<State> {
  /** One for each step taken. They are clipped to the declared range. One that is missing or not a number is refused, or counts as 0 before a private learner. */
  readonly rewards: ArrayLike<number>
  /** The state after the last step, if known. */
  readonly last?: State
}

/** One user of a batch. */
export interface Visit<in State> {
  /** This user's action at their next step. */
  readonly act: (state: State) => number
  /** Ends this user's round, at any time before their batch is closed. */
  readonly report: (feedback: Feedback<State>) => void
}

/** Holds a state as it is now, and gives it later. */
export type Holder = <State>(state: State) => () => State

/** The state itself, which features may know by its identity, unless the caller has changed it since. */
export const held: Holder = (state) => {
  if (typeof state !== "object") return () => state
  try {
    const copy = snapshot(state)
    return () => (Equal.equals(snapshot(state), copy) ? state : copy)
  } catch {
    return () => state
  }
}

/** The episode of a user who teaches nothing. */
export const silent = (): Episode<never> => ({ states: [], actions: [], rewards: [], total: 0 })

/** What all the visits of a run share. */
export interface Terms {
  readonly problem: Problem & { readonly states?: number }
  /** What rewards are clipped to. */
  readonly range: Range
  readonly hold: Holder
  /** A user's data may then raise no error. */
  readonly isPrivate: boolean
}

export class OpenVisit<State> {
  readonly #terms: Terms
  readonly #policy: Policy<State>
  readonly #states: Array<() => State> = []
  readonly #actions: Array<number> = []
  #rewards: ReadonlyArray<number> | undefined

  constructor(terms: Terms, policy: Policy<State>) {
    this.#terms = terms
    this.#policy = policy
  }

  /** How many steps have been taken. */
  get step(): number {
    return this.#actions.length
  }

  act(state: State): number {
    const { problem, hold, isPrivate } = this.#terms
    if (this.#rewards || this.step === problem.steps) {
      throw invalid("act", "called once for each step, before the user's report", "called again")
    }
    const { states } = problem
    const fits = isKnown(state, states)
    if (!fits && !isPrivate) throw invalid("the state", `a whole number from 0 to ${Number(states) - 1}`, state)
    // oxlint-disable-next-line consistent-type-assertions -- only finite states, which are numbers, can be unknown
    const known = fits ? state : (0 as State)
    const action = this.#policy.act(known, this.step)
    this.#states.push(hold(known))
    this.#actions.push(action)
    return action
  }

  report(feedback: Feedback<State>): void {
    if (this.#rewards || this.step === 0) throw invalid("report", "called once, after act")
    const given = feedback?.rewards
    if (typeof given !== "object" || typeof given?.length !== "number") {
      throw invalid("the feedback", "{ rewards }, with a list that has a reward for each step")
    }
    const { problem, range, hold, isPrivate } = this.#terms
    this.#rewards = this.#actions.map((_, step) => {
      const reward = given[step]
      // The name is worded only for a reward that will be refused.
      if (!isPrivate && typeof reward !== "number") requireNumber(`the reward of step ${step}`, reward)
      return clip(reward, range)
    })
    const last = feedback.last ?? undefined
    if (this.step === problem.steps && last !== undefined && isKnown(last, problem.states)) {
      this.#states.push(hold(last))
    }
  }

  /** It has no steps if the user has not reported. */
  episode(): Episode<State> {
    const rewards = this.#rewards
    if (!rewards) return silent()
    const total = rewards.reduce((sum, reward) => sum + reward)
    return { states: this.#states.map((state) => state()), actions: this.#actions, rewards, total }
  }
}
