/** Policies. A learner commits to one before each round, and regret and switches are counted on them. */
import type { Policy } from "../kernel/Guarantee.ts"
import { isIndex } from "../maths/Position.ts"
import { invalid, requireInteger } from "../numeric/InvalidParameter.ts"

export { arm } from "../kernel/Guarantee.ts"
export type { Policy, Table }

/** A policy on finitely many states, compared by its entries. */
class Table implements Policy {
  /** The action at `step * states + state`. */
  readonly actions: Int32Array
  readonly states: number
  #key: string | undefined

  constructor(actions: Int32Array, states: number) {
    this.actions = actions
    this.states = states
  }

  act(state: number, step: number): number {
    const action = this.actions[step * this.states + state]
    if (action === undefined || !isIndex(state, this.states)) {
      throw invalid("the state and step", `below ${this.states} and ${this.actions.length / this.states}`)
    }
    return action
  }

  /** Equal for equal tables: a key for a `Map`. */
  get key(): string {
    this.#key ??= this.actions.join()
    return this.#key
  }
}

const sameEntries = (a: ArrayLike<number>, b: ArrayLike<number>): boolean => {
  for (let index = 0; index < a.length; index++) if (a[index] !== b[index]) return false
  return a.length === b.length
}

const copyOf = (actions: ArrayLike<number>, states: number): Table => {
  if (!(actions?.length > 0 && actions.length % requireInteger("states", states) === 0)) {
    throw invalid("actions", "a list with an action for each step and state, such as [...table.actions]")
  }
  const copy = new Int32Array(actions)
  for (let cell = 0; cell < copy.length; cell++) {
    if (copy[cell] !== actions[cell] || copy[cell] < 0)
      throw invalid("each action", "a whole number from 0", actions[cell])
  }
  return new Table(copy, states)
}

/** Whether a policy is a table, whose `actions` can be read. */
export const isTable = (policy: unknown): policy is Table => policy instanceof Table

/** A copy of `actions`, indexed by `step * states + state`, or `previous` itself if it has the same entries. */
export const table = (actions: ArrayLike<number>, states: number, previous?: Policy): Table =>
  previous instanceof Table && sameEntries(previous.actions, actions) ? previous : copyOf(actions, states)

/** Any policy on finitely many states, as a table. */
export const tabulate = (policy: Policy, { states, steps }: { states: number; steps: number }): Table =>
  policy instanceof Table
    ? policy
    : new Table(
        new Int32Array(states * steps).map((_, cell) => policy.act(cell % states, Math.floor(cell / states))),
        states
      )

/** The same object, or tables with the same entries. */
export const equals = (a: Policy<never>, b: Policy<never>): boolean =>
  a === b || (a instanceof Table && b instanceof Table && sameEntries(a.actions, b.actions))
