/**
 * DualQuery (Gaboardi, Gallego Arias, Hsu, Roth and Wu, "Dual Query: Practical Private Query Release for High
 * Dimensional Data"). The query player runs Hedge over the queries and their negations, gaining what the synthetic
 * rows so far get wrong. The data player sees only samples of that strategy, and answers with one more row.
 */
import * as Effect from "effect/Effect"
import type { Budget, Unknown } from "../../grades/Grade.ts"
import { type Arguments, type Given, given } from "../../grades/Written.ts"
import * as Mechanism from "../../dsl/Mechanism.ts"
import type { Neighbours } from "../../kernel/Neighbours.ts"
import * as Query from "../../kernel/Query.ts"
import { invalid, requireInteger } from "../../numeric/InvalidParameter.ts"
import { SeededRandom } from "../../maths/SeededRandom.ts"
import type * as Domain from "../Domain.ts"
import { pacing } from "../Progress.ts"
import { type Purse, spending } from "../Purse.ts"
import { countRows, type RowOptions } from "../RowCount.ts"
import { type Synthesiser, type Synthetic, synthetic } from "../Synthetic.ts"
import type { Point, Workload } from "../Workload.ts"
import { type Settings, sampleEpsilon, totalEpsilon, totalRho } from "./Bounds.ts"
import { type Demand, localSearch, type Oracle, thresholds } from "./Oracle.ts"

/** The settings of DualQuery. */
export interface Options extends RowOptions {
  /** By default these follow from the budget and the number of rows. The rate is then the most that it pays for. */
  readonly rounds?: number | undefined
  readonly samples?: number | undefined
  /** By default the threshold oracle for thresholds, and local search for the rest. */
  readonly oracle?: Oracle<Point | Effect.Effect<Point>>
}

export interface Played<Name extends string = string, Made = Domain.Row<Name>> extends Synthetic<Name, Made> {
  readonly settings: Settings
}

/** One round of DualQuery, whose cost depends on its number. */
export interface Round extends Omit<Settings, "rounds"> {
  /** Counted from 1, and at least 2: the first round's strategy is uniform, and free. */
  readonly round: number
  /** The public number of rows, which turns counts into shares. */
  readonly rows: number
  /** How many of the data player's rows so far satisfy each query. */
  readonly hits: Float64Array
}

/**
 * Draws from the query player's strategy. Hedge's weight of a query is exp(η × score / n), with the whole number
 * (t − 1) × count − n × hits as its score, so each draw is an exponential mechanism, at ε = 2η(t − 1) / n for each row.
 */
export const sampleQueries = <Row, N extends Neighbours>(
  counts: Query.Aggregate<Row, unknown, Query.Metric, N, number>,
  { round, rows, hits, rate, samples }: Round
): Mechanism.Mechanism<Row, ReadonlyArray<Query.Signed<number>>, Unknown, N> => {
  const offset = new Float64Array(hits.length)
  for (let query = 0; query < hits.length; query++) offset[query] = -rows * hits[query]
  const epsilon = sampleEpsilon(rate, requireInteger("round", round, 2), rows) * Query.sensitivity(counts).lInf
  const scores = counts.pipe(Query.affine({ scale: round - 1, offset }), Query.withNegations())
  return Mechanism.exponentialSamples({ epsilon }, samples)(scores)
}

const maxRounds = 1000
const leastRate = 3

/** Tuned, and far from the provable settings: few samples and a high rate, with as many rounds as that allows. */
const settingsWithin = (
  purse: Pick<Purse<never, Neighbours>, "isPure" | "amount">,
  share: number,
  people: number,
  options: Options
): Settings => {
  /** The rate at which these rounds and samples spend the whole share. */
  const rateFor = (rounds: number, samples: number): number =>
    purse.isPure
      ? (purse.amount * share) / totalEpsilon({ rounds, samples, rate: 1 }, people)
      : Math.sqrt((purse.amount * share) / totalRho({ rounds, samples, rate: 1 }, people))
  const samples = options.samples ?? (purse.isPure ? 12 : 24)
  let rounds = options.rounds ?? 2
  if (options.rounds === undefined) while (rounds < maxRounds && rateFor(rounds + 1, samples) >= leastRate) rounds++
  return { rounds, samples, rate: rateFor(rounds, samples) }
}

const demandsOf = (workload: Workload, drawn: ReadonlyArray<Query.Signed<number>>): ReadonlyArray<Demand> => {
  const weights = new Map<number, number>()
  for (const { key, sign } of drawn) weights.set(key, (weights.get(key) ?? 0) + sign)
  return [...weights].flatMap(([query, weight]) =>
    weight === 0 ? [] : [{ condition: workload.condition(query), weight }]
  )
}

/** DualQuery: a table with one row for each round of the game between queries and data. */
export const dualQuery = <
  Name extends string,
  const B extends Budget,
  Call = unknown,
  Made extends Domain.Row<Name> = Domain.Row<Name>
>(
  workload: Workload<Name, Made>,
  ...[budget, options = {}]: Arguments<[budget: B, options?: Options], Call>
): Synthesiser<Name, Given<B, Call>, Played<Name, Made>> => {
  if (workload.domain.forbidden.length > 0) {
    throw invalid("the method", "AIM, MST or MWEM, for a domain with forbidden combinations", "DualQuery")
  }
  requireInteger("rounds", options.rounds ?? 2, 2, 2 ** 20)
  requireInteger("samples", options.samples ?? 1, 1, 2 ** 24)
  const oracle = (options.oracle ?? (workload.kind === "thresholds" ? thresholds : localSearch()))(workload)
  const counting = countRows(workload.domain, options)
  return (stream) =>
    spending(
      given<B, Call>(budget),
      workload.counts(stream),
      Effect.fnUntraced(function* (purse, counts) {
        const { rows, left } = yield* counting(purse, stream)
        const settings = settingsWithin(purse, left, rows / Query.sensitivity(counts).lInf, options)
        const [respond, random] = [yield* oracle, new SeededRandom("oracle")]
        const anyQuery = (): Query.Signed<number> => ({
          key: random.below(workload.size),
          sign: random.word() < 0 ? -1 : 1
        })
        const hits = new Float64Array(workload.size)
        const points: Array<Point> = []
        const tell = pacing(options.onProgress)
        for (let round = 1; round <= settings.rounds; round++) {
          const drawn =
            round === 1
              ? Array.from({ length: settings.samples }, anyQuery)
              : yield* purse.spend(sampleQueries(counts, { ...settings, round, rows, hits }))
          const answer = respond(demandsOf(workload, drawn), random)
          points.push(Effect.isEffect(answer) ? yield* answer : answer)
          workload.tally(points[round - 1], 1, hits)
          // The second round is the one that reads the rows.
          if (round > 1) tell(round / settings.rounds, settings.rounds - round)
          yield* Effect.yieldNow
        }
        const codes = workload.domain.sizes.map((_, column) => Int32Array.from(points, (point) => point[column]))
        return { ...synthetic(workload.domain, { total: rows, codes }), settings }
      })
    )
}
