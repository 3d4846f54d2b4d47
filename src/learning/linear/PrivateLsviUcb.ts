/**
 * Jointly private LSVI-UCB (Ngo, Vietri and Wu, "Improved Regret for Differentially Private Exploration in Linear MDP").
 * The Gram matrices are noisy running totals, and the switch test reads those alone. The targets cannot be: they
 * depend on the value function, so each refit asks a new question of all past users and pays for fresh noise.
 */
import * as Cost from "../../budgets/Cost.ts"
import type * as Billboard from "../../kernel/Billboard.ts"
import * as Mechanism from "../../dsl/Mechanism.ts"
import { addScaled, Cholesky } from "../../maths/Matrix.ts"
import * as Curator from "../Curator.ts"
import type { Episode, Linear } from "../Problem.ts"
import { type CuratorSetup, type Joint, joint } from "../protocol/Private.ts"
import { magnitude, middle, width } from "../protocol/Range.ts"
import { affineFeatureMap, featureMap } from "./FeatureMap.ts"
import { factorRepaired, grams, supportOf } from "./NoisyGram.ts"
import { type Designer, designer, PrivateLsviOptions, type Tuning } from "./PrivateLsviDesign.ts"
import { keepTransitions, targets } from "./Transitions.ts"
import { type Stage, ValueIteration } from "./ValueIteration.ts"

export interface Fitted {
  readonly stages: ReadonlyArray<Stage>
  readonly refits: number
  readonly maxRefits: number
  /** Whether the cap has ended the refits, with blocks still to come. */
  readonly isFrozen: boolean
}

interface Fit {
  readonly gram: Cholesky
  readonly weights: Float64Array
}

/**
 * Each refit's noise is fresh, so the last fit is a second measurement. It counts for `memory` where no data has come
 * since, and for less as the Gram matrix has grown: w + memory × Λ⁻¹Λ′(w′ − w).
 */
const blend = ({ gram, weights }: Fit, last: Fit, memory: number): void => {
  const difference = last.weights.map((weight, index) => weight - weights[index])
  addScaled(weights, gram.solve(last.gram.times(difference)), memory)
}

function* curate(
  board: Billboard.Board<Episode<unknown>>,
  setting: CuratorSetup<Linear>,
  designFor: Designer,
  isTheory: boolean
): Curator.Script<Fitted> {
  const { problem, corruption = 0 } = setting
  const { steps } = problem
  const features = isTheory ? featureMap(problem) : affineFeatureMap(problem)
  const { dimension } = features
  const support = supportOf(features)
  const design = designFor(setting, support.breadth)
  const { block, leaves, maxRefits, growth, shift, memory } = design
  const histories = Array.from({ length: steps }, (_, step) => keepTransitions(board, features, setting, step))
  const totals = yield* board.correlated(grams(features, steps), { mu: design.gramMu }, { leaves, maxKept: 0 })
  const nextGrams = totals.next()
  const fits: Array<Fit> = []
  const thresholds = new Array<number>(steps).fill(-Infinity)
  const tested = new Cholesky(dimension)
  let matrices: Float64Array = new Float64Array(steps * dimension ** 2)
  let unspent = 1
  const hasGrown = (threshold: number, step: number): boolean =>
    tested.factor(matrices, shift, step * dimension ** 2) && tested.logDeterminant() > threshold

  for (let refits = 0; ; refits++) {
    const pass = new ValueIteration(features, problem)
    const users = board.users()
    // The first policy reads no data. Later shares depend only on what has been released, as the board's filter requires.
    const share = refits === 0 ? 0 : unspent / design.refitsToCome(refits - 1, users)
    const addNoise = refits > 0 && Mechanism.gaussian({ mu: design.targetMu(share) })
    unspent -= share
    while (!pass.isDone) {
      const { step, later } = pass
      const reach = design.isNarrowed ? pass.targets : pass.range
      const offset = isTheory ? 0 : middle(reach)
      const bound = isTheory ? magnitude(reach) : width(reach) / 2
      const release = addNoise && addNoise(targets(features, later, { offset, bound }))
      const sums = release ? yield* histories[step].spend(release) : new Float64Array(dimension)
      const gram = new Cholesky(dimension)
      factorRepaired(gram, matrices.subarray(step * dimension ** 2), shift)
      const fit = { gram, weights: gram.solve(sums) }
      if (refits > 1 && memory > 0) blend(fit, fits[step], memory)
      fits[step] = fit
      // A threshold that followed a noisy determinant down would let the noise alone set off refit after refit.
      thresholds[step] = Math.max(thresholds[step], gram.logDeterminant() + Math.log(growth))
      const { bonus, noiseBonus, deviation } = design.bonuses(width(reach))
      const sampling = { deviation, samples: users }
      // Like noise, a step's share of the corruption is a vector added to its sums.
      pass.fit({ ...fit, offset, bonus, sampling, noiseBonus: noiseBonus + corruption / steps })
    }
    const isFrozen = refits === maxRefits && maxRefits < leaves
    const fitted = { stages: pass.stages, refits, maxRefits, isFrozen }
    const { earliest, latest } = design.nextRefit(refits, users)
    do {
      yield* Curator.post(fitted, isFrozen ? Infinity : block)
      matrices = yield* nextGrams
      if (!isTheory) support.clean(matrices)
    } while (board.users() < earliest || (board.users() < latest && !thresholds.some(hasGrown)))
  }
}

/**
 * Counts `refits`, their cap `maxRefits`, and `capReached`, which is 1 once the cap has frozen the policy.
 *
 * @example
 * ```ts
 * import { Effect } from "effect"
 * import { Entropy } from "epsilonic"
 * import { Environment, privateLsviUcb, simulate } from "epsilonic/learning"
 *
 * const learner = privateLsviUcb({ epsilon: 1, delta: 1e-5 })
 * const run = simulate({ environment: Environment.clinic(), learner, rounds: 5000 })
 * console.log((await Effect.runPromise(Effect.provide(run, Entropy.secure))).regret)
 * ```
 */
export const privateLsviUcb = <const E extends number, const D extends number>(
  given: Tuning & { readonly epsilon: E; readonly delta: D }
): Joint<Linear, unknown, Fitted, { readonly epsilon: E; readonly delta: D }> => {
  const tuning = PrivateLsviOptions.read(given)
  const budget = { epsilon: tuning.epsilon, delta: tuning.delta }
  const design = designer(tuning, Cost.largestMu(budget))
  return joint<Linear, unknown, Fitted, typeof budget>({
    name: `private LSVI-UCB (${tuning.variant ?? "improved"})`,
    isOffPolicy: true,
    budget,
    concentrated: "gaussian",
    curate: Curator.script((board, setup) => curate(board, setup, design, tuning.preset === "theory")),
    act: ({ stages }, state, step) => stages[step].act(state),
    counters: ({ refits, maxRefits, isFrozen }) => ({ refits, maxRefits, capReached: Number(isFrozen) }),
    ...(tuning.preset === "theory" && {
      regretBound: (setting) => design(setting, setting.problem.dimension).regretBound ?? (() => Infinity)
    })
  })
}
