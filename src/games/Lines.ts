/** Stored payoffs. A player's are laid end to end in lines: one for each choice of the others, with a payoff for each own action. */
import { invalid, requireFinite, requireInteger } from "../numeric/InvalidParameter.ts"

export const maxStoredPayoffs = 2 ** 27

export const requireActions = (actions: ReadonlyArray<number>): ReadonlyArray<number> => {
  requireInteger("the number of players", actions?.length)
  return Array.from(actions, (count, player) =>
    requireInteger(`the number of actions of player ${player + 1}`, count, 1, 2 ** 26)
  )
}

/** The number of profiles, which must be few enough to store. */
export const countProfiles = (actions: ReadonlyArray<number>): number => {
  const profiles = requireActions(actions).reduce((product, count) => product * count)
  if (profiles * actions.length <= maxStoredPayoffs) return profiles
  throw invalid("the number of payoffs", `at most ${maxStoredPayoffs} in a stored game`, profiles * actions.length)
}

export const isPayoff = (value: unknown): value is number => typeof value === "number" && Math.abs(value) <= 1e100

export const notAPayoff = (place: string, value: unknown): Error =>
  invalid(`the payoff ${place}`, "a number, at most 1e100 in size", value)

/** Bounds on some payoffs. */
export interface Range {
  readonly min: number
  readonly max: number
}

export const requireRange = ({ min, max }: Range): Range => {
  if (requireFinite("min", min) > requireFinite("max", max)) throw invalid("max", `at least min (${min})`, max)
  return { min, max }
}

/** Checks some payoffs, and gives their bounds. `placeOf` words where a faulty one stands. */
export const rangeOf = (payoffs: ArrayLike<number>, placeOf: (index: number) => string): Range => {
  const range = { min: Infinity, max: -Infinity }
  for (let index = 0; index < payoffs.length; index++) {
    const payoff = payoffs[index]
    if (!isPayoff(payoff)) throw notAPayoff(placeOf(index), payoff)
    if (payoff < range.min) range.min = payoff
    if (payoff > range.max) range.max = payoff
  }
  return range
}

/** The profiles that some independent players may reach, and their probabilities. Most have none, and cost nothing. */
export class Support {
  readonly indices: Int32Array
  readonly weights: Float64Array
  size = 0

  constructor(profiles: number) {
    this.indices = new Int32Array(profiles)
    this.weights = new Float64Array(profiles)
  }

  /** Lists those of every player but `without`. The first player's action changes fastest in an index. */
  of(strategies: ReadonlyArray<Float64Array>, without = -1): this {
    const { indices, weights } = this
    let size = 1
    let stride = 1
    indices[0] = 0
    weights[0] = 1
    for (let player = 0; player < strategies.length; player++) {
      if (player === without) continue
      const strategy = strategies[player]
      let first = -1
      let end = size
      for (let action = 0; action < strategy.length; action++) {
        const share = strategy[action]
        if (share === 0) continue
        if (first < 0) first = action
        else {
          for (let at = 0; at < size; at++, end++) {
            indices[end] = indices[at] + action * stride
            weights[end] = weights[at] * share
          }
        }
      }
      // The first action goes last, since it overwrites what the others are made from.
      for (let at = 0; at < size; at++) {
        indices[at] += first * stride
        weights[at] *= strategy[first]
      }
      size = first < 0 ? 0 : end
      stride *= strategy.length
    }
    this.size = size
    return this
  }
}

/** Adds the lines of `support` to `into`, each by its weight. */
export const mixLines = (lines: Float64Array, { indices, weights, size }: Support, into: Float64Array): void => {
  const width = into.length
  let next = 0
  for (; next + 4 <= size; next += 4) {
    const a = indices[next] * width
    const b = indices[next + 1] * width
    const c = indices[next + 2] * width
    const d = indices[next + 3] * width
    const wa = weights[next]
    const wb = weights[next + 1]
    const wc = weights[next + 2]
    const wd = weights[next + 3]
    for (let at = 0; at < width; at++) {
      into[at] +=
        wa * lines[(a + at) | 0] + wb * lines[(b + at) | 0] + (wc * lines[(c + at) | 0] + wd * lines[(d + at) | 0])
    }
  }
  for (; next < size; next++) {
    const start = indices[next] * width
    const weight = weights[next]
    for (let at = 0; at < width; at++) into[at] += weight * lines[start + at]
  }
}

/** Lays out in lines the payoffs of a player whose action moves the index of a profile by `stride`. */
export const toLines = (table: Float64Array, actions: number, stride: number): Float64Array => {
  if (stride === 1) return table
  const lines = new Float64Array(table.length)
  for (let block = 0; block < table.length; block += actions * stride) {
    for (let action = 0; action < actions; action++) {
      const from = block + action * stride
      for (let at = 0; at < stride; at++) lines[block + at * actions + action] = table[from + at]
    }
  }
  return lines
}

/** How far each player's action moves the index of a profile. */
export const stridesOf = (actions: ReadonlyArray<number>): ReadonlyArray<number> => {
  const strides = [1]
  for (const count of actions.slice(0, -1)) strides.push(strides[strides.length - 1] * count)
  return strides
}

/** The index of the first profile of a line, for a player with this many actions and this stride. */
export const startOfLine = (line: number, actions: number, stride: number): number =>
  (line % stride) + Math.floor(line / stride) * stride * actions
