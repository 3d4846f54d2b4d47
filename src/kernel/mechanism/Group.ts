/**
 * Group privacy (for ε, Dwork and Roth, Theorem 2.2; for ρ, Bun and Steinke, Proposition 1.9; for any curve, and so for
 * δ and μ, Dong, Roth and Su, "Gaussian Differential Privacy", Theorem 2.14). Proof: data sets k steps apart are
 * joined by a path of k neighbours, and the guarantee is applied along it.
 */
import * as Effect from "effect/Effect"
import * as Derived from "../../accounting/Derived.ts"
import type { Group } from "../../accounting/Event.ts"
import type * as Converted from "../../grades/Converted.ts"
import { requireInteger } from "../../numeric/InvalidParameter.ts"
import type { AccuracyOf } from "../../reports/Accuracy.ts"
import { dual } from "../../effects/Dual.ts"
import { guarded, isTrue } from "../query/Callback.ts"
import { capsOf, choose, type Keep } from "../query/Caps.ts"
import { type Pass, personCounts, personSink } from "../query/Sink.ts"
import { Storage, TableBuilder } from "../table/Table.ts"
import { type Mechanism, make, PlanId } from "./Plan.ts"
import { withAccuracy } from "./Primitive.ts"
import { derivedCost, requireAddRemove } from "./Regrade.ts"
import { finishing, firstOpened } from "./Run.ts"
import { failureOf, scanOf } from "./Scan.ts"

const groupOf = (operator: string, { event }: Pick<Group, "event">, size: number): Group => ({
  _tag: "Group",
  size,
  event,
  cost: derivedCost(operator, event, (cost) => Derived.group(cost, size))
})

/**
 * Pays for hiding any `size` rows, or people, at once. The noise is unchanged.
 *
 * For k rows the cost is (kε, δ(1 + e^ε + … + e^((k−1)ε))), k²ρ or kμ. It allows for k additions and k removals at
 * once, so prefer `toPerson`. Under this, `toPerson` and `toReplace`, accountants keep the tight gain of a Poisson
 * sample of Gaussian noise for up to 1,000 rows. Other samples and `epochs` keep a looser gain, for up to 64 rows.
 */
export const group = dual<
  <Row, A, C, N, E, R, const K extends number, Self = unknown>(
    self: Mechanism<Row, A, C, N, E, R> & Self,
    size: K
  ) => Mechanism<Row, A, Converted.Group<C, K>, N, E, R> & AccuracyOf<Self>
>()(
  <const K extends number>(size: K) =>
    <Row, A, C, N, E, R, Self = unknown>(
      self: Mechanism<Row, A, C, N, E, R> & Self
    ): Mechanism<Row, A, Converted.Group<C, K>, N, E, R> & AccuracyOf<Self> => {
      const plan = self[PlanId]
      return withAccuracy(make({ event: groupOf("group", plan, size), neighbours: plan.neighbours, open: plan.open }), [
        self
      ])
    }
)

/** An add/remove mechanism for replace-one neighbours: a replacement is a removal and an addition. */
export const toReplace = <Row, A, C, E, R, Self = unknown>(
  self: Mechanism<Row, A, C, "addRemove", E, R> & Self
): Mechanism<Row, A, Converted.Group<C, 2>, "replace", E, R> & AccuracyOf<Self> => {
  const plan = self[PlanId]
  requireAddRemove("toReplace", plan)
  const mechanism = make<Row, A, E, R>({
    event: { ...groupOf("toReplace", plan, 2), isReplacement: true },
    neighbours: "replace",
    open: () => {
      const { sinks, finish } = plan.open()
      return { sinks, finish: (session) => finish({ ...session, neighbours: "addRemove" }) }
    }
  })
  return withAccuracy(mechanism, [self])
}

interface ToPersonOptions<K, Seen> {
  readonly maxRows: K
  readonly where?: (row: Seen) => boolean
  readonly keep?: Keep
}

/**
 * An add/remove mechanism for a source with a person key. In all the rounds of one run it sees the same uniform random
 * choice of at most `maxRows` of each person's rows, among those that pass `where` and, unless its later rounds
 * depend on earlier answers, its own filters.
 */
export const toPerson = dual<
  <Row, A, C, E, R, const K extends number, Self = unknown, Seen = unknown>(
    self: Mechanism<Row, A, C, "addRemove", E, R> & Self,
    options: ToPersonOptions<K, Seen>
  ) => Mechanism<Row & Seen, A, Converted.Group<C, K>, "person", E, R> & AccuracyOf<Self>
>()(
  <const K extends number, Seen = unknown>(options: ToPersonOptions<K, Seen>) =>
    <Row, A, C, E, R, Self = unknown>(
      self: Mechanism<Row, A, C, "addRemove", E, R> & Self
    ): Mechanism<Row & Seen, A, Converted.Group<C, K>, "person", E, R> & AccuracyOf<Self> => {
      const plan = self[PlanId]
      requireAddRemove("toPerson", plan)
      const { rows: maxRows, keep } = capsOf({ ...options, maxRows: requireInteger("maxRows", options.maxRows) })
      const { where } = options
      const mechanism = make<Row & Seen, A, E, R>({
        event: { ...groupOf("toPerson", plan, maxRows), isPerson: true },
        neighbours: "person",
        open: () => {
          const open = firstOpened(plan)
          const test = where && guarded("Mechanism.toPerson", where)
          const { counts } = open
          const passing = (rows: Array<Row & Seen>, pass: Pass): Array<Row & Seen> => {
            const wanted = test ? rows.filter((row) => isTrue(test(pass.copy(row)))) : rows
            return counts && wanted.length > maxRows ? wanted.filter((row) => counts(pass.copy(row), pass)) : wanted
          }
          return {
            sinks: [],
            counts:
              counts && personCounts((rows, pass) => passing(rows, pass).some((row) => counts(pass.copy(row), pass))),
            finish: Effect.fnUntraced(function* (session) {
              const people = session.scan.table && (yield* session.scan.table)
              const kept = new TableBuilder<Row>(people?.storage.beside() ?? new Storage(Infinity, undefined))
              const cap = (rows: Array<Row & Seen>, pass: Pass): void => {
                for (const row of choose(passing(rows, pass), maxRows, keep, pass.sampler)) kept.add(row)
              }
              yield* session.scan(personSink(Object.assign(cap, { probe: passing })), session.sampler)
              const table = yield* Effect.try({ try: () => kept.finish(), catch: failureOf })
              return yield* finishing(open(), {
                ...session,
                neighbours: "addRemove",
                scan: scanOf(Effect.succeed(table), session.sampler)
              })
            })
          }
        }
      })
      return withAccuracy(mechanism, [self])
    }
)
