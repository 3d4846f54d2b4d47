/** Mixed strategies, and the certificate that says how near a pair of them is to equilibrium. */
import { InvalidParameter, invalid } from "../numeric/InvalidParameter.ts"
import type { Game } from "./Game.ts"

/** What a pair of strategies proves about the value of the game. */
export interface Certificate {
  /** The least that the row strategy wins, whatever the column player does. */
  readonly lower: number
  /** The most that the column strategy loses, whatever the row player does. */
  readonly upper: number
  /** The middle of the two, which is within half the gap of the game's value. */
  readonly value: number
  /** The duality gap, upper − lower. Neither player gains more by deviating, and it is 0 only at equilibrium. */
  readonly gap: number
}

/** A pair of strategies, with their certificate. */
export interface Solution extends Certificate {
  readonly row: Float64Array
  readonly column: Float64Array
}

/** The first index of the greatest of `sign` × values. */
export const best = (values: Float64Array, sign: 1 | -1 = 1): number => {
  let top = 0
  for (let index = 1; index < values.length; index++) if (sign * values[index] > sign * values[top]) top = index
  return top
}

/** The indices of the `count` greatest values that are above `floor`, greatest first. */
export const greatest = (values: Float64Array, count: number, floor = -Infinity): Array<number> => {
  const order = (a: number, b: number): number => values[b] - values[a]
  let kept: Array<number> = []
  for (let index = 0, least = floor; index < values.length; index++) {
    if (!(values[index] > least) || kept.push(index) < 2 * count) continue
    kept = kept.sort(order).slice(0, count)
    least = values[kept[count - 1]]
  }
  return kept.sort(order).slice(0, count)
}

/** Scales weights in place to add up to 1. Negative ones count as 0, and if all are 0 the result is uniform. */
export const normalise = (weights: Float64Array): Float64Array => {
  let total = 0
  for (let index = 0; index < weights.length; index++) total += weights[index] = Math.max(0, weights[index])
  if (total === 0) return weights.fill(1 / weights.length)
  for (let index = 0; index < weights.length; index++) weights[index] /= total
  return weights
}

export const uniform = (actions: number): Float64Array => new Float64Array(actions).fill(1 / actions)

export const outOfReach = (gap: number, least: number): InvalidParameter =>
  new InvalidParameter({
    parameter: "gap",
    message: `a gap of ${gap} is out of reach for this game: the least found is ${least.toPrecision(2)}`
  })

export const between = (lower: number, upper: number): Certificate => {
  if (!Number.isFinite(upper - lower)) throw invalid("the game's payoffs", "finite numbers", upper - lower)
  return { lower, upper, value: (lower + upper) / 2, gap: Math.max(0, upper - lower) }
}

/** A checked copy of some probabilities. */
export const mixed = (name: string, weights: ArrayLike<number>, actions: number): Float64Array => {
  const strategy = new Float64Array(weights)
  let total = 0
  for (let action = 0; action < strategy.length; action++) {
    if (!(strategy[action] >= 0)) throw invalid(`entry ${action} of ${name}`, "a probability", weights[action])
    total += strategy[action]
  }
  if (strategy.length !== actions || !(Math.abs(total - 1) < 1e-6)) {
    throw invalid(name, `${actions} probabilities that add up to 1`, `${strategy.length} that add up to ${total}`)
  }
  return normalise(strategy)
}

/** Measures the duality gap of any pair of strategies. */
export const certify = (game: Game, rowStrategy: ArrayLike<number>, columnStrategy: ArrayLike<number>): Solution => {
  const [row, column] = [mixed("row", rowStrategy, game.rows), mixed("column", columnStrategy, game.columns)]
  const [ofRows, ofColumns] = [new Float64Array(game.rows), new Float64Array(game.columns)]
  game.rowPayoffs(column, ofRows)
  game.columnPayoffs(row, ofColumns)
  return { row, column, ...between(ofColumns[best(ofColumns, -1)], ofRows[best(ofRows)]) }
}
