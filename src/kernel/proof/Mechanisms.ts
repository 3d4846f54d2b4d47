/**
 * Proved programs as mechanisms on real queries.
 *
 * Proof: answers are whole steps of one grid. A neighbour's answers can be reached by a chain of at most n lists, each
 * adjacent to the last by one step in the program's sense. With every scale widened n times, each link changes the
 * log-probability of any transcript by at most the checker's cost over n, and the links add up.
 */
import * as Effect from "effect/Effect"
import { opaque, type Release } from "../../accounting/Event.ts"
import * as ExactCost from "../../cost/ExactCost.ts"
import type { Pure } from "../../grades/Grade.ts"
import type { Sampler } from "../../noise/Sampler.ts"
import { invalid, requireInteger, requirePositive } from "../../numeric/InvalidParameter.ts"
import * as Rational from "../../numeric/Rational.ts"
import type { ReleaseError } from "../Errors.ts"
import { commonNeighbours, type Mechanism, make } from "../mechanism/Plan.ts"
import { draw } from "../mechanism/Run.ts"
import type { Neighbours } from "../Neighbours.ts"
import { type Aggregate, assumptionsIn, type Metric, type Sensitivity } from "../query/Aggregate.ts"
import { gridFor } from "../query/Bounds.ts"
import { PipelineId, type Rows } from "../query/Rows.ts"
import { asking, closed, handing, reading, statisticOf } from "./Answers.ts"
import { type Program, partsOf } from "../../prover/Program.ts"
import { misuse } from "../../prover/language/Scope.ts"
import { provedCost } from "./Prove.ts"
import { compile, type Run } from "../../checker/Interpreter.ts"
import type { Adjacency } from "../../checker/Syntax.ts"

/** A power of two is taken exactly, and any other grid as the decimal that it prints as. */
const fractionOf = (grid: number): Rational.Rational =>
  Number.isInteger(Math.log2(grid)) ? Rational.fromDouble(grid) : Rational.fromDecimal(grid)

/** The runs of a proved program whose neighbours are `links` apart, and the event that they emit. */
const calibrated = (
  program: Program,
  grid: Rational.Rational,
  links: bigint,
  subject: string
): { readonly event: Release; readonly open: (sampler: Sampler) => Run } => {
  const { name, claim, syntax } = partsOf(program)
  const widening = Rational.max(Rational.one, Rational.divide(provedCost(program), claim.amount))
  const sensitivity = Rational.toDecimal(Rational.multiply(grid, Rational.make(links)), "up", 6)
  const label = `${name}, proved by alignment, on ${subject} of sensitivity ${sensitivity}`
  return {
    event: { ...opaque(label, ExactCost.approx(claim.amount)), grid: Rational.toDouble(grid, "up") },
    open: compile(syntax, grid)(Rational.multiply(widening, Rational.make(links)))
  }
}

/** A query's bounds in steps of its own grid, which is `multiple` steps of the common one. */
interface Part {
  readonly sensitivity: Sensitivity
  readonly multiple: bigint
}

/**
 * The links between neighbours. For `all` each link moves every answer that still differs, and for `one` a single
 * answer. For `monotone` some links raise answers and the rest lower them: within one query that takes as many as the
 * greatest rise plus the greatest fall, which is its range if it has both.
 */
const linksOf = (adjacency: Adjacency, parts: ReadonlyArray<Part>): bigint => {
  const inSteps = (norm: (sensitivity: Sensitivity) => number): ReadonlyArray<bigint> =>
    parts.map(({ sensitivity, multiple }) => {
      if (Number.isFinite(norm(sensitivity))) return BigInt(Math.ceil(norm(sensitivity))) * multiple
      throw misuse(
        'a program with queries: "one" needs a bound on how far a row moves all the answers together, and this query ' +
          'has no such L1 bound, as Query.scores has none. Prove the program for queries: "all", or use a count or a sum'
      )
    })
  if (adjacency === "one") return inSteps(({ l1 }) => l1).reduce((a, b) => a + b)
  const widest = inSteps(({ lInf }) => lInf).reduce((a, b) => (a > b ? a : b))
  if (adjacency === "all") return widest
  return parts.length > 1 ? 2n * widest : inSteps(({ lInf, range }) => Math.min(2 * lInf, Math.max(lInf, range)))[0]
}

/** What a program gave on a list of queries. */
export interface Transcript<out A, out B> {
  /** What the steps emitted, in order. */
  readonly outputs: ReadonlyArray<Exclude<A, undefined>>
  /** What `finish` emitted. */
  readonly result: B
}

/** Between so many steps, other fibers and timers get a turn. */
const stepsInTurn = 4096

/**
 * Runs a program on the entries of one query, or of a list of queries, in one pass over the rows. The noise is scaled
 * to their sensitivity. It throws `InvalidParameter` unless the program's claim is proved.
 *
 * The noise is drawn on the queries' own grid, so counts stay whole.
 */
export const over =
  <Row, N extends Neighbours>(
    queries: Aggregate<Row, unknown, Metric, N> | ReadonlyArray<Aggregate<Row, unknown, Metric, N>>
  ) =>
  <A, B, E extends number>(program: Program<A, B, E>): Mechanism<Row, Transcript<A, B>, Pure<E>, N> => {
    const statistics = [queries].flat().map(statisticOf)
    requireInteger("the number of queries", statistics.length)
    const grids = statistics.map(({ grid }) => fractionOf(grid))
    // The greatest fraction of which every grid is a whole multiple.
    const grid = grids.reduce((a, b) => Rational.divide(a, Rational.make(Rational.divide(a, b).numerator)))
    const parts = statistics.map(({ sensitivity }, index) => ({
      sensitivity,
      multiple: Rational.divide(grids[index], grid).numerator
    }))
    const size = statistics.reduce((sum, statistic) => sum + statistic.size, 0)
    const { event, open } = calibrated(
      program,
      grid,
      linksOf(partsOf(program).syntax.adjacency, parts),
      `${size} answers`
    )
    return make<Row, Transcript<A, B>, never, never>({
      event: { ...event, assumptions: assumptionsIn(statistics) },
      neighbours: commonNeighbours(statistics),
      open: () =>
        reading(statistics, (totals, session) =>
          Effect.gen(function* () {
            const run = yield* draw(session, open)
            const outputs: Array<unknown> = []
            let part = 0
            let entry = 0
            const isOver = (): boolean => part === totals.length || run.isHalted()
            const turn = draw(session, () => {
              for (let left = stepsInTurn; left > 0 && !isOver(); left--) {
                if (entry === totals[part].length) {
                  part++
                  entry = 0
                  continue
                }
                const output = run.step(BigInt(totals[part][entry++]) * parts[part].multiple)
                if (output !== undefined) outputs.push(output)
              }
            })
            for (yield* turn; !isOver(); yield* turn) yield* Effect.yieldNow
            return { outputs, result: yield* draw(session, run.finish) } as Transcript<A, B>
          })
        )
    })
  }

/** A running program. It is paid for; asking costs nothing more. */
export interface Handle<Row, N extends Neighbours, A, B> {
  /** Gives a one-number query to the program's step, and returns what that emits. Refused once it has halted. */
  readonly ask: (query: Aggregate<Row, number, Metric, N>) => Effect.Effect<A, ReleaseError>
  readonly isHalted: Effect.Effect<boolean>
  /** Halts the program, and returns what its `finish` emits. Refused the second time. */
  readonly finish: Effect.Effect<B, ReleaseError>
}

/** The queries that an interactive program will be asked. */
export interface Options {
  /** The greatest sensitivity of any of them, to which the noise is scaled: 1 by default. */
  readonly sensitivity?: number
  /** Answers are rounded down to multiples of this, and so is noise. By default, about a billionth of the sensitivity. */
  readonly step?: number
}

/** Rounding a query's bounds to its grid may take its sensitivity past the stated one, by less than this factor. */
const roundedBounds = Rational.fromDecimal(1.000001)

/**
 * Opens a program for queries that are chosen one by one, from its earlier outputs. `rows` fixes the relation. It
 * throws `InvalidParameter` unless the program's claim is proved.
 */
export const interactive =
  <Row, N extends Neighbours>(rows: Rows<Row, unknown, N>, options: Options = {}) =>
  <A, B, E extends number>(program: Program<A, B, E>): Mechanism<Row, Handle<Row, N, A, B>, Pure<E>, N> => {
    const { name, syntax } = partsOf(program)
    if (syntax.adjacency === "one") {
      throw invalid("queries", `"all" or "monotone" if they are chosen one by one, since a row may move each`, "one")
    }
    const sensitivity = requirePositive("sensitivity", options.sensitivity ?? 1)
    const grid = fractionOf(requirePositive("step", options.step ?? gridFor("sensitivity", sensitivity)))
    const steps = Rational.make(Rational.ceil(Rational.divide(fractionOf(sensitivity), grid)))
    // Separate queries may move in opposite directions.
    const links = (syntax.adjacency === "monotone" ? 2n : 1n) * steps.numerator
    const { event, open } = calibrated(program, grid, links, "queries")
    return handing<Row, Handle<Row, N, A, B>>(event, rows[PipelineId].neighbours, (session) => {
      const run = open(session.sampler)
      const ask = asking(session, run.isHalted, `${name} has halted`)
      let isFinished = false
      return {
        ask: (query) =>
          ask(query, (statistic) => {
            const wanted = Rational.divide(fractionOf(statistic.grid), grid)
            // Totals that differ by at most lInf differ by at most `steps` once scaled by this and rounded down.
            const most = Rational.divide(steps, Rational.fromDouble(statistic.sensitivity.lInf))
            if (Rational.compare(wanted, Rational.multiply(most, roundedBounds)) > 0) {
              const expected = `at most the ${sensitivity} that Proof.interactive was given`
              throw invalid("the query's sensitivity", expected, statistic.sensitivity.lInf * statistic.grid)
            }
            const { numerator, denominator } = Rational.compare(wanted, most) > 0 ? most : wanted
            return (total) => run.step(Rational.floor({ numerator: total * numerator, denominator })) as A
          }),
        isHalted: Effect.sync(run.isHalted),
        finish: draw(session, () => {
          if (isFinished) throw closed(`${name} has finished`)
          isFinished = true
          return run.finish() as B
        })
      }
    })
  }
