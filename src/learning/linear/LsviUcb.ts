/** Least-squares value iteration with an upper confidence bonus, without privacy. */
import { nonNegative, numberWhere } from "../../io/Decode.ts"
import { addScaled, Cholesky } from "../../maths/Matrix.ts"
import type { Policy } from "../Policy.ts"
import { bounded, type Linear, showsOutcome } from "../Problem.ts"
import type { Agent, Learner, Setting } from "../protocol/Agent.ts"
import { tabulatedIfFinite } from "../protocol/Greedy.ts"
import { optional, presetOf, presets, refuseUnder, type TypeOf } from "../protocol/Options.ts"
import { clip, middle, width } from "../protocol/Range.ts"
import { affineFeatureMap, type Feature, type FeatureMap, featureMap, ridgeFor } from "./FeatureMap.ts"
import { PastBonuses } from "./PastBonuses.ts"
import { type Assumptions, theoryBonus, theoryRegret } from "./Theory.ts"
import { type Stage, ValueIteration } from "./ValueIteration.ts"

export const LsviOptions = optional({
  ...presets,
  /** Under `practical`, a factor on the bonus: 1 unless given. */
  bonus: nonNegative
})

/** The settings of LSVI-UCB. */
export type LsviOptions = TypeOf<typeof LsviOptions>

export const aboveOne = numberWhere("above 1", (growth) => growth > 1)
export const RarelySwitchingOptions = optional({ ...LsviOptions.optional, growth: aboveOne })

/** What a ridge regression needs of past transitions. It has one entry for each distinct next state. */
class Regression {
  /** The factor of ridge × I + Σφφᵀ. */
  readonly gram: Cholesky
  readonly past: PastBonuses | undefined
  samples = 0
  readonly #features: Float64Array
  readonly #rewards: Float64Array
  readonly #arrivals = new Map<unknown, Float64Array>()

  constructor({ dimension, states, actions }: FeatureMap, ridge: number) {
    this.past = states === undefined ? undefined : new PastBonuses(states, actions)
    this.gram = new Cholesky(dimension, ridge)
    this.#features = new Float64Array(dimension)
    this.#rewards = new Float64Array(dimension)
  }

  add(feature: Feature, reward: number, next: unknown): void {
    this.samples++
    this.gram.update(feature)
    addScaled(this.#features, feature, 1)
    addScaled(this.#rewards, feature, reward)
    if (next === undefined) return
    const sum = this.#arrivals.get(next)
    if (sum) addScaled(sum, feature, 1)
    else this.#arrivals.set(next, Float64Array.from(feature))
  }

  /** The ridge regression of reward + the next state's value − offset on the features. */
  fit(later: Stage, offset: number): Float64Array {
    const targets = this.#rewards.slice()
    addScaled(targets, this.#features, -offset)
    this.#arrivals.forEach((sum, next) => addScaled(targets, sum, later.value(next)))
    return this.gram.solve(targets, targets)
  }
}

interface Lsvi {
  /** A multiple of √(φᵀΛ⁻¹φ) to add, after so many episodes. */
  readonly bonus?: (episodes: number) => number
  /**
   * Measures the targets from the middle of their range, and adds this many times a bonus for their sampling error.
   * Without it they are measured from 0, as in the papers.
   */
  readonly optimism?: number | undefined
  /** Refit when some step's determinant has grown by this factor. Without it, after every episode. */
  readonly growth?: number | undefined
  /** Share the data among all steps, which suits a model that is the same at each. */
  readonly pooled?: boolean | undefined
}

/** The agent behind every form of LSVI-UCB that sees the users' true data. */
export const lsviAgent = (problem: Linear, { bonus, optimism, growth, pooled }: Lsvi): Agent<unknown> => {
  const { steps, noise = 0 } = problem
  const observable = bounded(problem).rewards
  const features = optimism === undefined ? featureMap(problem) : affineFeatureMap(problem)
  // Pooled, the last step has a regression of its own, since it can also use rewards whose next state was not seen.
  const regressions = Array.from(
    { length: pooled ? Math.min(2, steps) : steps },
    () => new Regression(features, optimism === undefined ? 1 : ridgeFor(features))
  )
  const last = regressions.length - 1
  // An early end widens the range of the values, and with it the bonus, so it is allowed for once one has been seen.
  let planned = { ...problem, endsEarly: optimism === undefined && problem.endsEarly === true }
  let thresholds: ReadonlyArray<number> = []
  let episodes = 0
  let refits = 0

  const plan = (previous?: Policy<unknown>): Policy<unknown> => {
    const pass = new ValueIteration(features, planned)
    while (!pass.isDone) {
      const { step, later, targets } = pass
      const regression = regressions[step === steps - 1 ? last : pooled ? 0 : step]
      const offset = optimism === undefined ? 0 : middle(targets)
      const deviation = (optimism ?? 0) * Math.max(width(targets) / 2, noise + width(later.range) / 2)
      const { gram, samples, past } = regression
      const weights = regression.fit(later, offset)
      pass.fit({ gram, weights, offset, bonus: bonus?.(episodes) ?? 0, sampling: { deviation, samples }, past })
    }
    if (growth) thresholds = regressions.map(({ gram }) => gram.logDeterminant() + Math.log(growth))
    const { stages } = pass
    return tabulatedIfFinite({ act: (state, step) => stages[step].act(state) }, problem, previous)
  }
  const hasGrown = ({ gram }: Regression, index: number): boolean => gram.logDeterminant() > thresholds[index]

  let policy = plan()
  return {
    policy: () => policy,
    observe: (episode) => {
      const taken = episode.actions.length
      if (taken < steps && !planned.endsEarly) planned = { ...problem, endsEarly: true }
      for (let step = 0; step < taken; step++) {
        const feature = features.at(episode.states[step], episode.actions[step])
        const reward = clip(episode.rewards[step], observable)
        if (pooled || step === steps - 1) regressions[last].add(feature, reward, undefined)
        if (pooled ? last === 0 || !showsOutcome(problem, episode, step) : step === steps - 1) continue
        regressions[pooled ? 0 : step].add(feature, reward, features.snapshot(episode.states[step + 1]))
      }
      episodes++
      if (growth && !regressions.some(hasGrown)) return
      policy = plan(policy)
      refits++
    },
    counters: () => ({ refits })
  }
}

const lsvi = (name: string, tuning: LsviOptions, growth?: number): Learner<Linear, unknown> => {
  const { isTheory, failure } = presetOf(tuning)
  if (isTheory) refuseUnder("theory", tuning, ["bonus"])
  const noiseless = { failure, shift: 1, gramNoise: 0, targetNoise: 0 }
  const assumptions = ({ problem, rounds }: Setting<Linear>): Assumptions => ({
    ...noiseless,
    problem: bounded(problem),
    rounds
  })
  return {
    name,
    isOffPolicy: true,
    start: (setup) => {
      if (!isTheory) return lsviAgent(setup.problem, { growth, optimism: tuning.bonus ?? 1 })
      const proved = theoryBonus(assumptions(setup))
      return lsviAgent(setup.problem, { growth, bonus: () => proved })
    },
    ...(isTheory && { regretBound: (setting) => theoryRegret(assumptions(setting), growth ?? 1) })
  }
}

/**
 * LSVI-UCB (Jin, Yang, Wang and Jordan). With one step it is LinUCB.
 *
 * The default preset, "practical", measures rewards from the middle of their range, so their origin and unit do not
 * matter. Its bonus keeps growing for a neglected action, so none is given up for good. The argument for the bound of
 * "theory" is in `Theory.ts`.
 */
export const lsviUcb = (given: LsviOptions = {}): Learner<Linear, unknown> => lsvi("LSVI-UCB", LsviOptions.read(given))

/**
 * LSVI-UCB that refits only when a Gram determinant has grown by `growth`, 2 unless given (Wang, Zhou and Gu).
 * It switches at most dH × ln(1 + K/d) / ln(growth) times in K episodes. On states that are not finite, `practical`
 * has a ridge of 10⁻⁶, and K counts a million times in that logarithm.
 */
export const rarelySwitchingLsviUcb = (given: TypeOf<typeof RarelySwitchingOptions> = {}): Learner<Linear, unknown> =>
  lsvi("rarely switching LSVI-UCB", RarelySwitchingOptions.read(given), given.growth ?? 2)
