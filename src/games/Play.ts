/**
 * Repeated play. For any two sequences of strategies, the duality gap of their averages equals the sum of the two
 * average regrets, so no-regret play finds an equilibrium (Freund and Schapire, "Adaptive Game Playing Using
 * Multiplicative Weights").
 */
import { addScaled } from "../maths/Matrix.ts"
import type { Game } from "./Game.ts"
import type { NormalForm } from "./NormalForm.ts"
import type { Learner, Player } from "./Player.ts"
import { repeatedPlay, type Schedule } from "./Rounds.ts"
import { atOnce, type Steps } from "../effects/Steps.ts"
import { certify, normalise, type Solution } from "./Strategy.ts"

type SecondMover<Row extends Player> = [Row] extends [Learner]
  ? unknown
  : Learner | "two best responders would each have to move second: make one of them a learner"

/** The state of a match after a round. */
export interface Progress {
  readonly round: number
  /** The duality gap of the average strategies so far. */
  readonly gap: number
  readonly rowRegret: number
  readonly columnRegret: number
}

/** The options of `play`. */
export interface Options extends Schedule {
  /** Called with each round's strategies, which it must copy to keep. */
  readonly onRound?: (row: Float64Array, column: Float64Array, round: number) => void
}

/** The average strategies, with their certificate. */
export interface Match extends Solution {
  readonly rounds: number
  readonly rowRegret: number
  readonly columnRegret: number
  /** The average payoff of the rounds. It can equal the value of the game when the strategies are far from optimal. */
  readonly meanPayoff: number
  /** The first rounds, later ones about 5% apart, and the last. */
  readonly trace: ReadonlyArray<Progress>
}

const negate = (payoffs: Float64Array): void => {
  for (let action = 0; action < payoffs.length; action++) payoffs[action] = -payoffs[action]
}

export const asNormalForm = (game: Game): NormalForm => ({
  actions: [game.rows, game.columns],
  ranges: [game, { min: -game.max, max: -game.min }],
  against: (strategies) => (player, into) => {
    if (player === 0) return game.rowPayoffs(strategies[1], into)
    game.columnPayoffs(strategies[0], into)
    negate(into)
  }
})

/** `play`, in steps. The players meet the game as `seen`. */
export function* playing(game: Game, seen: NormalForm, players: ReadonlyArray<Player>, options: Options): Steps<Match> {
  const rowTotals = new Float64Array(game.rows)
  const columnTotals = new Float64Array(game.columns)
  const { rounds, regrets, meanPayoffs, trace } = yield* repeatedPlay(seen, players, options, {
    concept: "coarse",
    gapOf: (both) => both[0] + both[1],
    record: (strategies, weight, round) => {
      options.onRound?.(strategies[0], strategies[1], round)
      addScaled(rowTotals, strategies[0], weight)
      addScaled(columnTotals, strategies[1], weight)
    }
  })
  return {
    ...certify(game, normalise(rowTotals), normalise(columnTotals)),
    rounds,
    rowRegret: regrets[0],
    columnRegret: regrets[1],
    meanPayoff: meanPayoffs[0],
    trace: trace.map(({ round, gap, regrets: [rowRegret, columnRegret] }) => ({ round, gap, rowRegret, columnRegret }))
  }
}

/** Plays two players against each other. At most one of them may be a best responder. */
export const play = <Row extends Player, Column extends Player>(
  game: Game,
  players: { readonly row: Row; readonly column: Column & SecondMover<Row> },
  options: Options
): Match => atOnce(playing(game, asNormalForm(game), [players.row, players.column], options))
