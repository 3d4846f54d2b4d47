/**
 * MWEM (Hardt, Ligett and McSherry, "A Simple and Practical Algorithm for Differentially Private Data Release"), the
 * mirror of DualQuery. The data player runs Hedge over every row of the domain, and the query player best-responds in
 * private: it selects a query that the histogram gets wrong, and measures it.
 */
import * as Effect from "effect/Effect"
import { addScaled, dot } from "../maths/Matrix.ts"
import type { Budget } from "../grades/Grade.ts"
import { type Arguments, type Given, given } from "../grades/Written.ts"
import type { Neighbours } from "../kernel/Neighbours.ts"
import * as Query from "../kernel/Query.ts"
import { InvalidParameter, requireInteger } from "../numeric/InvalidParameter.ts"
import { interruptibly, type Steps } from "../effects/Steps.ts"
import type * as Domain from "./Domain.ts"
import { visiting } from "./Histogram.ts"
import { cellsOf, multiplyBy, projection, scale, sum, sumInto } from "./model/Factor.ts"
import { ofHistogram } from "./model/Model.ts"
import { allowedTables, requireAllowedRow } from "./model/Shape.ts"
import { pacing } from "./Progress.ts"
import { type Counts, spending } from "./Purse.ts"
import { countRows, type RowOptions } from "./RowCount.ts"
import { type Synthesiser, type Synthetic, synthetic } from "./Synthetic.ts"
import { holds, isMarginals, type Workload } from "./Workload.ts"

/** The settings of MWEM. */
export interface MwemOptions extends RowOptions {
  /** By default it follows from the budget and the number of rows, and is at most 50. */
  readonly rounds?: number | undefined
  /**
   * How often each round goes over all the measurements again, which is free. With 0 this is the algorithm of the
   * theorem: it measures single queries, and gives the average histogram.
   */
  readonly replays?: number
}

const maxUniverse = 2 ** 22

/** Noisy counts of disjoint parts of the universe. A row in a part past the last is in none of them. */
interface Evidence {
  readonly partOf: Int32Array
  readonly counts: Float64Array
}

/** One step of multiplicative weights, in place. Its size is the theorem's when `boldness` is 1. */
function* update(histogram: Float64Array, rows: number, { partOf, counts }: Evidence, boldness: number): Steps<void> {
  const predicted = sumInto(new Float64Array(counts.length + 1), partOf, histogram)
  const factors = predicted.map((count, part) =>
    part < counts.length ? Math.exp((boldness * (Math.min(rows, Math.max(0, counts[part])) - count)) / (2 * rows)) : 1
  )
  yield
  multiplyBy(histogram, partOf, scale(factors, rows / dot(factors, predicted)))
  yield
}

/** What to measure for a query. The rest of a marginal's cells come at no further cost. */
function* around<Name extends string, Row, N extends Neighbours>(
  workload: Workload<Name>,
  counts: Query.Stack<Row, "L1", N>,
  query: number,
  isWhole: boolean
): Steps<{ readonly asked: Counts<Row, N>; readonly partOf: Int32Array }> {
  const { domain } = workload
  const all = [...domain.sizes.keys()]
  if (isWhole && isMarginals(workload)) {
    const table = workload.tableOf(query)
    return { asked: Query.part(table)(counts), partOf: projection(domain.sizes, all, workload.tables[table]) }
  }
  const [condition, partOf] = [workload.condition(query), new Int32Array(cellsOf(domain.sizes, all))]
  yield* visiting(domain.sizes, (point, cell) => {
    partOf[cell] = holds(condition, point) ? 0 : 1
  })
  return { asked: Query.stack([Query.entry(query)(counts)]), partOf }
}

/** MWEM: multiplicative weights over all possible rows, corrected by the worst query in each round. */
export const mwem = <
  Name extends string,
  const B extends Budget,
  Call = unknown,
  Made extends Domain.Row<Name> = Domain.Row<Name>
>(
  workload: Workload<Name, Made>,
  ...[budget, options = {}]: Arguments<[budget: B, options?: MwemOptions], Call>
): Synthesiser<Name, Given<B, Call>, Synthetic<Name, Made>> => {
  const { domain } = workload
  const all = [...domain.sizes.keys()]
  const universe = cellsOf(domain.sizes, all)
  if (universe > maxUniverse) {
    const message = `MWEM keeps a weight for each of the domain's ${universe} rows, over its size cap of ${maxUniverse}: use AIM`
    throw new InvalidParameter({ parameter: "domain", message })
  }
  requireInteger("rounds", options.rounds ?? 1, 1, 10_000)
  const replays = requireInteger("replays", options.replays ?? 10, 0)
  // On a large domain the default takes the measurements in turn, a few each round.
  const maxReplayed = options.replays === undefined ? 2 ** 25 / universe : Infinity
  const allowed = new Float64Array(universe).fill(1)
  for (const { columns, values } of allowedTables(domain.sizes, domain.forbidden)) {
    multiplyBy(allowed, projection(domain.sizes, all, columns), values)
  }
  requireAllowedRow(allowed)
  const allowedRows = sum(allowed)
  const counting = countRows(domain, options)
  return (stream) =>
    spending(
      given<B, Call>(budget),
      workload.counts(stream),
      Effect.fnUntraced(function* (purse, counts) {
        const { rows, left } = yield* counting(purse, stream)
        // More rounds lower the data player's regret and raise the noise. The two meet near here.
        const signal = rows / purse.deviation(Query.stack([Query.entry(0)(counts)]), 1)
        const rounds = options.rounds ?? Math.min(50, Math.ceil(Math.sqrt(signal) / 2))
        const share = left / (2 * rounds)
        yield* Effect.yieldNow
        const histogram = scale(allowed.slice(), rows / allowedRows)
        const result = replays > 0 ? histogram : new Float64Array(universe)
        const evidence: Array<Evidence> = []
        const tell = pacing(options.onProgress)
        let replayed = 0
        function* learn(latest: Evidence): Steps<void> {
          yield* update(histogram, rows, latest, 1)
          if (replays > 0) evidence.push(latest)
          for (let step = Math.min(replays * evidence.length, maxReplayed); step > 0; step--) {
            yield* update(histogram, rows, evidence[replayed++ % evidence.length], 4)
          }
        }
        for (let round = 1; round <= rounds; round++) {
          yield* Effect.yieldNow
          if (replays === 0) addScaled(result, histogram, 1 / rounds)
          const offset = scale(yield* interruptibly(workload.answering(histogram)), -1)
          const { key } = yield* purse.select(counts.pipe(Query.affine({ offset }), Query.withNegations()), share)
          yield* Effect.yieldNow
          const { asked, partOf } = yield* interruptibly(around(workload, counts, key, replays > 0))
          yield* Effect.yieldNow
          yield* interruptibly(learn({ partOf, counts: (yield* purse.measure(asked, share)).counts }))
          tell(round / rounds, rounds - round)
        }
        return synthetic(domain, ofHistogram(domain, scale(result, 1 / rows), rows))
      })
    )
}
