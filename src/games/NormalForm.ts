/**
 * General-sum games of any number of players, each of whom maximises a payoff of their own. A profile is one action for
 * each player. Wherever profiles are listed, the first player's action changes fastest, as in Gambit's files.
 */
import { invalid } from "../numeric/InvalidParameter.ts"
import {
  countProfiles,
  isPayoff,
  mixLines,
  notAPayoff,
  rangeOf,
  requireActions,
  requireRange,
  Support,
  stridesOf,
  toLines
} from "./Lines.ts"
import { takePayoffs, takes } from "./Oracle.ts"

/** A game as the players meet it: through the payoff of each own action against the others' mixed strategies. */
export interface NormalForm {
  /** How many actions each player has. */
  readonly actions: ReadonlyArray<number>
  /** Bounds on each player's payoffs. */
  readonly ranges: ReadonlyArray<{ readonly min: number; readonly max: number }>
  /**
   * Takes a strategy for every player, and gives a function that writes what each action of one player earns against
   * the others' strategies. `into` arrives filled with zeros.
   */
  readonly against: (strategies: ReadonlyArray<Float64Array>) => (player: number, into: Float64Array) => void
}

/** A game whose payoffs are all in memory. */
export interface Stored extends NormalForm {
  /** For each player, the payoff of every profile. */
  readonly payoffs: ReadonlyArray<Float64Array>
}

/** A game given by a function, for when its profiles are too many to list. */
export interface Oracle {
  /** How many actions each player has. */
  readonly actions: ReadonlyArray<number>
  /** Every payoff is from `min` to `max`. */
  readonly min: number
  readonly max: number
  /**
   * The expected payoff of each action of `player` when the others draw independently from their strategies. It returns
   * them as a list, or writes them into `into`, which arrives filled with zeros.
   */
  readonly payoffs: (player: number, strategies: ReadonlyArray<Float64Array>, into: Float64Array) => void
}

/** The actions, counted from 0, of the profile at this place in a list of them. */
export const profileAt = (actions: ReadonlyArray<number>, index: number): Array<number> => {
  let rest = index
  return actions.map((count) => {
    const action = rest % count
    rest = (rest - action) / count
    return action
  })
}

/** The game in which `payoffs[player]` lists that player's payoff at every profile. It is copied. */
export const dense = (actions: ReadonlyArray<number>, payoffs: ReadonlyArray<ArrayLike<number>>): Stored => {
  const profiles = countProfiles(actions)
  if (payoffs.length !== actions.length) {
    throw invalid("the number of lists of payoffs", `${actions.length}, one for each player`, payoffs.length)
  }
  const ranges = payoffs.map((table, player) => {
    if (table.length !== profiles)
      throw invalid(`the number of payoffs of player ${player + 1}`, `${profiles}`, table.length)
    return rangeOf(table, (index) => `of player ${player + 1} at (${profileAt(actions, index).join(", ")})`)
  })
  const tables = payoffs.map((table) => new Float64Array(table))
  const strides = stridesOf(actions)
  const lines = tables.map((table, player) => toLines(table, actions[player], strides[player]))
  const support = new Support(profiles / actions.reduce((a, b) => Math.min(a, b)))
  return {
    actions: [...actions],
    ranges,
    payoffs: tables,
    against: (strategies) => (player, into) => mixLines(lines[player], support.of(strategies, player), into)
  }
}

/** The game in which `payoffs(profile)` gives every player's payoff. It is called once for each profile. */
export const tabulate = (
  actions: ReadonlyArray<number>,
  payoffs: (profile: ReadonlyArray<number>) => ArrayLike<number>
): Stored => {
  const profiles = countProfiles(actions)
  const tables = actions.map(() => new Float64Array(profiles))
  for (let index = 0; index < profiles; index++) {
    const profile = profileAt(actions, index)
    const earned = payoffs(profile)
    if (earned?.length !== actions.length) {
      throw invalid(`the number of payoffs at (${profile.join(", ")})`, `${actions.length}`, earned?.length)
    }
    tables.forEach((table, player) => {
      if (!isPayoff(earned[player]))
        throw notAPayoff(`of player ${player + 1} at (${profile.join(", ")})`, earned[player])
      table[index] = earned[player]
    })
  }
  return dense(actions, tables)
}

/** The two-player game with these matrices of payoffs. In both, the first player picks the row. */
export const bimatrix = (first: ReadonlyArray<ArrayLike<number>>, second: ReadonlyArray<ArrayLike<number>>): Stored => {
  const actions = [first.length, first[0]?.length]
  if (second.length !== first.length)
    throw invalid("the number of rows of the second matrix", `${first.length}`, second.length)
  const stray = [...first, ...second].find((line) => line.length !== actions[1])
  if (stray) throw invalid("the length of each row", `${actions[1]}`, stray.length)
  return tabulate(actions, ([row, column]) => [first[row][column], second[row][column]])
}

/** A game too large or too regular to store. Its gaps are only as right as its oracle is. */
export const fromOracle = ({ actions, min, max, payoffs }: Oracle): NormalForm => {
  const range = requireRange({ min, max })
  return {
    actions: requireActions(actions),
    ranges: actions.map(() => range),
    against: (strategies) => (player, into) =>
      takePayoffs("payoffs", payoffs(player, strategies, into), into, takes(payoffs, 2))
  }
}

/** Whether all of a game's payoffs are in memory. */
export const isStored = (game: NormalForm): game is Stored => "payoffs" in game
