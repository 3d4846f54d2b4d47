import type { Pure } from "../../grades/Grade.ts"
import * as Local from "../../dsl/Local.ts"
import * as Mechanism from "../../dsl/Mechanism.ts"
import * as Query from "../../kernel/Query.ts"
import type { Learner } from "../protocol/Agent.ts"
import * as Policy from "../Policy.ts"
import { type Bandit, bounded, type Episode } from "../Problem.ts"
import { PureOptions, withoutOptions } from "../protocol/Options.ts"
import { local, type Private } from "../protocol/Private.ts"
import { width } from "../protocol/Range.ts"

/** Each arm once, then the highest mean + scale × √(ln t / n). */
const ucbAgent = (
  arms: number,
  scale: number
): {
  readonly policy: () => Policy.Policy
  readonly observe: (episode: Pick<Episode, "actions" | "total">) => void
} => {
  const counts = new Float64Array(arms)
  const means = new Float64Array(arms)
  const widths = new Float64Array(arms).fill(Infinity)
  let round = 0
  let leader = 0
  // No other index can pass `rival` before the round `expiry`, so while the leader stays above it there is no scan.
  let expiry = 0
  const last = { growth: 0, rival: 0 }
  const scan = (): void => {
    const growth = Math.sqrt(Math.log(round))
    expiry = round + Math.ceil(round / 256)
    const later = Math.sqrt(Math.log(expiry))
    let highest = -Infinity
    let first = -Infinity
    let second = -Infinity
    let firstArm = 0
    for (let arm = 0; arm < arms; arm++) {
      const index = means[arm] + growth * widths[arm]
      if (index > highest) {
        highest = index
        leader = arm
      }
      const reach = means[arm] + later * widths[arm]
      if (reach <= second) continue
      second = Math.min(first, reach)
      if (reach > first) firstArm = arm
      first = Math.max(first, reach)
    }
    last.growth = growth
    last.rival = firstArm === leader ? second : first
  }
  return {
    policy: () => {
      if (round < arms) return Policy.arm(round)
      if (round >= expiry || !(means[leader] + last.growth * widths[leader] > last.rival)) scan()
      return Policy.arm(leader)
    },
    observe: (episode) => {
      const arm = episode.actions[0]
      const count = ++counts[arm]
      means[arm] += (episode.total - means[arm]) / count
      widths[arm] = scale / Math.sqrt(count)
      if (arm !== leader) expiry = 0
      round++
    }
  }
}

/** UCB1 (Auer, Cesa-Bianchi and Fischer): the bonus is the range of the rewards times √(2 ln t / n). */
export const ucb = withoutOptions(
  (): Learner<Bandit> => ({
    name: "UCB1",
    isOffPolicy: true,
    start: ({ problem }) => ucbAgent(problem.actions, Math.SQRT2 * width(bounded(problem).rewards))
  })
)

/** UCB on rewards to which each user has added Laplace noise (Ren, Zhou, Liu and Shroff), with a wider bonus. */
export const localUcb = <const E extends number>(given: {
  readonly epsilon: E
}): Private<Bandit, number, "local", Pure<E>> => {
  const { epsilon } = PureOptions.read(given)
  const addNoise = Mechanism.laplace({ epsilon })
  return local({
    name: "locally private UCB",
    budget: { epsilon },
    randomiser: ({ rewards }: Bandit) =>
      Query.rows<Episode>({ neighbours: "replace" }).pipe(
        Query.sum((episode) => episode.total, rewards),
        addNoise,
        Local.fromMechanism
      ),
    start: ({ problem }) => {
      const deviation = width(problem.rewards) * Math.sqrt(1 / 4 + 2 / epsilon ** 2)
      const agent = ucbAgent(problem.actions, 2 * deviation)
      return {
        policy: agent.policy,
        observe: (total) => agent.observe({ actions: [agent.policy().act(0, 0)], total })
      }
    }
  })
}
