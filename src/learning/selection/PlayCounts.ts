import * as Policy from "../Policy.ts"
import type { Tabular } from "../Problem.ts"

/** How often a policy was played, and what it earned. */
export interface Tally {
  readonly policy: Policy.Policy
  plays: number
  reward: number
  /** The same for the latest period in which it was played. */
  recent: { readonly period: number; plays: number; reward: number }
}

/** A learner that goes through more policies than this has settled on none of them, so their tallies are dropped. */
const MAX_POLICIES = 4096

/** Counts how often each policy is played, taking those with the same table as one. */
export class PlayCounts {
  /** In this period. */
  mostPlayed: Tally | undefined
  #period = 0
  readonly #problem: Tabular
  #byTable = new Map<string, Tally>()
  #byObject = new WeakMap<Policy.Policy, Tally>()

  constructor(problem: Tabular) {
    this.#problem = problem
  }

  /** Counts one play. The caller adds its reward. */
  add(policy: Policy.Policy): Tally {
    const { mostPlayed } = this
    const tally = mostPlayed?.policy === policy ? mostPlayed : (this.#byObject.get(policy) ?? this.#find(policy))
    if (tally.recent.period < this.#period) tally.recent = { period: this.#period, plays: 0, reward: 0 }
    tally.plays++
    if (++tally.recent.plays > (mostPlayed?.recent.plays ?? 0)) this.mostPlayed = tally
    return tally
  }

  beginPeriod(): void {
    this.#period++
    this.mostPlayed = undefined
  }

  #find(policy: Policy.Policy): Tally {
    if (this.#byTable.size >= MAX_POLICIES) {
      this.#byTable = new Map([...this.#byTable].filter(([, tally]) => tally === this.mostPlayed))
      this.#byObject = new WeakMap()
    }
    const { key } = Policy.tabulate(policy, this.#problem)
    const tally = this.#byTable.get(key) ?? { policy, plays: 0, reward: 0, recent: { period: -1, plays: 0, reward: 0 } }
    this.#byTable.set(key, tally)
    this.#byObject.set(policy, tally)
    return tally
  }
}
