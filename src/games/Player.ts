/** Players. A learner commits to a strategy before it sees the other's; a responder moves second. */
import { requirePositive } from "../numeric/InvalidParameter.ts"
import { addScaled, dot } from "../maths/Matrix.ts"
import { best, normalise, uniform } from "./Strategy.ts"

export { noSwapRegret } from "./SwapRegret.ts"

/** What a learner is told before play starts. */
export interface Setting {
  readonly actions: number
  readonly rounds: number
}

/** One player's side of one match. */
export interface Seat {
  /** The strategy for the coming round. `observe` updates it in place. */
  readonly strategy: Float64Array
  /** Learns what each action would have gained, on a scale from 0 to 1. */
  readonly observe: (gains: Float64Array) => void
}

/** A player that commits to a strategy each round, and then learns what each action would have gained. */
export interface Learner {
  readonly _tag: "Learner"
  readonly name: string
  readonly start: (setting: Setting) => Seat
  /** The most average regret after all the rounds, against any opponent, as a share of the range of payoffs. */
  readonly regretBound: (setting: Setting) => number
}

/** A player that sees the others' strategies before it moves. */
export interface Responder {
  readonly _tag: "Responder"
  readonly name: string
}

/** Anyone who can take a seat in a game. */
export type Player = Learner | Responder

/** Sees the other's strategy for this round and plays the first best action against it. Its regret is at most 0. */
export const bestResponse: Responder = { _tag: "Responder", name: "best response" }

/** Exponential weights on the gains so far, with the last one counted again if the player is optimistic. */
const exponentialWeights = (actions: number, rate: number, optimism: 0 | 1): Seat => {
  const [strategy, totals] = [uniform(actions), new Float64Array(actions)]
  return {
    strategy,
    observe: (gains) => {
      addScaled(totals, gains, 1)
      strategy.set(totals)
      addScaled(strategy, gains, optimism)
      const top = strategy[best(strategy)]
      for (let action = 0; action < actions; action++) strategy[action] = Math.exp(rate * (strategy[action] - top))
      normalise(strategy)
    }
  }
}

/**
 * Freund and Schapire's Hedge. Regret is at most ln K / ηT + η / 8 (Cesa-Bianchi and Lugosi, "Prediction, Learning,
 * and Games", Theorem 2.2), and the default rate makes that least.
 */
export const hedge = (options: { readonly rate?: number } = {}): Learner => {
  const given = options.rate === undefined ? undefined : requirePositive("rate", options.rate)
  const rateFor = ({ actions, rounds }: Setting): number =>
    given ?? Math.sqrt((8 * Math.log(Math.max(2, actions))) / rounds)
  return {
    _tag: "Learner",
    name: "Hedge",
    start: (setting) => exponentialWeights(setting.actions, rateFor(setting), 0),
    regretBound: (setting) => Math.log(setting.actions) / (rateFor(setting) * setting.rounds) + rateFor(setting) / 8
  }
}

/**
 * Hedge that expects the last gains to come again (Rakhlin and Sridharan). Two of them close the gap like 1 / T.
 * Against any opponent, regret is at most ln K / ηT + η / 2: Hedge's bound for errors of prediction, which span 2.
 */
export const optimisticHedge = (options: { readonly rate?: number } = {}): Learner => {
  const rate = requirePositive("rate", options.rate ?? 1)
  return {
    _tag: "Learner",
    name: "optimistic Hedge",
    start: ({ actions }) => exponentialWeights(actions, rate, 1),
    regretBound: ({ actions, rounds }) => Math.log(actions) / (rate * rounds) + rate / 2
  }
}

/** Exact, and with no branch to mispredict. */
const positivePart = (value: number): number => (value + Math.abs(value)) / 2

const matchingRegrets = (name: string, optimism: 0 | 1): Learner => ({
  _tag: "Learner",
  name,
  start: ({ actions }) => {
    const strategy = uniform(actions)
    const regrets = new Float64Array(actions)
    const weights = new Float64Array(actions)
    return {
      strategy,
      observe: (gains) => {
        const earned = dot(strategy, gains)
        let total = 0
        for (let action = 0; action < actions; action++) {
          const regret = gains[action] - earned
          regrets[action] = positivePart(regrets[action] + regret)
          weights[action] = positivePart(regrets[action] + optimism * regret)
          total += weights[action]
        }
        // With nothing to regret, the strategy stays as it is.
        if (total > 0) for (let action = 0; action < actions; action++) strategy[action] = weights[action] / total
      }
    }
  },
  // The squared length of the regrets grows each round by at most that of the error in predicting them.
  regretBound: ({ actions, rounds }) => (1 + optimism) * Math.sqrt(actions / rounds)
})

/** Tammelin's regret matching+: plays in proportion to regrets that never fall below 0. It has no rate to tune. */
export const regretMatchingPlus: Learner = matchingRegrets("regret matching+", 0)

/** Farina, Kroer and Sandholm's predictive regret matching+, which expects the last regrets to come again. */
export const predictiveRegretMatchingPlus: Learner = matchingRegrets("predictive regret matching+", 1)

/** Starts on the first action, then plays the best one against a past that fades by `memory` each round. */
const followingTheLeader = (name: string, memory: 0 | 1): Learner => ({
  _tag: "Learner",
  name,
  start: ({ actions }) => {
    const [strategy, totals] = [new Float64Array(actions), new Float64Array(actions)]
    strategy[0] = 1
    return {
      strategy,
      observe: (gains) => {
        for (let action = 0; action < actions; action++) totals[action] = memory * totals[action] + gains[action]
        strategy.fill(0)[best(totals)] = 1
      }
    }
  },
  regretBound: () => 1
})

/** Brown's fictitious play: answers the other's average. Two of them converge, slowly, but neither is no-regret. */
export const fictitiousPlay: Learner = followingTheLeader("fictitious play", 1)

/** Answers the other's previous strategy. It is not no-regret, and two of them can cycle for ever. */
export const laggedBestResponse: Learner = followingTheLeader("lagged best response", 0)
