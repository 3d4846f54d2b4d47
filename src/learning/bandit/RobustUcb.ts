/**
 * Multi-armed bandits told a bound θ on the summed corruption. After n plays an arm's reward sum is within
 * √(Λn/2) + θ of its clean expectation, for all arms and n at once, if Λ = ln(2KT/δ) (Azuma and Hoeffding).
 */
import * as Policy from "../Policy.ts"
import type { Bandit } from "../Problem.ts"
import {
  type Base,
  type BaseSetting,
  type BaseSetup,
  type GapBase,
  noiseOf,
  type RegretBound
} from "../protocol/Base.ts"
import { withoutOptions } from "../protocol/Options.ts"

/** A bandit learner that can run on any set of arms, and so on all but one. */
export const overArms = <P extends Bandit>(
  claims: Pick<Base<P>, "name" | "bound" | "isProved">,
  start: (setup: BaseSetup<P>, arms: ReadonlyArray<number>) => ReturnType<Base<P>["start"]>
): GapBase<P, "afterAction"> => {
  const except = (banned?: number): Omit<GapBase<P, "afterAction">, "without"> => ({
    ...claims,
    withstands: "afterAction",
    measure: "sum",
    start: (setup) =>
      start(
        setup,
        Array.from({ length: setup.problem.actions }, (_, arm) => arm).filter((arm) => arm !== banned)
      )
  })
  return { ...except(), without: (policy) => except(policy.act(0, 0)) }
}

const unionLog = ({ preset, logTerm, problem }: BaseSetting<Bandit>): number =>
  preset === "theory" ? logTerm + Math.log(2 * problem.actions) : logTerm

/** The sampling error of a sum of n rewards is this times √n, in units. */
export const deviationOf = (setting: BaseSetting<Bandit>): number => noiseOf(setting) * Math.sqrt(2 * unionLog(setting))

/**
 * For a learner that stops playing an arm once nΔ > `widths` × √(2Λn) + 2θ. Summing over arms gives the regret;
 * the rest covers the gap-dependent form, and the luck and corruption of the rewards that are actually drawn.
 */
export const armBound =
  (widths: number) =>
  (setting: BaseSetting<Bandit>): RegretBound => {
    const { actions } = setting.problem
    const log = unionLog(setting)
    return setting.preset === "theory"
      ? { beta1: 2 * log * (widths * Math.sqrt(actions) + 1) ** 2, beta2: 4 * actions + 2, beta3: actions }
      : { beta1: widths ** 2 * actions * log, beta2: widths * actions, beta3: actions }
  }

/** Plays the arm with the highest mean + √(Λ/2n) + θ/n (Lykouris, Mirrokni and Paes Leme's widened interval). */
export const ucb = withoutOptions(
  (): GapBase<Bandit, "afterAction"> =>
    overArms({ name: "robust UCB", bound: armBound(1), isProved: true }, (setup, arms) => {
      const deviation = deviationOf(setup) * setup.unit
      const counts = new Float64Array(arms.length)
      const sums = new Float64Array(arms.length).fill(setup.theta * setup.unit)
      const indices = new Float64Array(arms.length).fill(Infinity)
      // Only the leader's index moves, so the others are scanned only when it falls below the best of them.
      const runnerUp = Float64Array.of(Infinity)
      let leader = 0
      let policy = Policy.arm(arms[0])
      return {
        policy: () => policy,
        observe: (episode) => {
          const count = ++counts[leader]
          sums[leader] += episode.total
          indices[leader] = (sums[leader] + deviation * Math.sqrt(count)) / count
          if (indices[leader] >= runnerUp[0]) return
          let second = -Infinity
          leader = 0
          for (let slot = 1; slot < indices.length; slot++) {
            if (indices[slot] > indices[leader]) {
              second = indices[leader]
              leader = slot
            } else if (indices[slot] > second) second = indices[slot]
          }
          runnerUp[0] = second
          policy = Policy.arm(arms[leader])
        }
      }
    })
)

/**
 * Plays the active arms in turn, and after n sweeps drops any whose sum trails the best by more than √(2Λn) + θ. Under
 * "practical" an arm comes back if the others sink to it, as they do after an attack that lifted them.
 */
export const elimination = withoutOptions(
  (): GapBase<Bandit, "afterAction"> =>
    overArms({ name: "robust elimination", bound: armBound(2), isProved: true }, (setup, arms) => {
      const deviation = deviationOf(setup)
      const counts = new Float64Array(setup.problem.actions)
      const sums = new Float64Array(counts.length)
      const uppers = new Float64Array(counts.length)
      const lowers = new Float64Array(counts.length)
      const dropped = { highest: -Infinity }
      let active = arms
      let turn = 0
      const keepAbove = (floor: number): void => {
        const candidates = setup.preset === "theory" ? active : arms
        active = candidates.filter((arm) => !(uppers[arm] < floor))
        dropped.highest = -Infinity
        for (const arm of candidates) if (uppers[arm] < floor) dropped.highest = Math.max(dropped.highest, uppers[arm])
      }
      return {
        policy: () => Policy.arm(active[turn]),
        observe: (episode) => {
          const played = active[turn++]
          const count = ++counts[played]
          const width = deviation * Math.sqrt(count) + setup.theta / 2
          sums[played] += episode.total / setup.unit
          uppers[played] = (sums[played] + width) / count
          lowers[played] = (sums[played] - width) / count
          if (turn < active.length) return
          turn = 0
          let lowest = Infinity
          let floor = -Infinity
          for (const arm of active) {
            lowest = Math.min(lowest, uppers[arm])
            floor = Math.max(floor, lowers[arm])
          }
          if (lowest < floor || dropped.highest >= floor) keepAbove(floor)
        }
      }
    })
)
