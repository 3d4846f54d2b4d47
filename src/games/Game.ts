/** Two-player zero-sum games. Payoffs go to the row player, who maximises; the column player minimises. */
import { invalid, requireInteger } from "../numeric/InvalidParameter.ts"
import { maxStoredPayoffs, mixLines, rangeOf, requireRange, Support, toLines } from "./Lines.ts"
import { takePayoffs, takes } from "./Oracle.ts"

/** A game as the players meet it: through the payoff of each action against the other's mixed strategy. */
export interface Game {
  readonly rows: number
  readonly columns: number
  /** Every payoff is from `min` to `max`. */
  readonly min: number
  readonly max: number
  /** Writes Mc, the payoff of each row against the column strategy c. `into` arrives filled with zeros. */
  readonly rowPayoffs: (column: Float64Array, into: Float64Array) => void
  /** Writes rᵀM, the payoff of each column against the row strategy r. `into` arrives filled with zeros. */
  readonly columnPayoffs: (row: Float64Array, into: Float64Array) => void
}

const maxActions = 2 ** 26

/** A game too large or too regular to store, given by its two products. Each may return its list instead of writing it. */
export const fromOracles = (game: Game): Game => {
  requireInteger("rows", game.rows, 1, maxActions)
  requireInteger("columns", game.columns, 1, maxActions)
  const { min, max } = requireRange(game)
  const checked =
    (name: "rowPayoffs" | "columnPayoffs"): Game["rowPayoffs"] =>
    (strategy, into) =>
      takePayoffs(name, game[name](strategy, into), into, takes(game[name], 1))
  const { rows, columns } = game
  return { rows, columns, min, max, rowPayoffs: checked("rowPayoffs"), columnPayoffs: checked("columnPayoffs") }
}

const product = (lines: Float64Array, count: number): Game["rowPayoffs"] => {
  const support = new Support(count)
  return (strategy, into) => mixLines(lines, support.of([strategy]), into)
}

/** The game with this payoff matrix, which is copied. */
export const dense = (payoffs: ReadonlyArray<ArrayLike<number>>): Game => {
  const rows = requireInteger("the number of rows", payoffs.length, 1, maxActions)
  const columns = requireInteger("the number of columns", payoffs[0].length, 1, Math.floor(maxStoredPayoffs / rows))
  const byRow = new Float64Array(rows * columns)
  let [min, max] = [Infinity, -Infinity]
  for (let row = 0; row < rows; row++) {
    const line = payoffs[row]
    if (line.length !== columns) throw invalid(`the length of row ${row + 1}`, `${columns}`, line.length)
    const range = rangeOf(line, (column) => `in row ${row + 1}, column ${column + 1}`)
    min = Math.min(min, range.min)
    max = Math.max(max, range.max)
    byRow.set(line, row * columns)
  }
  const rowPayoffs = product(toLines(byRow, rows, columns), columns)
  return { rows, columns, min, max, rowPayoffs, columnPayoffs: product(byRow, rows) }
}
