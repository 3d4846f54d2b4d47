/** Sources and ledgers in files. The code that needs a file system is loaded when it is first used. */
import * as Effect from "effect/Effect"
import type * as t from "io-ts"
import type { Budget, Cost } from "../../grades/Grade.ts"
import * as ExactCost from "../../cost/ExactCost.ts"
import type { CellOptions } from "../../files/Cells.ts"
import type { CsvOptions } from "../../files/csv/Options.ts"
import type { Header } from "../../text/Names.ts"
import type { Format } from "../../io/Format.ts"
import type { LedgerError } from "../Errors.ts"
import type { Neighbours } from "../Neighbours.ts"
import { type LedgerStore, StoreId } from "./Ledger.ts"
import type { NeighboursOf, OpenError, Options, Source } from "./Sealed.ts"
import type { MemoryOptions } from "./Stream.ts"

type Values<Codec extends { readonly props: t.Props }> = {
  readonly [K in keyof Codec["props"]]: t.TypeOf<Codec["props"][K]>
}

/** A row of a CSV or Parquet file. A missing value is undefined, unless its codec takes null or it is among `Filled`. */
export type CsvRow<Codec extends { readonly props: t.Props }, Filled = never> = {
  readonly [K in keyof Values<Codec>]:
    | Values<Codec>[K]
    | (K extends Filled ? never : null extends Values<Codec>[K] ? never : undefined)
}

/** A source that was read from a file. */
export interface FileSource<out Row, out N extends Neighbours = "addRemove"> extends Source<Row, N> {
  /** The codec's columns as the file spells them and where it has them, or undefined if it has no header. */
  readonly header: Header | undefined
}

/** Opens a file. `codec` is an io-ts `type` that names the columns to read. */
type FromFile<Own> = <
  Codec extends { readonly props: t.Props },
  const O extends Options<CsvRow<Codec>> & { readonly fallback?: Partial<Values<Codec>> } = Record<never, never>
>(
  path: string,
  codec: Codec,
  budget: Budget,
  options?: O & Options<CsvRow<Codec>> & Own & MemoryOptions
) => Effect.Effect<
  FileSource<CsvRow<Codec, O extends { readonly fallback: infer F } ? keyof F : never>, NeighboursOf<O>>,
  OpenError
>

const fromFile =
  (format: Format): FromFile<CsvOptions> =>
  (path, codec, budget, options) =>
    Effect.flatMap(
      Effect.promise(() => import("./FileSource.ts")),
      ({ openTable }) => openTable<never, NonNullable<typeof options>>(format, path, codec, budget, options)
    ) as never

/**
 * Seals a CSV file, which may be gzipped or a pipe. `codec` is an io-ts `type` that names the columns to read. The file
 * is read once, and whatever cannot be read one way refuses the opening. It cannot be opened again in this process.
 *
 * @example
 * ```ts
 * import { Effect } from "effect"
 * import { Source } from "epsilonic"
 * import * as t from "io-ts"
 *
 * const Patient = t.type({ ward: t.string, age: t.number })
 * const opening = Source.fromCsv("patients.csv", Patient, { epsilon: 1 }, { missing: ["-999"] })
 * const program = Effect.flatMap(opening, Source.remaining)
 * console.log(await Effect.runPromise(Effect.catch(program, (error) => Effect.succeed(error.message))))
 * ```
 */
export const fromCsv: FromFile<CsvOptions> = fromFile("csv")

/** Seals a Parquet file, as `fromCsv` seals a CSV file. Only the codec's columns are read. */
export const fromParquet: FromFile<CellOptions> = fromFile("parquet")

const fileLedgers = Effect.promise(() => import("./FileLedger.ts"))

/**
 * A ledger that outlives the process. It is made on first use, and later opens only with the same budget and relation.
 * Each charge is on disk before its answer is computed.
 */
export const fileLedger = (path: string): LedgerStore => ({
  [StoreId]: (budget, neighbours) =>
    Effect.flatMap(fileLedgers, ({ openLedger }) => openLedger(path, budget, neighbours))
})

/** The whole budget of the ledger in a file, or undefined if there is none yet. */
export const ledgerBudget = (path: string): Effect.Effect<Cost | undefined, LedgerError> =>
  Effect.map(
    Effect.flatMap(fileLedgers, ({ budgetOf }) => budgetOf(path)),
    (budget) => budget && ExactCost.toCost(budget)
  )
