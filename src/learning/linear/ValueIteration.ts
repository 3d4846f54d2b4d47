/** Optimistic value iteration on fitted weights: the backward pass of every linear learner that plans. */
import { type Cholesky, dot } from "../../maths/Matrix.ts"
import { isIndex } from "../../maths/Position.ts"
import { type Problem, withEarlyEnds } from "../Problem.ts"
import { clip, type Range, times, withZero } from "../protocol/Range.ts"
import type { FeatureMap } from "./FeatureMap.ts"
import type { PastBonuses } from "./PastBonuses.ts"

/** U(φ) = offset + φ·weights + bonus × √(φᵀΛ⁻¹φ) + noiseBonus × |Λ⁻¹φ|. */
export interface Estimate {
  /** The factor of Λ. It may be changed once the stage is built. */
  readonly gram: Cholesky
  readonly weights: Float64Array
  readonly offset?: number
  readonly bonus: number
  readonly noiseBonus?: number
  /**
   * Adds deviation × √(x(1 + ln(1 + x × samples/d))) for x = φᵀΛ⁻¹φ: as in MOSS (Audibert and Bubeck), the logarithm
   * grows only in a direction that has had less than its share of the samples, so that none is given up for good.
   */
  readonly sampling?: { readonly deviation: number; readonly samples: number } | undefined
  /** What earlier stages on this `gram` found. It needs finite states, a Λ that only grows, and no `noiseBonus`. */
  readonly past?: PastBonuses | undefined
}

/** What one step does in each state, and what it expects from there on. */
export interface Stage {
  /** Greedy on the unclipped U: clipped values tie at the cap, and ties explore nothing. */
  readonly act: (state: unknown) => number
  /** 0 for undefined, which stands for a round that is over. */
  readonly value: (state: unknown) => number
  /** Holds `value` at every state, visited or not. */
  readonly range: Range
}

/** What follows the last step. */
const terminal: Stage = { act: () => 0, value: () => 0, range: { min: 0, max: 0 } }

const stage = (features: FeatureMap, estimate: Estimate, range: Range, endsEarly = false): Stage => {
  const { actions, states } = features
  const { weights, offset = 0, bonus, noiseBonus = 0, sampling, past } = estimate
  const deviation = sampling?.deviation ?? 0
  const share = (sampling?.samples ?? 0) / features.dimension
  const gram = states === undefined ? estimate.gram.clone() : estimate.gram
  const solved = noiseBonus === 0 ? undefined : new Float64Array(features.dimension)
  const found = { action: 0, value: 0 }
  const search = (state: unknown, at = 0): typeof found => {
    const first = past ? past.leaders[at] : 0
    let highest = -Infinity
    // The likely leader goes first, and action 0 takes its turn.
    for (let turn = 0; turn < actions; turn++) {
      const action = turn === 0 ? first : turn === first ? 0 : turn
      const feature = features.at(state, action)
      const pair = at * actions + action
      let score = dot(feature, weights)
      if (past && turn > 0 && score + past.ceiling(pair, bonus, deviation, share) < highest) continue
      const variance = gram.inverseForm(feature)
      const logTerm = 1 + Math.log(1 + variance * share)
      past?.note(pair, variance, logTerm, share)
      score += bonus * Math.sqrt(variance)
      score += deviation * Math.sqrt(variance * logTerm)
      if (solved) score += noiseBonus * Math.sqrt(dot(gram.solve(feature, solved), solved))
      if (score > highest || (score === highest && action < found.action)) {
        highest = score
        found.action = action
      }
    }
    if (past) past.leaders[at] = found.action
    found.value = clip(offset + highest, range)
    return found
  }
  if (states === undefined) {
    const value = (state: unknown): number => (state === undefined ? 0 : search(state).value)
    return { act: (state) => search(state).action, value, range }
  }
  const best: Array<number> = []
  const values: Array<number> = []
  const reached = { min: Infinity, max: -Infinity }
  for (let state = 0; state < states; state++) {
    const { action, value } = search(state, state)
    best.push(action)
    values.push(value)
    reached.min = Math.min(reached.min, value)
    reached.max = Math.max(reached.max, value)
  }
  return {
    act: (state) => (isIndex(state, states) ? best[state] : 0),
    value: (state) => (isIndex(state, states) ? values[state] : 0),
    range: endsEarly ? withZero(reached) : reached
  }
}

/** One backward pass. Call `fit` with an estimate for `step`, given the `later` stage, until it `isDone`. */
export class ValueIteration {
  /** By step. Those from the last down to `step` + 1 are there. */
  readonly stages: Array<Stage>
  step: number
  later = terminal
  readonly #features: FeatureMap
  readonly #problem: Problem

  constructor(features: FeatureMap, problem: Problem) {
    const { steps } = problem
    this.stages = new Array<Stage>(steps)
    this.step = steps - 1
    this.#features = features
    this.#problem = withEarlyEnds(problem)
  }

  get isDone(): boolean {
    return this.step < 0
  }

  /** What a state can be worth from `step` on. */
  get range(): Range {
    return times(this.#problem.rewards, this.stages.length - this.step)
  }

  /** What a reward at `step` and the value of the next state can add up to. */
  get targets(): Range {
    const { min, max } = this.#problem.rewards
    return { min: min + this.later.range.min, max: max + this.later.range.max }
  }

  /** Sets this step's stage, gives it, and moves to the step before. */
  fit(estimate: Estimate): Stage {
    this.later = stage(this.#features, estimate, this.range, this.#problem.endsEarly)
    this.stages[this.step--] = this.later
    return this.later
  }
}
