/** Frozen rows sealed with their ledger. They live in a closure, where no printer or serialiser can reach them. */
import * as Effect from "effect/Effect"
import { assumptionsOf, type Event, frozen } from "../../accounting/Event.ts"
import { explain } from "../../reports/Explain.ts"
import type { Budget, Cost } from "../../grades/Grade.ts"
import * as ExactCost from "../../cost/ExactCost.ts"
import { Entropy, type EntropySource } from "../../noise/Entropy.ts"
import type { Sampler } from "../../noise/Sampler.ts"
import { type InvalidParameter, invalid, requireOneOf } from "../../numeric/InvalidParameter.ts"
import { type LedgerError, type ReleaseError, SourceError } from "../Errors.ts"
import { type Mechanism, planOf, type Session } from "../mechanism/Plan.ts"
import { validating } from "../../effects/Invalid.ts"
import { asPostProcessing, refuseNested, run } from "../mechanism/Run.ts"
import { type Scan, scanOf } from "../mechanism/Scan.ts"
import type { Neighbours, PersonKey } from "../Neighbours.ts"
import { Uncopyable, snapshot } from "../table/Copy.ts"
import { byPerson } from "../table/People.ts"
import { inSlices } from "../table/Slices.ts"
import { Storage, type Table, TableBuilder } from "../table/Table.ts"
import { inMemory, type Ledger, type LedgerStore, type Purpose, type Receipt, StoreId } from "./Ledger.ts"
import { priceOf } from "./PrivacyFilter.ts"

export const SealId: unique symbol = Symbol.for("epsilonic/Source")

/** Private rows that no longer change, and the ledger that every release from them is charged to. */
export interface Source<out Row, out N extends Neighbours = "addRemove"> {
  readonly neighbours: N
  readonly budget: Cost
  readonly [SealId]: {
    readonly total: ExactCost.ExactCost
    readonly ledger: Ledger
    readonly scanWith: (sampler: Sampler) => Scan<Row>
  }
}

/** What every way of opening a source takes. */
export interface Options<Row> {
  /** "addRemove" unless told otherwise, or "person" if there is a person key. */
  readonly neighbours?: "addRemove" | "replace"
  /** Whose row this is. Null leaves the row out, and anything else that is no key refuses the opening. */
  readonly person?: (row: Row) => PersonKey | null | undefined
  /** Where charges are kept: in memory unless told otherwise. */
  readonly ledger?: LedgerStore
  /** For unattended use: a row without a person key is left out, and in a file, what cannot be read is missing. */
  readonly lenient?: boolean
}

/** The relation that a source opened with these options has. */
export type NeighboursOf<O> = O extends { readonly person: unknown }
  ? "person"
  : O extends { readonly neighbours: infer N extends Neighbours }
    ? N
    : "addRemove"

/** The ways an opening can fail. Nothing is charged. */
export type OpenError = InvalidParameter | SourceError | LedgerError

/** What this process has opened, or is opening. Opening it again would give it a second budget. */
const taken = { objects: new WeakSet<object>(), usedUp: new WeakSet<object>(), names: new Set<string>() }

/** An array or an iterable, or the names that a file goes by. */
export type Identity =
  { readonly object: object; readonly isOneShot?: boolean } | { readonly names: ReadonlyArray<string> }

/** Runs an opening with the identity marked as taken. It is free again if the opening fails, unless reading uses it up. */
const claiming = <A, E, R>(identity: Identity, opening: Effect.Effect<A, E, R>): Effect.Effect<A, E | SourceError, R> =>
  Effect.suspend((): Effect.Effect<A, E | SourceError, R> => {
    const mark = (verb: "add" | "delete" | "has"): unknown =>
      "object" in identity
        ? taken.objects[verb](identity.object)
        : identity.names.filter((name) => taken.names[verb](name)).length
    if (mark("has")) {
      const message =
        "object" in identity && taken.usedUp.has(identity.object)
          ? "a failed opening has read from this stream, which may have used it up: make the stream anew"
          : "this data is already open, and opening it again would reset its budget: share the first source"
      return Effect.fail(new SourceError({ reason: "alreadyOpen", message }))
    }
    mark("add")
    return Effect.onError(opening, () =>
      Effect.sync(() =>
        "object" in identity && identity.isOneShot ? taken.usedUp.add(identity.object) : mark("delete")
      )
    )
  })

/** A misspelt option that was ignored could lose a ledger or a person key. */
export const requireKnown = (
  options: object | undefined,
  own: ReadonlyArray<string>
): Effect.Effect<void, InvalidParameter> => {
  const known = [...own, "neighbours", "person", "ledger", "lenient"]
  return validating(() => Object.keys(options ?? {}).forEach((name) => requireOneOf("an option's name", name, known)))
}

/** The parameters are checked before `read` starts, and the ledger is opened only once it has succeeded. */
export const seal = Effect.fnUntraced(function* <Row, O extends Options<Row>, E, R>(
  identity: Identity,
  read: Effect.Effect<Table<Row>, E, R>,
  budget: Budget,
  options: O | undefined
): Effect.fn.Return<Source<Row, NeighboursOf<O>>, E | OpenError, R> {
  const person = options?.person
  const total = yield* validating(() => ExactCost.ofBudget(budget))
  const relation = yield* validating(() =>
    requireOneOf("neighbours", options?.neighbours ?? "addRemove", ["addRemove", "replace"])
  )
  if (person && relation === "replace")
    return yield* invalid("neighbours", "left out when there is a person key", relation)
  const neighbours = (person ? "person" : relation) as NeighboursOf<O>
  const opening = Effect.gen(function* () {
    const rows = yield* read
    // Under "person" neighbours every sink takes lists of rows: see `personSink`.
    const table = person ? ((yield* byPerson(rows, person, options.lenient === true)) as Table<Row>) : rows
    const ledger = yield* (options?.ledger ?? inMemory)[StoreId](total, neighbours)
    const scanWith = (sampler: Sampler): Scan<Row> => scanOf(Effect.succeed(table), sampler)
    return { neighbours, budget: ExactCost.toCost(total), [SealId]: { total, ledger, scanWith } }
  })
  return yield* claiming(identity, opening)
})

/** The failure for what was thrown while row `position`, counted from 0, was taken in. */
export const unfrozen = (position: number, cause: unknown): SourceError => {
  if (cause instanceof SourceError) return cause
  const problem =
    cause instanceof Uncopyable
      ? `holds ${cause.message}: make it plain data, or freeze it`
      : cause instanceof RangeError
        ? "is past the limit of a source"
        : "has a getter that threw"
  return new SourceError({ reason: "cell", message: `row ${position + 1} ${problem}` })
}

/**
 * Seals rows held in memory. They are copied deeply, and the array cannot be opened a second time in this process.
 *
 * Each query gets copies of its own, so a callback may change the row that it is given. Plain objects, arrays, typed
 * arrays, dates, maps, sets and instances of classes are copied. An object that is frozen all the way down is shared
 * instead, which keeps its identity. A row with a cycle, or with private state such as a `#field` or a `URL`, refuses
 * the opening.
 *
 * @example
 * ```ts
 * import { Effect } from "effect"
 * import { Cost, Source } from "epsilonic"
 *
 * const source = await Effect.runPromise(Source.fromRows([{ age: 30 }, { age: 41 }], { epsilon: 1 }))
 * console.log(Cost.format(await Effect.runPromise(Source.remaining(source)))) // => ε = 1
 * ```
 */
export const fromRows = <Row, const O extends Options<Row> = Record<never, never>>(
  rows: ReadonlyArray<Row>,
  budget: Budget,
  options?: O & Options<Row>
): Effect.Effect<Source<Row, NeighboursOf<O>>, OpenError> =>
  Effect.suspend(() => {
    if (!Array.isArray(rows)) return Effect.fail(invalid("rows", "an array", `of type ${typeof rows}`))
    const held: ReadonlyArray<Row> = rows.slice()
    const builder = new TableBuilder<Row>(new Storage(Infinity, undefined))
    const add = (from: number, to: number): void => {
      for (let position = from; position < to; position++) {
        const row = held[position]
        builder.add(typeof row === "object" ? snapshot(row) : row)
      }
    }
    const read = Effect.map(
      inSlices(held.length, add, (cause) => unfrozen(builder.length, cause)),
      () => builder.finish()
    )
    return Effect.andThen(
      requireKnown(options, []),
      seal<Row, O, SourceError, never>({ object: rows }, read, budget, options)
    )
  })

const sealOf = <Row>(source: Source<Row, Neighbours>): Source<Row, Neighbours>[typeof SealId] => {
  if (source?.[SealId] === undefined)
    throw invalid("source", "a source that has been opened", `of type ${typeof source}`)
  return source[SealId]
}

/** A session that charges the source's own ledger. */
export const sessionOf = <Row>(source: Source<Row, Neighbours>, { kind, sampler }: EntropySource): Session<Row> => {
  const { total, ledger, scanWith } = sealOf(source)
  const purposeOf = (event: Event) => (): Purpose => ({
    plan: explain(frozen(event)),
    entropy: kind,
    assumptions: assumptionsOf(event)
  })
  return {
    neighbours: source.neighbours,
    scan: scanWith(sampler),
    sampler,
    charge: (event) =>
      event._tag === "Sequence" && event.steps.length === 0
        ? Effect.void
        : Effect.flatMap(priceOf(event, total.currency), (price) => ledger.charge(price, purposeOf(event))),
    disclose: (event) =>
      assumptionsOf(event).length === 0 ? Effect.void : ledger.charge(ExactCost.zero(total.currency), purposeOf(event))
  }
}

/**
 * Charges the ledger and runs the mechanism. A release that fails or is interrupted is not refunded.
 *
 * @example
 * ```ts
 * import { Effect } from "effect"
 * import { Entropy, Mechanism, Query, Source } from "epsilonic"
 *
 * const count = Query.rows<number>().pipe(Query.count(), Mechanism.laplace({ epsilon: 0.1 }))
 * const program = Effect.flatMap(Source.fromRows([30, 41, 12], { epsilon: 1 }), (source) => Source.release(source, count))
 * console.log(await Effect.runPromise(Effect.provide(program, Entropy.secure)))
 * ```
 */
export const release = <Row, N extends Neighbours, A, E, R>(
  source: Source<Row, N>,
  mechanism: Mechanism<NoInfer<Row>, A, unknown, NoInfer<N>, E, R>
): Effect.Effect<A, E | ReleaseError, R | Entropy> =>
  refuseNested().pipe(
    Effect.flatMap(() => Entropy),
    Effect.flatMap((entropy) =>
      asPostProcessing(
        Effect.suspend(() => run<Row, A, E, R>(planOf(mechanism), sessionOf(source, entropy))),
        {}
      )
    )
  )

/** What is left of the budget, rounded down. */
export const remaining = (source: Source<unknown, Neighbours>): Effect.Effect<Cost, LedgerError> =>
  Effect.suspend(() => Effect.map(sealOf(source).ledger.remaining, (loss) => ExactCost.toCost(loss, "down")))

/** All that has been charged, rounded up. */
export const spent = (source: Source<unknown, Neighbours>): Effect.Effect<Cost, LedgerError> =>
  Effect.suspend(() => {
    const { ledger, total } = sealOf(source)
    return Effect.map(ledger.remaining, (loss) => ExactCost.toCost(ExactCost.subtract(total, loss)))
  })

/** One receipt for each charge, oldest first. */
export const receipts = (source: Source<unknown, Neighbours>): Effect.Effect<ReadonlyArray<Receipt>, LedgerError> =>
  Effect.suspend(() => sealOf(source).ledger.receipts)
