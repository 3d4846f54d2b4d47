/**
 * Keeps a query's exact totals between the rounds of a mechanism, so that the data is read once.
 *
 * Proof that no output changes, but that the query's coins are drawn once: totals are kept for one run on one session, and are handed only to a pass of that
 * session that would have computed them from the same rows. Every other use of the kept query, under sampling, in a
 * partition, beside other queries or on another source, arrives with another sink or session, and reads its own rows.
 */
import * as Effect from "effect/Effect"
import type { Integers } from "../../noise/Integers.ts"
import { dual } from "../../effects/Dual.ts"
import type { Neighbours } from "../Neighbours.ts"
import { type Aggregate, type Fold, type Metric, StatisticId } from "../query/Aggregate.ts"
import type { Pass, Sink } from "../query/Sink.ts"
import type { Any, CostOf, OutputOf, Regraded, Session } from "./Plan.ts"
import { make, planOf } from "./Plan.ts"
import type { Scan } from "./Scan.ts"

type AnyQuery = Aggregate<never, unknown, Metric, Neighbours>

/** A pass that starts only when a row arrives, and that can be given its result instead. */
interface LazyFold extends Fold<never> {
  readonly adopt: (totals: Integers) => void
}

const lazily = (open: () => Fold<never>, canCount: boolean): LazyFold => {
  let fold: Fold<never> | undefined
  let adopted: Integers | undefined
  return {
    sink: Object.assign((row: never, pass: Pass) => (fold ??= open()).sink(row, pass), {
      probe: (row: never, pass: Pass) => (fold ??= open()).sink.probe?.(row, pass),
      counts: canCount ? (row: never, pass: Pass) => (fold ??= open()).sink.counts?.(row, pass) === true : undefined
    }),
    totals: () => adopted ?? (fold ??= open()).totals(),
    adopt: (totals) => {
      adopted = totals
    }
  }
}

const remembering = <Row>(session: Session<Row>, passes: WeakMap<Sink<never>, LazyFold>): Session<Row> => {
  let kept: Integers | undefined
  const scan: Scan<Row> = (sink, sampler) =>
    Effect.suspend(() => {
      const pass = passes.get(sink)
      if (pass === undefined) return session.scan(sink, sampler)
      if (kept !== undefined) return Effect.succeed(pass.adopt(kept))
      return Effect.map(session.scan(sink, sampler), () => {
        kept = pass.totals()
      })
    })
  return { ...session, scan: Object.assign(scan, { table: session.scan.table }) }
}

/** The mechanism that `use` builds, in which rounds that ask only about `kept`, or queries derived from it, share one pass. So they also share the coins of its caps and of `mapRandom`. */
export const keeping = dual<
  <Q extends AnyQuery, M extends Any>(query: Q, use: (kept: Q) => M) => Regraded<M, OutputOf<M>, CostOf<M>>
>()(<Q extends AnyQuery, M extends Any>(use: (kept: Q) => M) => (query: Q): Regraded<M, OutputOf<M>, CostOf<M>> => {
  const statistic = query[StatisticId]
  const passes = new WeakMap<Sink<never>, LazyFold>()
  let canCount = false
  const open = (): LazyFold => {
    const pass = lazily(statistic.open, canCount)
    passes.set(pass.sink, pass)
    return pass
  }
  const plan = planOf(use({ ...query, [StatisticId]: { ...statistic, open } }))
  return make({
    event: plan.event,
    neighbours: plan.neighbours,
    open: () => {
      // Opening the query here also refuses its callbacks before the charge.
      canCount = statistic.open().sink.counts !== undefined
      const { finish, ...pass } = plan.open()
      return { ...pass, finish: (session) => finish(remembering(session, passes)) }
    }
  })
})
