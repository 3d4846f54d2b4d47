/**
 * The trusted side of a board: it takes rows in, and lets only charged releases out.
 *
 * Proof. Until the replaced user arrives, the two worlds run alike. Fix all of that past, its noise included. Every
 * later user's row is a function of the earlier postings and of that user alone, so the rows differ in one position.
 * Each release keeps its guarantee given that past, as no noise from it ever meets the replaced row:
 * - a history's release reads only the users who came before it began, so it either misses that row or begins after it;
 * - running totals draw fresh noise for each leaf when it is closed, and add it to exact sums.
 * The filter bounds the releases' adaptive, concurrent composition (Haney and others, "Concurrent Composition for
 * Interactive Differential Privacy with Adaptive Privacy-Loss Parameters").
 *
 * Routing. The past fixes the user's lane. No other lane sees the row, so they are post-processing, and the same
 * argument holds that one lane to the router's budget. Parallel composition alone would not do for δ > 0: a curator
 * could try many lanes, and send the user to one whose δ event has happened (Henzinger, Safavi and Vadhan, "Concurrent
 * Composition for Differentially Private Continual Mechanisms"). So any new handle must keep its guarantee given the past.
 */
import * as Effect from "effect/Effect"
import { deferred } from "../../accounting/Event.ts"
import * as ExactCost from "../../cost/ExactCost.ts"
import { invalid, requireInteger } from "../../numeric/InvalidParameter.ts"
import type { ReleaseError } from "../Errors.ts"
import { underFilter } from "../mechanism/Filter.ts"
import { planOf, type Session } from "../mechanism/Plan.ts"
import { designTree } from "../mechanism/PrefixTree.ts"
import { validating } from "../../effects/Invalid.ts"
import { draw, asPostProcessing, refuseNested, run } from "../mechanism/Run.ts"
import type { RunningDesign } from "../mechanism/RunningDesign.ts"
import { designRunning } from "../mechanism/RunningTotals.ts"
import { mismatch } from "../Neighbours.ts"
import { type Aggregate, type AnyStatistic, type Metric, StatisticId } from "../query/Aggregate.ts"
import { brokenCapIn, PrivacyFilter } from "../source/PrivacyFilter.ts"
import { type Billboard, BillboardId, type Board, type Leaves, type Router, type Totals } from "./Board.ts"
import { onlineTotals } from "./OnlineTotals.ts"
import { store } from "./Store.ts"

export class BoardState<Row> {
  readonly filter: PrivacyFilter
  readonly #session: Session<never>
  readonly #listeners: Array<(row: Row) => void> = []
  /** The selected lane of each router. */
  readonly #lanes: Array<BoardState<Row> | undefined> = []
  #users = 0
  #dueAt = Infinity
  #curate: Effect.Effect<void, ReleaseError> = Effect.void

  constructor(budget: ExactCost.ExactCost, outer: Session<never>) {
    this.filter = new PrivacyFilter(budget)
    this.#session = underFilter(outer, this.filter)
  }

  append(row: Row): void {
    this.#users++
    for (let index = 0; index < this.#listeners.length; index++) this.#listeners[index](row)
    for (let index = 0; index < this.#lanes.length; index++) this.#lanes[index]?.append(row)
  }

  /** Whether this curator, or a guest's, must run before the next user. It depends on public counts alone. */
  get isDue(): boolean {
    if (this.#users >= this.#dueAt) return true
    for (let index = 0; index < this.#lanes.length; index++) if (this.#lanes[index]?.isDue) return true
    return false
  }

  readonly update: Effect.Effect<void, ReleaseError> = Effect.suspend(() => {
    const lane = this.#lanes.find((selected) => selected?.isDue)
    if (lane) return Effect.flatMap(lane.update, () => this.update)
    return this.#users >= this.#dueAt ? this.#curate : Effect.void
  })

  /** Starts a curator here, and gives a view of its last posting. */
  start<State>(
    start: Billboard<Row, State, unknown>[typeof BillboardId]["start"]
  ): Effect.Effect<() => State, ReleaseError> {
    let posted: State
    return Effect.flatMap(start(this.board), (curator) => {
      this.#curate = Effect.flatMap(curator, ({ state, users }) => {
        if (!(users >= 1)) return Effect.fail(invalid("users", "1 or more in a posting", users))
        posted = state
        this.#dueAt = this.#users + users
        return Effect.void
      })
      return Effect.as(this.#curate, () => posted)
    })
  }

  readonly board: Board<Row> = {
    users: () => this.#users,
    remaining: () => ExactCost.toCost(this.filter.remaining, "down"),

    keep: (keeping) => {
      const { add, scanSoFar } = store(keeping, this.#session.sampler)
      this.#listeners.push(add)
      return {
        spend: (mechanism) => {
          const release = Effect.suspend(() => run(planOf(mechanism), { ...this.#session, scan: scanSoFar() }))
          return Effect.flatMap(refuseNested(), () => asPostProcessing(release, {}))
        }
      }
    },

    tree: (query, budget, options) =>
      this.#totals(query, options, (statistic) => designTree(statistic, budget, options?.leaves)),

    correlated: (query, budget, options) =>
      this.#totals(query, options, (statistic) => designRunning(statistic, budget, { ...options, participations: 1 })),

    router: (budget) =>
      validating(() => ExactCost.ofBudget(budget)).pipe(
        Effect.tap((cost) => this.#session.charge({ _tag: "Cap", cost, event: deferred })),
        Effect.map((cost) => this.#router(cost))
      )
  }

  #totals<Out, Facts>(
    query: Aggregate<Row, Out, Metric, "replace">,
    options: Leaves,
    designFor: (statistic: AnyStatistic<Row, Out>) => RunningDesign<Out, Facts>
  ): Effect.Effect<Totals<Row, Out> & Facts, ReleaseError> {
    return validating(() => {
      const statistic = query[StatisticId]
      if (statistic.neighbours !== "replace") return Effect.fail(mismatch("replace", statistic.neighbours))
      const design = designFor(statistic)
      const maxKept = requireInteger("maxKept", options.maxKept ?? 10_000, 0)
      return draw(this.#session, (sampler) => onlineTotals(statistic, design, maxKept, sampler)).pipe(
        Effect.tap(() => this.#session.charge(design.event)),
        Effect.map(({ add, totals }) => {
          this.#listeners.push(add)
          return totals
        })
      )
    }).pipe(Effect.flatten)
  }

  #router(budget: ExactCost.ExactCost): Router<Row> {
    const slot = this.#lanes.push(undefined) - 1
    const open = (limit: ExactCost.ExactCost): { lane: BoardState<Row>; select: () => void } => {
      const lane = new BoardState<Row>(limit, this.#session)
      const select = (): void => {
        this.#lanes[slot] = lane
      }
      select()
      return { lane, select }
    }
    return {
      lane: () => {
        const { lane, select } = open(budget)
        return { ...lane.board, select }
      },
      host: (guest) =>
        Effect.suspend(() => {
          const { claim, limit, start } = guest[BillboardId]
          const faultOf = (cap: ExactCost.ExactCost) =>
            brokenCapIn({ _tag: "Cap", cost: budget, event: { _tag: "Cap", cost: cap, event: deferred } })
          // A guest that pays in ρ keeps the (ε, δ) that it claims, so either may fit the router's budget.
          const fault = faultOf(limit) && faultOf(claim)
          if (fault) return Effect.fail(fault)
          const { lane, select } = open(limit)
          return Effect.map(lane.start(start), (state) => ({ state, select }))
        })
    }
  }
}
