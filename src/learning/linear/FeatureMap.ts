import { invalid, requireInteger } from "../../numeric/InvalidParameter.ts"
import { addScaled, Cholesky, dot } from "../../maths/Matrix.ts"
import { isIndex } from "../../maths/Position.ts"
import type { Linear } from "../Problem.ts"
import { middle } from "../protocol/Range.ts"
import { gramOf, largestVariance, optimalDesign } from "./OptimalDesign.ts"

/** The features of one state and action. */
export type Feature = ReadonlyArray<number>

/** Features that keep their declared bounds. */
export interface FeatureMap {
  readonly dimension: number
  readonly actions: number
  /** The number of states, if they are finite. */
  readonly states: number | undefined
  /** Scaled down to norm 1. Zero if the state or action is out of range, or the features are not finite numbers. */
  readonly at: (state: unknown, action: number) => Feature
  /** A stand-in for a state that is safe to keep: the caller may change an object, or reuse it for the next user. */
  readonly snapshot: (state: unknown) => unknown
}

class Snapshot {
  readonly features: ReadonlyArray<Feature>

  constructor(features: ReadonlyArray<Feature>) {
    this.features = features
  }
}

const zeros = (length: number): Feature => Array.from({ length }, () => 0)

const clipped = (vector: ArrayLike<number>, zero: Feature): Feature => {
  const feature = zero.slice()
  let squares = 0
  for (let index = 0; index < feature.length; index++) {
    feature[index] = Number(vector[index])
    squares += feature[index] ** 2
  }
  if (squares <= 1) return feature
  const norm = squares < Infinity ? Math.sqrt(squares) : Math.hypot(...feature)
  return norm < Infinity ? feature.map((entry) => entry / norm) : zero
}

const maxTabulated = 2 ** 26

/** A map over `read`, which is asked only about actions in range, and about each finite state once. */
const mapOf = ({ actions, states }: Linear, dimension: number, read: FeatureMap["at"]): FeatureMap => {
  const zero = zeros(dimension)
  if (states === undefined) {
    const at = (state: unknown, action: number): Feature => {
      if (!isIndex(action, actions)) return zero
      return state instanceof Snapshot ? state.features[action] : read(state, action)
    }
    const snapshot = (state: unknown): unknown =>
      Object(state) === state ? new Snapshot(Array.from({ length: actions }, (_, action) => at(state, action))) : state
    return { dimension, actions, states, at, snapshot }
  }
  const table = Array.from({ length: states * actions }, (_, pair) => read(Math.floor(pair / actions), pair % actions))
  const at = (state: unknown, action: number): Feature =>
    isIndex(state, states) && isIndex(action, actions) ? table[state * actions + action] : zero
  return { dimension, actions, states, at, snapshot: (state) => (isIndex(state, states) ? state : undefined) }
}

/** A problem's features, held to their declared bounds whatever the user's function does. */
export const featureMap = (problem: Linear): FeatureMap => {
  const { actions, states } = problem
  const dimension = requireInteger("dimension", problem.dimension, 1, 1024)
  if (typeof problem.features !== "function") throw invalid("features", "a function", typeof problem.features)
  const pairs = states === undefined ? 0 : requireInteger("states", states) * actions
  if (pairs * dimension > maxTabulated) {
    throw invalid("states × actions × dimension", "at most 2^26, or leave out states", pairs * dimension)
  }
  const zero = zeros(dimension)
  let failures = 0
  // Finite states are read before any user comes, so a function that works for none of them can be refused.
  const failed = (cause: unknown): Feature => {
    if (++failures === pairs) throw invalid("features", `${dimension} numbers for some state and action`, cause)
    return zero
  }
  return mapOf(problem, dimension, (state, action) => {
    let length: number
    try {
      const vector = problem.features(state, action)
      length = vector.length
      if (length === dimension) return clipped(vector, zero)
    } catch (error) {
      return failed(error)
    }
    return failed(`of length ${length}`)
  })
}

const everyFeature = ({ at, actions }: FeatureMap, states: number): ReadonlyArray<Feature> =>
  Array.from({ length: states * actions }, (_, pair) => at(Math.floor(pair / actions), pair % actions))

/** Whether φ·u = 1 at every state and action, for a u that is short enough for a ridge regression to find. */
const spansConstants = (features: FeatureMap, states: number): boolean => {
  const { dimension } = features
  const all = everyFeature(features, states)
  const gram = new Cholesky(dimension)
  const sum = new Float64Array(dimension)
  for (const feature of all) {
    // So large a weight makes the identity, from which the factor starts, next to nothing.
    gram.update(feature, 1e9)
    addScaled(sum, feature, 1e9)
  }
  const weights = gram.solve(sum)
  return dot(weights, weights) <= 4 * dimension && all.every((feature) => Math.abs(dot(feature, weights) - 1) < 1e-6)
}

/**
 * Features in which rewards stay linear when they are measured from the middle of their range, so that no learner
 * depends on where 0 lies. They gain a constant coordinate unless they are known to span the constants, as those of a
 * linear MDP do because its transitions add up to 1.
 */
export const withConstant = (problem: Linear): FeatureMap => {
  const { states, steps, rewards } = problem
  const plain = featureMap(problem)
  if (steps === 1 && middle(rewards) === 0) return plain
  if (states === undefined ? steps > 1 : spansConstants(plain, states)) return plain
  return mapOf(problem, plain.dimension + 1, (state, action) => {
    const feature = plain.at(state, action).map((entry) => entry * Math.sqrt(3 / 4))
    feature.push(1 / 2)
    return feature
  })
}

/**
 * The same features in coordinates where a G-optimal design's Gram matrix is round. A function that is within ±1 on all
 * of them then has weights of norm at most √(2d), however thin they were in some direction. A ridge would otherwise
 * hide that direction, and an action that only it tells apart would be given up. Only finite states are known in advance.
 */
export const whitened = (problem: Linear, features: FeatureMap): FeatureMap => {
  const { actions, states } = features
  const design = states === undefined ? undefined : optimalDesign(everyFeature(features, states))
  if (!design?.rank) return features
  const gram = gramOf(design, design.weights)
  const longest = Math.sqrt(largestVariance(gram, design.vectors))
  return mapOf(problem, design.rank, (state, action) =>
    Array.from(gram.whiten(design.vectors[Number(state) * actions + action]), (entry) => entry / longest)
  )
}

/**
 * Features in which rewards stay linear when they are measured from the middle of their range. On finite states they are
 * also whitened, so that no learner depends on their origin or scale. Read their `dimension`, which may have changed.
 */
export const affineFeatureMap = (problem: Linear): FeatureMap => whitened(problem, withConstant(problem))

/** The ridge of a regression with no noise to damp. Features that could not be whitened may be thin, so theirs is slight. */
export const ridgeFor = ({ states }: FeatureMap): number => (states === undefined ? 1e-6 : 1)
