/** The exact answers of real queries, for a program's run. */
import * as Effect from "effect/Effect"
import { nothing, opaque, type Release } from "../../accounting/Event.ts"
import * as ExactCost from "../../cost/ExactCost.ts"
import type { Integers } from "../../noise/Integers.ts"
import { invalid } from "../../numeric/InvalidParameter.ts"
import { type ReleaseError, ReleaseRefused } from "../Errors.ts"
import { make, type Mechanism, type Round, type Session } from "../mechanism/Plan.ts"
import { catchInvalid } from "../../effects/Invalid.ts"
import { draw, runPaid } from "../mechanism/Run.ts"
import type { Neighbours } from "../Neighbours.ts"
import { type Aggregate, type AnyStatistic, type Metric, shownOf, StatisticId } from "../query/Aggregate.ts"
import { wrongKind } from "../../prover/language/Scope.ts"

export const statisticOf = <Row>(query: Aggregate<Row, unknown, Metric, Neighbours>): AnyStatistic<Row> => {
  if (typeof query === "object" && query !== null && StatisticId in query) return shownOf(query)
  throw wrongKind("query", "an aggregate, such as rows.pipe(Query.count())", query)
}

/** One pass that evaluates the queries, and what is done with their totals. */
export const reading = <Row, A>(
  statistics: ReadonlyArray<AnyStatistic<Row>>,
  use: (totals: ReadonlyArray<Integers>, session: Session<Row>) => Effect.Effect<A, ReleaseError>
): Round<Row, A, never, never> => {
  const folds = statistics.map((statistic) => statistic.open())
  return {
    sinks: folds.map(({ sink }) => sink),
    finish: (session) =>
      Effect.suspend(() =>
        use(
          folds.map(({ totals }) => totals()),
          session
        )
      )
  }
}

export const closed = (message: string): ReleaseRefused => new ReleaseRefused({ reason: "closed", message })

/**
 * Puts one-number queries to a run until it halts. `prepare` may refuse a query before any row is read. The step that
 * it gives is synchronous, so racing fibers cannot both take the last one.
 */
export const asking =
  <Row>(session: Session<Row>, isHalted: () => boolean, whyClosed: string) =>
  <A>(
    query: Aggregate<Row, number, Metric, Neighbours>,
    prepare: (statistic: AnyStatistic<Row>) => (total: bigint) => A
  ): Effect.Effect<A, ReleaseError> =>
    catchInvalid(
      Effect.suspend(() => {
        const statistic = statisticOf(query)
        if (statistic.size !== 1) throw invalid("query", "one number", statistic.label)
        const step = prepare(statistic)
        if (isHalted()) return Effect.fail(closed(whyClosed))
        const answer = ([[total]]: ReadonlyArray<Integers>): Effect.Effect<A, ReleaseError> =>
          draw(session, () => {
            if (isHalted()) throw closed(whyClosed)
            return step(BigInt(total))
          })
        const { label, grid, assumptions, neighbours } = statistic
        const asked = runPaid({ event: nothing, neighbours, open: () => reading([statistic], answer) }, session)
        if (!assumptions?.length) return asked
        return Effect.andThen(
          session.disclose({ ...opaque(label, ExactCost.zero("epsilon"), assumptions), grid }),
          asked
        )
      })
    )

/** A mechanism that reads nothing until it is asked. `start` makes its handle, and may draw. */
export const handing = <Row, Handle>(
  event: Release,
  neighbours: Neighbours,
  start: (session: Session<Row>) => Handle
): Mechanism<Row, Handle, never, unknown> =>
  make<Row, Handle, never, never>({
    event,
    neighbours,
    open: () => ({ sinks: [], finish: (session) => draw(session, () => start(session)) })
  })
