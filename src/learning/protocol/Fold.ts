/** A learner as pure functions of an immutable memory. The coins and the one mutable cell are here. */
import * as Effect from "effect/Effect"
import type { ReleaseError } from "../../kernel/Errors.ts"
import { invalid } from "../../numeric/InvalidParameter.ts"
import type { Policy } from "../Policy.ts"
import type { Episode } from "../Problem.ts"
import type { Agent, Setup } from "./Agent.ts"
import { awaited, isPromised } from "./Answers.ts"
import type { Awaitable } from "./World.ts"

/** A policy, or several with their probabilities. */
export type Choice<State = number> = Policy<State> | ReadonlyArray<readonly [Policy<State>, number]>

/** What a learner remembers at first, what it plays from a memory, and how an episode changes that memory. */
export interface Fold<S, Memory, State = number, R = never> {
  readonly initial: (setup: S) => Memory
  readonly choose: (memory: Memory, setup: S) => Choice<State>
  /** The episode is a copy, which the memory may keep. */
  readonly update: (
    memory: Memory,
    episode: Episode<State>,
    setup: S
  ) => Awaitable<NoInfer<Memory>> | Effect.Effect<NoInfer<Memory>, ReleaseError, R>
  /** Named figures to report. */
  readonly counters?: (memory: Memory) => Readonly<Record<string, number>>
}

const requireChoice = <State>(choice: Choice<State>): Choice<State> => {
  if ("act" in choice) return choice
  const total = choice.reduce((sum, [, probability]) => sum + (probability >= 0 ? probability : Number.NaN), 0)
  if (Math.abs(total - 1) <= 1e-6) return choice
  throw invalid("the sum of a choice's probabilities, each 0 or more,", "1", total)
}

/** A fold as the `start` of a learner or of a base. */
export const fold =
  <S extends Pick<Setup<unknown>, "random">, Memory, State = number, R = never>({
    initial,
    choose,
    update,
    counters
  }: Fold<S, Memory, State, R>) =>
  (setup: S): Agent<State, R> => {
    let memory: Memory
    let choice: Choice<State>
    const remember = (next: Memory): void => {
      memory = next
      choice = requireChoice(choose(next, setup))
    }
    remember(initial(setup))
    return {
      policy: () =>
        "act" in choice ? choice : choice[setup.random.categorical(choice.map(([, weight]) => weight))][0],
      forecast: (visit) => ("act" in choice ? visit(choice, 1) : choice.forEach((entry) => visit(...entry))),
      observe: ({ states, actions, rewards, total }) => {
        const episode = { states: copied(states), actions: copied(actions), rewards: copied(rewards), total }
        const next = update(memory, episode, setup)
        if (isPending(next)) return Effect.map(next, remember)
        return isPromised(next) ? Effect.map(awaited(next), remember) : remember(next)
      },
      counters: () => counters?.(memory) ?? {}
    }
  }

const isPending = <A, R>(next: A | Effect.Effect<A, ReleaseError, R>): next is Effect.Effect<A, ReleaseError, R> =>
  Effect.isEffect(next)

/** Many times faster than `Array.from` on a short typed array. */
const copied = <A>(items: ArrayLike<A>): Array<A> => {
  const copy = new Array<A>(items.length)
  for (let index = 0; index < copy.length; index++) copy[index] = items[index]
  return copy
}
