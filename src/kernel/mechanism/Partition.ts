/**
 * Parallel composition (McSherry, "Privacy Integrated Queries", Theorem 4). Proof: which cells a row or person joins
 * depends on their own rows and coins alone, and is the same in every round. Fix the coins, and adding them changes at
 * most `maxCells` cells, each by one neighbouring step. The other cells see the same rows and draw independent noise.
 */
import * as Effect from "effect/Effect"
import type { Times, Unknown } from "../../grades/Grade.ts"
import type { Matching } from "../../grades/Matching.ts"
import type { Sampler } from "../../noise/Sampler.ts"
import { invalid, requireInteger } from "../../numeric/InvalidParameter.ts"
import { grown } from "../../numeric/Grown.ts"
import { textOf } from "../../numeric/KeyText.ts"
import type { AccuracyOf } from "../../reports/Accuracy.ts"
import { guarded, reading } from "../query/Callback.ts"
import { choose, type Keep, keepOf } from "../query/Caps.ts"
import { type Keys, keys } from "../query/Keys.ts"
import { countsInAny, joinSinks, type Pass, rowsOfPerson, type Sink } from "../query/Sink.ts"
import { copyOf } from "../table/Copy.ts"
import { computed, rowAt } from "../table/Table.ts"
import type { Any, CostOf, ErrorOf, Mechanism, NeighboursOf, OutputOf, RowOf, ServicesOf, Session } from "./Plan.ts"
import { commonNeighbours, make, planOf, requireBounded } from "./Plan.ts"
import { withAccuracy } from "./Primitive.ts"
import { replaceRefused } from "./Run.ts"
import { members, type Scan, scanAt, scanOf } from "./Scan.ts"

/** The distinct cells that a row names: by one key, or by a list of them. */
const naming = <Row>(by: (row: Row) => unknown, { positionOf }: Keys<unknown>): ((row: Row) => Array<number>) => {
  const keyOf = guarded("Mechanism.partition", by)
  let cells: Array<number>
  const readList = reading("Mechanism.partition", (named: unknown) => {
    cells = Array.isArray(named) ? [...new Set(named.map(positionOf))].filter((cell) => cell !== undefined) : []
    return true
  })
  return (row) => {
    const named = keyOf(row)
    const cell = positionOf(named)
    return cell === undefined ? (readList(named) ? cells : []) : [cell]
  }
}

/** A row's or person's share of each cell that they name. */
type Shares<Row> = (unit: Row, pass: Pass) => Array<readonly [number, Row]>

const sharesOfRow =
  <Row>(cellsOf: (row: Row) => Array<number>): Shares<Row> =>
  (row, pass) =>
    cellsOf(pass.copy(row)).map((cell) => [cell, row])

const sharesOfPerson =
  <Row>(cellsOf: (row: Row) => Array<number>) =>
  (rows: Array<Row>, pass: Pass): ReturnType<Shares<Row>> => {
    const shares = new Map<number, Array<Row>>()
    for (const row of rows) {
      for (const cell of cellsOf(pass.copy(row))) if (!shares.get(cell)?.push(row)) shares.set(cell, [row])
    }
    return Array.from(shares, ([cell, own]) => [cell, rowsOfPerson(own)])
  }

/** The choices of the first pass, in order, so that a later one can make them again. */
class Choices {
  #drawn = new Uint32Array(16)
  #count = 0

  recording(sampler: Sampler): Pick<Sampler, "uniform"> {
    return {
      uniform: (bound) => {
        if (this.#count === this.#drawn.length) this.#drawn = grown(this.#drawn, 2 * this.#count)
        return (this.#drawn[this.#count++] = sampler.uniform(bound))
      }
    }
  }

  replaying(): Pick<Sampler, "uniform"> {
    let next = 0
    return { uniform: (bound) => (this.#drawn[next++] ?? 0) % bound }
  }
}

interface Options<Row, Key, K, Given> {
  readonly by: (row: Row) => Given
  readonly keys: ReadonlyArray<Key> &
    NoInfer<Matching<Given | (Given extends ReadonlyArray<infer Member> ? Member : never), Key>>
  readonly maxCells?: K
  readonly keep?: Keep
}

/** Infers `T`, and takes any object but a literal that is written in the call, which has excess properties for it. */
type Named<T> = T extends unknown ? { valueOf(): unknown } : T

type Partition<Row, Key, M, C> = Mechanism<
  Row & RowOf<M>,
  ReadonlyMap<Key, OutputOf<M>>,
  C,
  Exclude<NeighboursOf<M>, "replace">,
  ErrorOf<M>,
  ServicesOf<M>
> &
  AccuracyOf<M>

/**
 * Runs a mechanism on the rows of each public key, for the cost of the `maxCells` dearest (one by default).
 * `by` gives a row's key, or a list of them. A row or person that names more cells joins a uniform random choice of
 * them. Cells take add/remove or person mechanisms; for replace-one neighbours convert the whole with `toReplace`.
 * Named options with no `maxCells` have an unknown cost, since their type may hide one.
 *
 * An array is read as a list of keys unless it is itself a listed key. The choice of cells lasts through all the rounds
 * of a run, and `keep: "first"` takes the first ones instead. It cannot see the filters of a cell whose later rounds
 * depend on earlier answers.
 *
 * @example
 * ```ts
 * import { Mechanism, Query } from "epsilonic"
 *
 * const count = Query.rows<number>().pipe(Query.count(), Mechanism.laplace({ epsilon: 0.1 }))
 * const byParity = Mechanism.partition({ by: (x: number) => x % 2, keys: [0, 1] }, () => count)
 * console.log(Mechanism.cost(byParity)) // => { _tag: 'Pure', epsilon: 0.1 }
 * ```
 */
export function partition<Row, const Key, M extends Any, const Given = unknown, O = unknown>(
  options: [O] extends [Options<Row, Key, never, Given>] ? Named<O> : O & Options<Row, Key, never, Given>,
  cell: (key: Key) => M
): Partition<Row, Key, M, Unknown>
export function partition<Row, const Key, M extends Any, const K extends number = 1, const Given = unknown>(
  options: Options<Row, Key, K, Given>,
  cell: (key: Key) => M
): Partition<Row, Key, M, Times<CostOf<M>, K>>
export function partition<Row, Key, M extends Any>(
  given: unknown,
  cell: (key: Key) => M
): Partition<Row, Key, M, never> {
  const options = given as Options<Row, Key, number, unknown>
  type Unit = Row & RowOf<M>
  const maxCells = requireInteger("maxCells", options.maxCells ?? 1)
  const keep = keepOf(options.keep)
  const { by } = options
  if (typeof cell !== "function")
    throw invalid("cell", "a function from a key to its mechanism", `of type ${typeof cell}`)
  const known = keys<Key>(options.keys)
  const mechanisms = known.listed.map((key) => cell(key))
  const plans = mechanisms.map((mechanism) => planOf(mechanism))
  for (const plan of plans) requireBounded("partition", plan.event)
  const neighbours = commonNeighbours(plans)
  if (neighbours === "replace") throw replaceRefused()
  const names = known.listed.map((key) => (typeof key === "object" ? (textOf(key) ?? "") : String(key)))
  const mechanism = make<Unit, ReadonlyMap<Key, OutputOf<M>>, ErrorOf<M>, ServicesOf<M>>({
    event: { _tag: "Parallel", maxCells, cells: plans.map((plan) => plan.event), names },
    neighbours,
    open: () => {
      const rounds = plans.map((plan) => plan.open())
      const sinks = rounds.map((round) => joinSinks(round.sinks))
      const cellsOf = naming<Unit>(by, known)
      const counting: (shares: ReturnType<Shares<Unit>>, pass: Pass) => ReturnType<Shares<Unit>> = (shares, pass) =>
        shares.filter(([own, share]) => rounds[own].counts?.(pass.copy(share), pass) ?? true)
      const sharesFor = (relation: string | undefined): Shares<Unit> => {
        const named = relation === "person" ? (sharesOfPerson(cellsOf) as Shares<Unit>) : sharesOfRow(cellsOf)
        return (unit, pass) => {
          const shares = named(unit, pass)
          return shares.length > maxCells ? counting(shares, pass) : shares
        }
      }
      const choices = new Choices()
      const hasFirstPass = rounds.some((round) => round.sinks.length > 0)
      const sharesOf = sharesFor(neighbours)
      const route: Sink<Unit> = (unit, pass) => {
        const shares = sharesOf(unit, pass)
        const kept = shares.length > maxCells ? choose(shares, maxCells, keep, choices.recording(pass.sampler)) : shares
        for (const [own, share] of kept) sinks[own](kept.length > 1 ? pass.copy(share) : share, pass)
      }
      const probe: Sink<Unit> = (unit, pass) => {
        for (const [own, share] of sharesOf(unit, pass)) sinks[own].probe?.(pass.copy(share), pass)
      }

      const laterScans = (session: Session<Unit>): ((own: number) => Scan<Unit>) => {
        const shares = sharesFor(session.neighbours)
        const membersOf = members(
          session,
          () => {
            const coins = hasFirstPass ? choices.replaying() : session.sampler
            return (unit, pass, join) => choose(shares(unit, pass), maxCells, keep, coins).forEach(([own]) => join(own))
          },
          shares
        )
        return (own) => {
          const scan = scanAt(session, membersOf(own))
          if (session.neighbours !== "person" || scan.table === undefined) return scan
          const pass = { sampler: session.sampler, copy: copyOf }
          const shareOf = (unit: Unit): Unit =>
            shares(unit, pass).find(([named]) => named === own)?.[1] ?? rowsOfPerson([])
          const table = Effect.map(scan.table, (people) =>
            computed(people.length, people.storage, (position) => shareOf(rowAt(people, position)))
          )
          return scanOf(table, session.sampler)
        }
      }
      return {
        sinks: hasFirstPass ? [Object.assign(route, { probe })] : [],
        counts: countsInAny(rounds) && ((unit, pass) => counting(sharesOf(unit, pass), pass).length > 0),
        finish: (session) => {
          const scanFor = laterScans(session)
          const answers = Effect.forEach(rounds, (round, own) => round.finish({ ...session, scan: scanFor(own) }))
          return Effect.map(answers, (values) => known.toMap((position) => values[position]))
        }
      }
    }
  })
  return withAccuracy(mechanism, mechanisms)
}
