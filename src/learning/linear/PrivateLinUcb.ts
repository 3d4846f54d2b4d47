/**
 * Jointly private LinUCB (Shariff and Sheffet, "Differentially Private Contextual Linear Bandits"). A user's term never
 * changes once written, so running totals of zzᵀ, z = (φ, r), give both the Gram matrix and the targets, with no cap.
 */
import * as Cost from "../../budgets/Cost.ts"
import { count } from "../../io/Decode.ts"
import * as Query from "../../kernel/Query.ts"
import { Cholesky } from "../../maths/Matrix.ts"
import * as Curator from "../Curator.ts"
import type { Contextual, Episode } from "../Problem.ts"
import type { Setting } from "../protocol/Agent.ts"
import { approximate, options, presetOf, presets, type TypeOf } from "../protocol/Options.ts"
import { type Joint, joint } from "../protocol/Private.ts"
import { clip, magnitude, middle, width } from "../protocol/Range.ts"
import { affineFeatureMap, featureMap } from "./FeatureMap.ts"
import { correlatedNoise, defaultBlock, factorRepaired, leavesOf, noiseBound, typicalNoise } from "./NoisyGram.ts"
import { potential } from "./Theory.ts"
import { type Stage, ValueIteration } from "./ValueIteration.ts"

export const LinUcbOptions = options(approximate, { ...presets, /** The users between two refits. */ block: count })

/** The settings of private LinUCB, besides its budget. */
export type LinUcbOptions = Omit<TypeOf<typeof LinUcbOptions>, "epsilon" | "delta">

/**
 * A reward is `offset` plus at most 1 `unit`. `practical` measures from the middle of the range, and `theory` from 0,
 * where it takes the weights' norm to be at most √d units.
 */
const design = ({ problem, rounds }: Setting<Contextual>, mu: number, tuning: LinUcbOptions) => {
  const { isTheory, failure } = presetOf(tuning)
  const { dimension, rewards } = problem
  const offset = isTheory ? 0 : middle(rewards)
  const unit = isTheory ? magnitude(rewards) : width(rewards) / 2
  const spread = width(rewards) / unit
  // A term is twice as large as a Gram matrix's, which is as if μ were half.
  const block = tuning.block ?? defaultBlock(dimension, mu / 2, rounds)
  const leaves = leavesOf(rounds, block)
  const noise = correlatedNoise(leaves, mu / 2)
  if (!isTheory) {
    const shift = 1 + typicalNoise(noise, dimension)
    return { block, leaves, offset, unit, shift, bonus: spread / 2, noiseBonus: 0.3 * spread * shift }
  }
  const bound = noiseBound(noise, { dimension: dimension + 1, releases: leaves, rounds, failure: failure / 2 })
  const growth = potential(dimension, rounds, bound + 1)
  const bonus =
    (spread / 2) * Math.sqrt(2 * Math.log(2 / failure) + growth) +
    Math.sqrt(dimension * (3 * bound + 1)) +
    Math.sqrt(bound)
  // A block adds at most `block` to the matrix, whose eigenvalues are at least bound + 1.
  const regretScale = 2 * bonus * magnitude(rewards) * Math.sqrt(2 * (1 + block / (bound + 1)) * growth)
  return { block, leaves, offset, unit, shift: 2 * bound + 1, bonus, noiseBonus: 0, regretScale }
}

/** Jointly private LinUCB, for linear contextual bandits. */
export const privateLinUcb = <const E extends number, const D extends number>(
  given: LinUcbOptions & { readonly epsilon: E; readonly delta: D }
): Joint<Contextual, unknown, Stage, { readonly epsilon: E; readonly delta: D }> => {
  const tuning = LinUcbOptions.read(given)
  const budget = { epsilon: tuning.epsilon, delta: tuning.delta }
  const mu = Cost.largestMu(budget)
  return joint<Contextual, unknown, Stage, typeof budget>({
    name: "private LinUCB",
    isOffPolicy: true,
    budget,
    concentrated: "gaussian",
    act: (posted, state) => posted.act(state),
    curate: Curator.script(function* (board, setup) {
      const { block, leaves, offset, unit, shift, bonus, noiseBonus } = design(setup, mu, tuning)
      const { rewards } = setup.problem
      const features = (tuning.preset === "theory" ? featureMap : affineFeatureMap)(setup.problem)
      const { dimension } = features
      const joined = new Float64Array(dimension + 1)
      const termOf = (episode: Episode<unknown>): Float64Array => {
        joined.set(features.at(episode.states[0], episode.actions[0]))
        joined[dimension] = (clip(episode.rewards[0], rewards) - offset) / unit
        return joined
      }
      const moments = Query.rows<Episode<unknown>>({ neighbours: "replace" }).pipe(
        Query.outerProduct(termOf, { dimension: dimension + 1, bound: Math.SQRT2 })
      )
      const totals = yield* board.correlated(moments, { mu }, { leaves, maxKept: 0 })
      const gram = new Cholesky(dimension)
      const corner = new Float64Array(dimension * dimension)
      let matrix: Float64Array = new Float64Array((dimension + 1) ** 2)
      const row = (index: number): Float64Array => matrix.subarray(index * (dimension + 1)).subarray(0, dimension)
      for (;;) {
        for (let index = 0; index < dimension; index++) corner.set(row(index), index * dimension)
        factorRepaired(gram, corner, shift)
        const estimate = { gram, weights: gram.solve(row(dimension)), bonus, noiseBonus }
        yield* Curator.post(new ValueIteration(features, setup.problem).fit(estimate), block)
        matrix = yield* totals.next()
      }
    }),
    ...(tuning.preset === "theory" && {
      regretBound: (setting) => {
        const { regretScale = Infinity } = design(setting, mu, tuning)
        return (round) => regretScale * Math.sqrt(round)
      }
    })
  })
}
