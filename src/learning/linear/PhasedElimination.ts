/** Robust phased elimination for linear bandits (Wei, Dann and Zimmert, Algorithm 5, after Bogunovic and others). */
import { addScaled, type Cholesky, dot } from "../../maths/Matrix.ts"
import * as Policy from "../Policy.ts"
import type { LinearBandit } from "../Problem.ts"
import { type BaseSetting, type BaseSetup, type GapBase, noiseOf, type RegretBound } from "../protocol/Base.ts"
import { overArms } from "../bandit/RobustUcb.ts"
import { withoutOptions } from "../protocol/Options.ts"
import { argmax } from "../protocol/Greedy.ts"
import { featureMap } from "./FeatureMap.ts"
import { type Design, gramOf, largestVariance, optimalDesign } from "./OptimalDesign.ts"

/** m₀. */
const baseLength = ({ problem: { dimension } }: BaseSetting<LinearBandit>): number =>
  4 * dimension * (Math.max(0, Math.log(Math.log(dimension))) + 18)

const bound = (setting: BaseSetting<LinearBandit>): RegretBound => {
  const { preset, logTerm, rounds, problem } = setting
  const d = problem.dimension
  if (preset === "practical") return { beta1: 8 * d * logTerm, beta2: 4 * d, beta3: baseLength(setting) / 2 }
  // A phase is at most 6 times the nominal length of the last, and its arms lose at most twice the last one's margin.
  const beta2 = 48 * Math.sqrt(2 * d) * baseLength(setting) * Math.log2(2 * rounds)
  return { beta1: (166 * d) ** 2 * logTerm, beta2, beta3: 2 * baseLength(setting) }
}

/** The plays of some arms, and what they earned in units. `design` has those arms in a basis of their span. */
interface Samples {
  readonly design: Design
  readonly plays: Float64Array
  readonly sums: Float64Array
}

const fitted = ({ design, plays, sums }: Samples): { gram: Cholesky; estimates: ReadonlyArray<number> } => {
  const gram = gramOf(design, plays)
  const moment = new Float64Array(design.rank)
  design.vectors.forEach((vector, slot) => addScaled(moment, vector, sums[slot]))
  const weights = gram.solve(moment)
  return { gram, estimates: design.vectors.map((vector) => dot(vector, weights)) }
}

/** The arms that a phase may play, and its nominal length, given the rank of their span. */
interface Phase {
  readonly active: ReadonlyArray<number>
  readonly lengthAt: (rank: number) => number
}

/** Gives the next phase, from the samples of the arms that were `active` in one of nominal `length`. */
type Elimination = (active: ReadonlyArray<number>, samples: Samples, length: number) => Phase

/** The paper's rule: one phase's samples, one margin for the worst case of noise and corruption, and doubling. */
const byPhase =
  (setup: BaseSetup<LinearBandit>): Elimination =>
  (active, samples, length) => {
    const { logTerm, theta, problem } = setup
    const d = problem.dimension
    const margin = 4 * d * Math.sqrt(logTerm / length) + (4 * Math.sqrt(2 * d) * baseLength(setup) * theta) / length
    const { estimates } = fitted(samples)
    const floor = estimates[argmax(estimates)] - margin
    return { active: active.filter((_, slot) => !(estimates[slot] < floor)), lengthAt: () => 2 * length }
  }

/**
 * All the samples so far, and a margin for each arm. If it differs from the leader by x, noise moves the lead by about
 * σ√(Λ xᵀG⁻¹x), and a unit of corruption by at most the largest |xᵀG⁻¹a| of an arm a that was played.
 *
 * An arm comes back when the leader that an attack had lifted sinks. A phase adds half to what is known of the least
 * known arm, so one that comes back late costs no more than it would have early.
 */
const pooled = (setup: BaseSetup<LinearBandit>, design: Design): Elimination => {
  const { vectors } = design
  const all = { design, plays: new Float64Array(vectors.length), sums: new Float64Array(vectors.length) }
  const deviation = noiseOf(setup) * Math.sqrt(setup.logTerm)
  const difference = new Float64Array(design.rank)
  return (played, { plays, sums }) => {
    played.forEach((arm, slot) => {
      all.plays[arm] += plays[slot]
      all.sums[arm] += sums[slot]
    })
    const { gram, estimates } = fitted(all)
    const leader = argmax(estimates)
    const sampled = vectors.filter((_, arm) => all.plays[arm] > 0)
    const pulls = sampled.map((vector) => gram.solve(vector))
    // By Cauchy and Schwarz, corruption moves no lead by more than this many times √(xᵀG⁻¹x).
    const reach = setup.theta * Math.sqrt(largestVariance(gram, sampled))
    const active = [...vectors.keys()].filter((arm) => {
      difference.set(vectors[leader])
      addScaled(difference, vectors[arm], -1)
      const distance = Math.sqrt(gram.inverseForm(difference))
      const excess = estimates[leader] - estimates[arm] - deviation * distance
      if (excess > reach * distance) return false
      return !(excess > 0) || pulls.some((pull) => setup.theta * Math.abs(dot(difference, pull)) >= excess)
    })
    const variance = largestVariance(
      gram,
      active.map((arm) => vectors[arm])
    )
    return { active, lengthAt: (rank) => rank / (2 * variance) }
  }
}

/**
 * Samples a near-optimal design on the active arms, and drops those that trail.
 *
 * The design bounds the squared norm, as in Wei, Dann and Zimmert's proofs and not their pseudocode. Under "theory" each
 * phase is fitted alone. The "practical" preset keeps the earlier phases, gives each arm a margin of its own, and
 * takes back an arm that no longer trails.
 */
export const phasedElimination = withoutOptions(
  (): GapBase<LinearBandit, "afterAction"> =>
    overArms({ name: "robust phased elimination", bound }, (setup, arms) => {
      const { at } = featureMap(setup.problem)
      let active: ReadonlyArray<number> = []
      let length = 0
      const begin = (phase: Phase): Samples => {
        active = phase.active
        const design = optimalDesign(active.map((slot) => at(0, arms[slot])))
        length = phase.lengthAt(design.rank)
        const plays = design.weights.map(
          (weight) => weight && Math.ceil(length * Math.max(weight, 1 / baseLength(setup)))
        )
        if (design.rank === 0) plays[0] = Infinity
        return { design, plays, sums: new Float64Array(active.length) }
      }
      let samples = begin({ active: [...arms.keys()], lengthAt: () => baseLength(setup) / 2 })
      const phaseAfter = setup.preset === "theory" ? byPhase(setup) : pooled(setup, samples.design)
      let slot = -1
      let left = 0
      const advance = (): void => {
        while (left === 0) {
          if (++slot === active.length) {
            samples = begin(phaseAfter(active, samples, length))
            slot = 0
          }
          left = samples.plays[slot]
        }
      }
      advance()
      return {
        policy: () => Policy.arm(arms[active[slot]]),
        observe: (episode) => {
          samples.sums[slot] += episode.total / setup.unit
          if (--left === 0) advance()
        }
      }
    })
)
