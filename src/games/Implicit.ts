/** Games whose columns are too many to list, so that the column player exists only as a best-response oracle. */
import { requireInteger } from "../numeric/InvalidParameter.ts"
import { addScaled, dot } from "../maths/Matrix.ts"
import { fromOracles, type Game } from "./Game.ts"
import { type Match, type Options, play } from "./Play.ts"
import { bestResponse, type Learner } from "./Player.ts"
import { between } from "./Strategy.ts"

/** A zero-sum game whose columns are too many to list, and are reached through best responses. */
export interface ImplicitGame<Action> extends Pick<Game, "rows" | "min" | "max"> {
  /** An action that holds this row strategy to the least payoff. The gap is only as right as this is. */
  readonly respond: (row: Float64Array) => Action
  /** The payoff of each row against an action. */
  readonly payoffs: (action: Action) => ArrayLike<number>
}

/** The outcome of play in an implicit game. */
export interface ImplicitMatch<Action> extends Omit<Match, "column" | "trace" | "columnRegret"> {
  /** The column strategy: each of these with the same probability. */
  readonly column: ReadonlyArray<Action>
}

/** Plays a learner against the oracle. */
export const playOracle = <Action>(
  game: ImplicitGame<Action>,
  learner: Learner,
  options: Pick<Options, "rounds">
): ImplicitMatch<Action> => {
  const rounds = requireInteger("rounds", options.rounds)
  const column: Array<Action> = []
  let latest = new Float64Array(0)
  // To the learner, the oracle is a single column that changes every round.
  const asSeen = fromOracles({
    ...game,
    columns: 1,
    columnPayoffs: (row, into) => {
      column.push(game.respond(row))
      latest = Float64Array.from(game.payoffs(column[column.length - 1]))
      requireInteger("the number of payoffs", latest.length, game.rows, game.rows)
      into[0] = dot(row, latest)
    },
    rowPayoffs: (_, into) => addScaled(into, latest, 1)
  })
  const { row, lower, rowRegret, meanPayoff } = play(asSeen, { row: learner, column: bestResponse }, { rounds })
  return {
    row,
    column: column.slice(0, rounds),
    rounds,
    rowRegret,
    meanPayoff,
    ...between(lower, meanPayoff + rowRegret)
  }
}
