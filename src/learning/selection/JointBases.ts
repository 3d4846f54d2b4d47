/** The jointly private learners for MDPs as bases. Each widens its bonus for the summed corruption that it is told. */
import * as Effect from "effect/Effect"
import * as Cost from "../../budgets/Cost.ts"
import type { Budget, OfBudget } from "../../grades/Grade.ts"
import { privateLsviUcb as lsviLearner } from "../linear/PrivateLsviUcb.ts"
import { lsviUcb } from "../linear/RobustLsviUcb.ts"
import type { Policy } from "../Policy.ts"
import { type Linear, layersOf, type Problem, type Tabular } from "../Problem.ts"
import type { Base, JointBase } from "../protocol/Base.ts"
import { approximate, options, PureOptions } from "../protocol/Options.ts"
import type { Joint } from "../protocol/Private.ts"
import { privateUcbvi as ucbviLearner } from "../tabular/PrivateUcbvi.ts"
import { ucbvi } from "../tabular/Ucbvi.ts"

/** `priceOfNoise` is the regret, in units, that privacy adds to the bound of the `plain` base. It is tuned, not proved. */
const asBase = <P extends Problem, State, Posted, B extends Budget>(
  { name, recipe, privacy }: Joint<P, State, Posted, B>,
  plain: Pick<Base<P>, "bound">,
  priceOfNoise: (problem: P) => number
): JointBase<P, State, OfBudget<B>> => ({
  name,
  trust: "joint",
  withstands: "afterAction",
  measure: "sum",
  cost: privacy.cost,
  payment: { concentrated: recipe.concentrated ?? false },
  bound: (setting) => {
    const bound = plain.bound(setting)
    return { ...bound, beta3: bound.beta3 + priceOfNoise(setting.problem) }
  },
  curate: (board, { problem, rounds, random, theta, unit }) => {
    let last: { readonly posted: Posted; readonly policy: Policy<State> } | undefined
    const policyOf = (posted: Posted): Policy<State> => {
      if (!last || last.posted !== posted)
        last = { posted, policy: { act: (state, step) => recipe.act(posted, state, step) } }
      return last.policy
    }
    return Effect.map(
      recipe.curate(board, { problem, rounds, random, corruption: theta * unit }),
      Effect.map(({ state, users }) => ({ state: policyOf(state), users }))
    )
  }
})

/** Private UCBVI as a base, for tabular MDPs. */
export const privateUcbvi = <const E extends number>(given: {
  readonly epsilon: E
}): JointBase<Tabular, number, Cost.Pure<E>> =>
  asBase(ucbviLearner<E>(PureOptions.read(given)), ucbvi(), (problem) => {
    const { states, actions, steps } = problem
    return (150 * layersOf(problem) * states * actions * steps * Math.sqrt(states + 1)) / given.epsilon
  })

/** Private LSVI-UCB as a base, for linear MDPs and contextual bandits. */
export const privateLsviUcb = <const E extends number, const D extends number>(given: {
  readonly epsilon: E
  readonly delta: D
}): JointBase<Linear, unknown, Cost.Approx<E, D>> => {
  const budget = options(approximate, {}).read(given)
  const learner = lsviLearner<E, D>(budget)
  const rho = Cost.largestRho(budget)
  // It fits each step apart, whatever the problem.
  const { bound } = lsviUcb()
  const plain: Pick<Base<Linear>, "bound"> = {
    bound: (setting) => bound({ ...setting, problem: { ...setting.problem, isStationary: false } })
  }
  return asBase(learner, plain, ({ dimension, steps }) => (40 * dimension * steps) / Math.sqrt(rho))
}
