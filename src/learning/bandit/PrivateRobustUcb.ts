import * as Cost from "../../budgets/Cost.ts"
import * as Query from "../../kernel/Query.ts"
import * as Curator from "../Curator.ts"
import type { Bandit, Episode, Problem } from "../Problem.ts"
import { type BaseSetting, type PrivateBase, rewardOf } from "../protocol/Base.ts"
import { argmax } from "../protocol/Greedy.ts"
import { PureOptions } from "../protocol/Options.ts"
import { armBound, deviationOf } from "./RobustUcb.ts"

/** The users' total reward, in units above the least possible. */
export const totalReward = (
  setting: BaseSetting<Problem>
): Query.Aggregate<Episode<unknown>, number, "L1", "replace"> =>
  Query.rows<Episode<unknown>>({ neighbours: "replace" }).pipe(
    Query.sum((episode) => rewardOf(setting, episode.total), { min: 0, max: 1 })
  )

/**
 * A bound on the sum of the noise in so many releases (Chan, Shi and Song, "Private and Continual Release of
 * Statistics", Section 2), or under `practical` half of it.
 */
const noiseAllowance = ({ preset, logTerm }: BaseSetting<Bandit>, epsilon: number, releases: number): number =>
  Math.sqrt(8 * logTerm * Math.max(releases, logTerm)) / (epsilon * (preset === "theory" ? 1 : 2))

/** A batch adds this share to an arm's plays. Longer ones add less noise, and overshoot more on a bad arm. */
const GROWTH = 0.25

/** Robust UCB on noisy sums. Each user falls in one batch of one arm, so every batch may spend all of ε. */
export const privateUcb = <const E extends number>(given: { readonly epsilon: E }): PrivateBase<Cost.Pure<E>> => {
  const { epsilon } = PureOptions.read(given)
  const firstBatch = Math.ceil(4 / epsilon)
  return {
    name: "private robust UCB",
    withstands: "afterAction",
    measure: "sum",
    cost: Cost.pure(epsilon),
    bound: (setting) => {
      const { beta1, beta2, beta3 } = armBound(1)(setting)
      // The noise acts as more corruption, and a bad arm's last batch adds to what it has lost.
      const noise = noiseAllowance(setting, epsilon, Math.log(setting.rounds) / Math.log1p(GROWTH))
      const stretch = setting.preset === "theory" ? 1 + GROWTH : 1
      return {
        beta1: stretch ** 2 * beta1,
        beta2: stretch * beta2,
        beta3: beta3 * firstBatch + stretch * beta2 * noise
      }
    },
    curate: Curator.script(function* (board, setup) {
      const batches = yield* Curator.batches(board, totalReward(setup), { epsilon })
      const deviation = deviationOf(setup)
      const arms = Array.from({ length: setup.problem.actions }, () => ({ plays: 0, sum: 0, releases: 0 }))
      const indices = arms.map(() => Infinity)
      for (;;) {
        const chosen = argmax(indices)
        const arm = arms[chosen]
        const users = Math.max(firstBatch, Math.ceil(GROWTH * arm.plays))
        arm.sum += yield* batches.run(chosen, users)
        arm.plays += users
        const doubt = deviation * Math.sqrt(arm.plays) + setup.theta + noiseAllowance(setup, epsilon, ++arm.releases)
        indices[chosen] = (arm.sum + doubt) / arm.plays
      }
    })
  }
}
