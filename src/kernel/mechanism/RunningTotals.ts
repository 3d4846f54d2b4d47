/** Running totals over a source whose rows carry a time. The proofs are beside the designs. */
import * as Effect from "effect/Effect"
import * as Semaphore from "effect/Semaphore"
import type { Budget } from "../../grades/Grade.ts"
import * as ExactCost from "../../cost/ExactCost.ts"
import type { Arguments, Spent } from "../../grades/Written.ts"
import { invalid, requireOneOf } from "../../numeric/InvalidParameter.ts"
import type { RunningNoise, TreeNoise } from "../../reports/RunningNoise.ts"
import { dual } from "../../effects/Dual.ts"
import { designCorrelated } from "../correlated/Design.ts"
import { defaultStrategy } from "../../maths/Strategies.ts"
import type { Strategy } from "../../maths/Toeplitz.ts"
import { type FullSchedule, type Schedule, scheduleOf } from "../../numeric/Schedule.ts"
import type { ReleaseError } from "../Errors.ts"
import { type Aggregate, type AnyStatistic, type Metric, StatisticId } from "../query/Aggregate.ts"
import { guarded, indexFrom, type Numeric, reading } from "../query/Callback.ts"
import { recheck } from "../query/Recheck.ts"
import type { Pass } from "../query/Sink.ts"
import { copyOf } from "../table/Copy.ts"
import type { MetricFor } from "./Additive.ts"
import { type Mechanism, make } from "./Plan.ts"
import { designTree } from "./PrefixTree.ts"
import { validating } from "../../effects/Invalid.ts"
import { draw } from "./Run.ts"
import { admit, type RunningDesign } from "./RunningDesign.ts"
import { filing, scanAt } from "./Scan.ts"

interface Steps<Row, Out> {
  /**
   * Closes the next leaf and gives the noisy total of all leaves so far. It reads that leaf's rows alone. They go through
   * `query` if one is given; it may depend on earlier totals, within the first query's bounds.
   */
  readonly next: (query?: Aggregate<Row, Out, Metric>) => Effect.Effect<Out, ReleaseError>
}

/** The handle of `Mechanism.tree`. */
export interface RunningTotals<Row, Out> extends Steps<Row, Out>, TreeNoise {}

/** The handle of `Mechanism.correlated`. */
export interface CorrelatedTotals<Row, Out> extends Steps<Row, Out>, RunningNoise {}

type LeafOf<Row> = (row: Row) => Numeric | ArrayLike<Numeric>

/** The leaves that a row counts in: of those that it names, the earliest that keep to the schedule. */
const scheduling = <Row>(
  step: string,
  leafOf: LeafOf<Row>,
  schedule: FullSchedule
): ((row: Row) => ReadonlyArray<number>) => {
  const { leaves, participations, separation } = schedule
  const named = guarded(step, leafOf)
  let kept: Array<number>
  const readList = reading(step, (list: ArrayLike<Numeric>) => {
    kept = []
    const valid = Array.from(list, (leaf) => indexFrom(leaf, leaves)).filter((leaf) => leaf !== undefined)
    for (const leaf of valid.sort((a, b) => a - b)) {
      if (kept.length < participations && leaf >= (kept.at(-1) ?? -Infinity) + separation) kept.push(leaf)
    }
    return true
  })
  return (row) => {
    const given = named(row)
    if (typeof given === "object") return readList(given) ? kept : []
    const leaf = indexFrom(given, leaves)
    return leaf === undefined ? [] : [leaf]
  }
}

const running = <Row, Out, Facts>(
  step: string,
  statistic: AnyStatistic<Row, Out>,
  design: RunningDesign<Out, Facts>,
  leafOf: LeafOf<Row>,
  schedule: FullSchedule
): Mechanism<Row, Steps<Row, Out> & RunningNoise & Facts, never> =>
  make<Row, Steps<Row, Out> & RunningNoise & Facts, never, never>({
    event: design.event,
    // A replaced row, or a person, could touch other leaves.
    neighbours: requireOneOf("neighbours", statistic.neighbours, ["addRemove"]),
    open: () => {
      const leavesOf = scheduling(step, leafOf, schedule)
      const empty = statistic.open()
      const { sink, positionsOf } = filing<Row>((row, _, join) => leavesOf(row).forEach(join))
      // A leaf of one row cannot show that its query keeps state, so these rows are asked about before and after it.
      const probes: Array<Row> = []
      const probe = (row: Row, pass: Pass): void => {
        if (probes.length < 2) probes.push(pass.copy(row))
        leavesOf(row)
      }
      return {
        sinks: [Object.assign(sink, { probe })],
        finish: (session) =>
          Effect.map(Semaphore.make(1), (turn) => {
            const close = design.instantiate(session.sampler)
            let leaf = 0
            const next = Effect.fnUntraced(
              function* (other?: Aggregate<Row, Out, Metric>) {
                const query = other ? yield* validating(() => admit(statistic, other[StatisticId])) : statistic
                const positions = positionsOf(leaf)
                // Another query is opened even on no rows, lest its refusal show that there are some.
                const fold = other || positions.length > 0 ? yield* draw(session, query.open) : empty
                const check = positions.length === 1 && fold.sink.probe && recheck(fold.sink.probe, probes, copyOf)
                if (positions.length > 0) yield* scanAt(session, Effect.succeed(positions))(fold.sink, session.sampler)
                return yield* draw(session, () => {
                  if (check) check()
                  const total = close(fold.totals())
                  leaf++
                  return total
                })
              },
              (closing) => turn.withPermit(closing)
            )
            return { ...design.noise, next }
          })
      }
    }
  })

/**
 * Opens a tree over a count, a vector sum or an outer product, for one charge. `leafOf` gives a row's time.
 *
 * Leaves count from 0 to `leaves` − 1, and a row with any other is left out. A query whose leaves would not add up,
 * such as a distinct count or a join, is refused. Like every handle, this one may be used from any fiber.
 */
export const tree = dual<
  <Out, Row, const B extends Budget, Call = unknown>(
    self: Aggregate<Row, Out, MetricFor<B>>,
    ...args: Arguments<[budget: B, options: { readonly leaves: number; readonly leafOf: (row: Row) => Numeric }], Call>
  ) => Mechanism<Row, RunningTotals<Row, Out>, Spent<B, Call>>
>()(
  <Row, const B extends Budget, Call = unknown>(
    ...[budget, options]: Arguments<
      [budget: B, options: { readonly leaves: number; readonly leafOf: (row: Row) => Numeric }],
      Call
    >
  ) =>
    <Out>(query: Aggregate<Row, Out, MetricFor<B>>): Mechanism<Row, RunningTotals<Row, Out>, Spent<B, Call>> => {
      const { leaves, leafOf } = options
      const design = designTree(query[StatisticId], budget, leaves)
      return running("Mechanism.tree", query[StatisticId], design, leafOf, { leaves, participations: 1, separation: 1 })
    }
)

/** What `correlated` takes beside a budget. */
export interface CorrelatedOptions extends Schedule {
  /** By default, `Strategy.buffered` for this schedule. */
  readonly strategy?: Strategy | undefined
}

/** Laplace noise gains nothing from a strategy, so a budget of ε alone gets a tree. */
export const designRunning = <Row, Out>(
  statistic: AnyStatistic<Row, Out>,
  budget: Budget,
  options: CorrelatedOptions
): RunningDesign<Out> => {
  const schedule = scheduleOf(options)
  if (!ExactCost.isPure(budget))
    return designCorrelated(statistic, budget, schedule, options.strategy ?? defaultStrategy(schedule))
  if (options.strategy || schedule.participations > 1)
    throw invalid("budget", "one with δ, ρ or μ, for a strategy or participations", "pure")
  return designTree(statistic, budget, schedule.leaves)
}

/**
 * Opens running totals with correlated noise, for one charge. They are several times more accurate than a tree's.
 * `leafOf` gives a row's leaf, or a list of them: the row counts in the earliest that keep to the schedule.
 *
 * Later leaves take back part of the noise of earlier ones. It takes the same queries and leaves as `tree`, and with ε
 * alone it is a tree of Laplace noise.
 *
 * @example
 * ```ts
 * import { Effect } from "effect"
 * import { Mechanism, Query } from "epsilonic"
 *
 * const visitsSoFar = Query.rows<{ day: number }>().pipe(
 *   Query.count(),
 *   Mechanism.correlated({ rho: 0.5 }, { leaves: 7, leafOf: (visit) => visit.day }),
 *   Mechanism.mapEffect((totals) => Effect.replicateEffect(totals.next(), 7))
 * )
 * console.log(Mechanism.cost(visitsSoFar)) // => { _tag: 'Zcdp', rho: 0.5 }
 * ```
 */
export const correlated = dual<
  <Out, Row, const B extends Budget, Call = unknown>(
    self: Aggregate<Row, Out, MetricFor<B>>,
    ...args: Arguments<[budget: B, options: CorrelatedOptions & { readonly leafOf: LeafOf<Row> }], Call>
  ) => Mechanism<Row, CorrelatedTotals<Row, Out>, Spent<B, Call>>
>()(
  <Row, const B extends Budget, Call = unknown>(
    ...[budget, options]: Arguments<[budget: B, options: CorrelatedOptions & { readonly leafOf: LeafOf<Row> }], Call>
  ) =>
    <Out>(query: Aggregate<Row, Out, MetricFor<B>>): Mechanism<Row, CorrelatedTotals<Row, Out>, Spent<B, Call>> => {
      const design = designRunning(query[StatisticId], budget, options)
      return running("Mechanism.correlated", query[StatisticId], design, options.leafOf, scheduleOf(options))
    }
)
