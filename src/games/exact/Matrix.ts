/** The equilibrium of one matrix, whose payoffs may differ greatly in size, as when −1e10 bars a move. */
import * as Effect from "effect/Effect"
import { addScaled } from "../../maths/Matrix.ts"
import type { InvalidParameter } from "../../numeric/InvalidParameter.ts"
import { type Constraint, programme } from "../../maths/LinearProgramme.ts"
import { interruptibly, type Steps } from "../../effects/Steps.ts"
import { best, normalise, type Solution } from "../Strategy.ts"
import { maximiseExactly, maxPivoted, wholePayoffs } from "./Pivoting.ts"
import { accurately, clamped, maximise, unsolved, withoutTraces } from "./Solver.ts"

type Matrix = ReadonlyArray<Float64Array>
type Strategies = Pick<Solution, "row" | "column">

/** A strategy, with the worst that it can earn. */
interface Guaranteed {
  readonly strategy: Float64Array
  readonly worst: number
  /** The size of the terms that add up to `worst`, which sets its rounding error. */
  readonly terms: number
}

function* guaranteeOf(lines: Matrix, strategy: Float64Array): Steps<Guaranteed> {
  const earned = new Float64Array(lines[0].length)
  for (const [action, line] of lines.entries()) {
    addScaled(earned, line, strategy[action])
    yield
  }
  const reply = best(earned, -1)
  const worst = earned[reply]
  const terms = lines.reduce((sum, line, action) => sum + strategy[action] * Math.abs(line[reply] - worst), 0)
  return { strategy, worst, terms }
}

/** The safest of some strategies for the player who maximises over these lines. */
function* safest(lines: Matrix, strategies: ReadonlyArray<Float64Array>): Steps<Guaranteed> {
  const found: Array<Guaranteed> = []
  for (const strategy of strategies) found.push(yield* guaranteeOf(lines, strategy))
  return found.reduce((a, b) => (b.worst > a.worst ? b : a))
}

function* safestAction(lines: Matrix): Steps<Guaranteed> {
  const worsts = new Float64Array(lines.length)
  for (const [action, line] of lines.entries()) {
    worsts[action] = line[best(line, -1)]
    yield
  }
  const safe = best(worsts)
  return { strategy: worsts.map((_, action) => (action === safe ? 1 : 0)), worst: worsts[safe], terms: 0 }
}

/**
 * A barred move is deterred by a trace of the reply that bars it, which is too small for the solver to get right. So a
 * strategy is also tried with its traces removed, shrunk to suit the largest payoff, and put on every action.
 */
const repairs = (weights: Float64Array, bar: number): ReadonlyArray<Float64Array> => {
  const strategy = normalise(weights)
  const plain = withoutTraces(strategy)
  return [strategy, plain, withoutTraces(strategy, bar), normalise(plain.map((share) => share + 10 / bar))]
}

/** The game as the column player sees it. */
function* negatedTranspose(matrix: Matrix): Steps<Matrix> {
  const lines: Array<Float64Array> = []
  for (let column = 0; column < matrix[0].length; column++) {
    const line = new Float64Array(matrix.length)
    for (let row = 0; row < line.length; row++) line[row] = -matrix[row][column]
    lines.push(line)
    yield
  }
  return lines
}

/** The row strategy must win at least v, the last variable, against each column. The duals are the column strategy. */
function* constraintsOf(losses: Matrix, centre: number, unit: number): Steps<ReadonlyArray<Constraint>> {
  const rows = losses[0].length
  const variables = Int32Array.from({ length: rows + 1 }, (_, index) => index)
  const constraints: Array<Constraint> = []
  for (const line of losses) {
    const weights = new Float64Array(rows + 1).fill(1)
    for (let row = 0; row < rows; row++) weights[row] = clamped((line[row] + centre) / unit)
    constraints.push({ variables, weights, min: -Infinity, max: 0 })
    yield
  }
  return [...constraints, { variables: variables.subarray(0, rows), weights: Array(rows).fill(1), min: 1, max: 1 }]
}

/** With payoffs above 0, the y of greatest sum with My ≤ 1 is in proportion to the column strategy. */
function* inWholeNumbers(matrix: Matrix): Steps<Strategies> {
  const constraints = wholePayoffs(matrix).map((line) => [...line, 1n])
  const { values, duals } = yield* maximiseExactly(Array(matrix[0].length).fill(1n), constraints)
  return { row: duals, column: values }
}

/** Strategies whose gap is that of rounding. It fails rather than give others. */
export const solveMatrix = Effect.fnUntraced(function* (
  matrix: Matrix
): Effect.fn.Return<Strategies, InvalidParameter> {
  const size = matrix.length * matrix[0].length
  const pivoted = interruptibly(inWholeNumbers(matrix))
  if (size <= maxPivoted.outright) return yield* pivoted
  const losses = yield* interruptibly(negatedTranspose(matrix))
  let row = yield* interruptibly(safestAction(matrix))
  let column = yield* interruptibly(safestAction(losses))
  // The value lies between these, so they give a scale that no barred move has a say in.
  const lower = row.worst
  const upper = -column.worst
  if (lower >= upper) return { row: row.strategy, column: column.strategy }
  // Where 0 will do as the centre, a sparse game stays sparse.
  const centre = Math.min(upper, Math.max(lower, 0))
  const unit = upper - lower
  const constraints = yield* interruptibly(constraintsOf(losses, centre, unit))
  const bar =
    matrix.reduce((most, line) => Math.max(most, line[best(line)] - centre, centre - line[best(line, -1)]), 0) / unit
  const options = { ...accurately, solver: Math.min(matrix.length, losses.length) > 200 ? "ipm" : "simplex" }
  const shares = matrix.map(() => ({ gain: 0, min: 0, max: Infinity }))
  for (let attempt = 1; ; attempt++) {
    const outcome = yield* maximise(
      programme([...shares, { gain: 1, min: -Infinity, max: Infinity }], constraints, options)
    )
    if (outcome.status !== "optimal") return yield* size <= maxPivoted.forAnyAnswer ? pivoted : unsolved(outcome)
    row = yield* interruptibly(safest(matrix, [row.strategy, ...repairs(outcome.values.slice(0, -1), bar)]))
    column = yield* interruptibly(safest(losses, [column.strategy, ...repairs(outcome.duals.slice(0, -1), bar)]))
    const gap = -column.worst - row.worst
    if (gap > 1e-12 * unit && size <= maxPivoted.forAccuracy) return yield* pivoted
    if (gap <= 1e-6 * unit + 1e-13 * (Math.abs(centre) + row.terms + column.terms))
      return { row: row.strategy, column: column.strategy }
    // Within its tolerance HiGHS can profit from a negative share of a barred row, so those rows are left out.
    const abused = shares.filter((_, action) => outcome.values[action] < 0)
    if (abused.length === 0 || attempt === 4) {
      return yield* size <= maxPivoted.forAnyAnswer ? pivoted : unsolved({ status: "inaccurate", gap })
    }
    for (const share of abused) share.max = 0
  }
})
