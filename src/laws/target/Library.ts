/** A program of the library as a function of its rows, to be run many times with no ledger in the way. */
import { isDeepStrictEqual } from "node:util"
import * as Effect from "effect/Effect"
import * as Tracer from "effect/Tracer"
import type { Event } from "../../accounting/Event.ts"
import type { Cost } from "../../grades/Grade.ts"
import * as Mechanism from "../../dsl/Mechanism.ts"
import { planOf, type Session } from "../../kernel/mechanism/Plan.ts"
import { run, runPaid } from "../../kernel/mechanism/Run.ts"
import type { Scan } from "../../kernel/mechanism/Scan.ts"
import type { Neighbours, PersonKey } from "../../kernel/Neighbours.ts"
import { type CallbackFault, watchCallbacks } from "../../kernel/query/Callback.ts"
import type { Pass } from "../../kernel/query/Sink.ts"
import { fromRows, type Options, type Source, sessionOf } from "../../kernel/source/Sealed.ts"
import { copyOf } from "../../kernel/table/Copy.ts"
import type { Entropy } from "../../noise/Entropy.ts"
import type { Sampler } from "../../noise/Sampler.ts"
import { InvalidParameter, requireInteger } from "../../numeric/InvalidParameter.ts"
import { showError } from "../Show.ts"
import { type Outcome, type Run, runsOf, settle } from "../Trial.ts"

export type AnyMechanism = Mechanism.Mechanism<unknown, unknown, unknown, never, unknown, Entropy>
export type Rows = ReadonlyArray<unknown>

/** How a data set is read. */
interface Reading {
  readonly relation: Neighbours
  readonly person: (row: unknown) => PersonKey
}

export interface Library extends Reading {
  /** That of the first mechanism built, if it is known in advance. */
  readonly cost: Cost | undefined
  /** How many steps of the relation apart two neighbours may be. */
  readonly distance: number
  /** A row callback may fail on the given rows, as it may in a release. */
  readonly isQuiet: boolean
  readonly build: (rows: Rows) => AnyMechanism
  /** The mechanism was given ready made, so `build` ignores its rows. */
  readonly isFixed: boolean
}

export type Open = (rows: Rows) => (run: Run) => Outcome<unknown>

const free = (): Effect.Effect<void> => Effect.void

const sourceOf = (rows: Rows, { relation, person }: Reading): Source<unknown, Neighbours> => {
  const options: Options<unknown> = relation === "person" ? { person } : { neighbours: relation }
  return Effect.runSync(fromRows([...rows], { epsilon: 1 }, options))
}

const sessionOn = (source: Source<unknown, Neighbours>, sampler: Sampler): Session<unknown> => ({
  ...sessionOf(source, { kind: "unsafe", sampler }),
  charge: free,
  disclose: free
})

/** Whoever watches a release sees its event, each that is chosen later, and each row callback that fails. */
export interface Watcher {
  readonly onCharge: (event: Event) => void
  readonly onFault: (fault: CallbackFault) => void
}

export const faultInWords = ({ step, problem, cause }: CallbackFault): string =>
  `the callback of ${step} ${problem}${cause === undefined ? "" : ` ${showError(cause)}`} (give quiet: true if the rows are meant to cause that)`

/** A pass may yield to other fibers, and callbacks are watched only within synchronous work. So each step is wrapped. */
export const watching = (onFault: Watcher["onFault"]): Tracer.Tracer => ({
  span: (options) => new Tracer.NativeSpan(options),
  context: (primitive, fiber) => watchCallbacks(onFault, () => primitive["~effect/Effect/evaluate"](fiber))
})

/** Releases mechanisms on the rows as a source does, with all its checks of their callbacks. */
export const watchedRelease = (
  rows: Rows,
  reading: Reading
): ((mechanism: AnyMechanism, run: Run, watcher: Watcher) => Outcome<unknown>) => {
  const source = sourceOf(rows, reading)
  return (mechanism, { sampler }, { onCharge, onFault }) => {
    // A step under a cap is not charged to the source, but it is disclosed.
    const charge = (event: Event): Effect.Effect<void> => Effect.sync(() => onCharge(event))
    const release = run(planOf(mechanism), { ...sessionOn(source, sampler), charge, disclose: charge, isAudited: true })
    return Effect.withTracer(release, watching(onFault))
  }
}

/** A plain loop over rows, or over each person's list of them. A source's checks would cost more than a small run. */
const looping =
  (units: Rows, copy: Pass["copy"], own: Sampler): Scan<unknown> =>
  (sink, sampler = own) =>
    Effect.sync(() => {
      const pass = { sampler, copy }
      for (const unit of units) sink(copy(unit), pass)
    })

type Release = (mechanism: AnyMechanism, run: Run) => Outcome<unknown>

const releaseBy =
  (neighbours: Neighbours, scanWith: (sampler: Sampler) => Scan<unknown>): Release =>
  (mechanism, { sampler }) =>
    runPaid(planOf(mechanism), { neighbours, sampler, scan: scanWith(sampler), charge: free, disclose: free })

/** Every release reads the rows anew, since a cap or a callback may flip coins for them. */
const quickRelease = (rows: Rows, reading: Reading): Release => {
  const { scan } = sessionOn(sourceOf(rows, reading), runsOf({ seed: "" })().sampler)
  const units: Array<unknown> = []
  Effect.runSync(scan((unit) => void units.push(unit)))
  return releaseBy(reading.relation, (sampler) => Object.assign(looping(units, copyOf, sampler), { table: scan.table }))
}

/** Runs on the very rows that are given, as one person's. A row may then make up each field when it is read. */
export const borrowing =
  (mechanism: AnyMechanism, relation: Neighbours): Open =>
  (rows) => {
    const units = relation === "person" && rows.length > 0 ? [rows] : rows
    const release = releaseBy(relation, (sampler) => looping(units, (unit) => unit, sampler))
    return (run) => release(mechanism, run)
  }

/** Runs on one data set. They share one mechanism unless `rebuilds`, since building costs far more than a run. */
export const opener =
  (library: Library, rebuilds = false): Open =>
  (rows) => {
    const release = quickRelease(rows, library)
    let mechanism: AnyMechanism | undefined
    return (run) => {
      if (rebuilds || !mechanism) mechanism = library.build(rows)
      return release(mechanism, run)
    }
  }

const isWrongRelation = (error: unknown): boolean =>
  error instanceof Error &&
  (("reason" in error && error.reason === "neighbours") || ("parameter" in error && error.parameter === "neighbours"))

/** A filter names its relation only when it spends, so it is run to see which one it does not refuse. */
export const relationOf = async (mechanism: AnyMechanism): Promise<Neighbours> => {
  const declared = Mechanism.neighbours(mechanism)
  if (declared) return declared
  for (const relation of ["addRemove", "replace", "person"] as const) {
    const run = runsOf({ seed: "" })()
    try {
      await settle(borrowing(mechanism, relation)([])(run), run.sampler)
    } catch (error) {
      if (isWrongRelation(error)) continue
    }
    return relation
  }
  return "addRemove"
}

/** The rows of `rows` that are left when each row of `others` cancels one that equals it. */
const without = (rows: Rows, others: Rows): Rows => {
  const left = rows.toReversed()
  for (const other of others) {
    const at = left.findLastIndex((row) => isDeepStrictEqual(row, other))
    if (at >= 0) left.splice(at, 1)
  }
  return left.reverse()
}

/** The rows that two data sets have in common. */
export const sharedRows = (first: Rows, second: Rows): Rows => without(first, without(first, second))

/** A row is replaced in its place. So a second data set that is also in another order is put in that of the first. */
export const linedUp = (
  [first, second]: readonly [Rows, Rows],
  { relation, distance }: Library
): readonly [Rows, Rows] => {
  if (relation !== "replace" || first.filter((row, at) => !isDeepStrictEqual(row, second[at])).length <= distance)
    return [first, second]
  const [lined, added] = [[...first], without(second, first)]
  for (const [index, gone] of without(first, second).entries())
    lined[lined.findIndex((row) => isDeepStrictEqual(row, gone))] = added[index]
  return [first, lined]
}

/** A claim says nothing of data sets that are further apart, so auditing them would raise a false alarm. */
export const requireNeighbours = (
  parameter: string,
  [first, second]: readonly [Rows, Rows],
  { relation, person, distance }: Library
): void => {
  const changed = [...without(first, second), ...without(second, first)]
  const isShared = (row: unknown): boolean =>
    [first, second].every((rows) => rows.some((other) => person(other) === person(row)))
  const steps = {
    addRemove: () => changed.length,
    replace: () => (first.length === second.length ? changed.length / 2 : Infinity),
    // A person whose rows change is removed and added.
    person: () =>
      [...new Map(changed.map((row) => [person(row), row])).values()].reduce<number>(
        (sum, row) => sum + (isShared(row) ? 2 : 1),
        0
      )
  }[relation]()
  if (steps <= requireInteger("distance", distance)) return
  const step = { addRemove: "one row more or less", replace: "one row replaced", person: "one person more or less" }
  const message = `${parameter} are not "${relation}" neighbours: they must differ by ${step[relation]}`
  throw new InvalidParameter({ parameter, message })
}
