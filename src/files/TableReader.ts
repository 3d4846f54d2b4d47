/** Reads a table in a file, once. */
import { type FileHandle, open } from "node:fs/promises"
import * as Effect from "effect/Effect"
import type { Scope } from "effect/Scope"
import type { Block } from "./Block.ts"
import type { CellReader } from "./Cells.ts"
import type { CsvOptions } from "./csv/Options.ts"
import type { Format } from "../io/Format.ts"
import { reasonOf } from "../io/InputError.ts"
import type { Header } from "../text/Names.ts"
import type { Reader } from "./Reader.ts"
import { Refusal } from "../text/Refusal.ts"

/** Each is loaded when it is first used. */
const readerOf = async (format: Format): Promise<Reader<CsvOptions>> =>
  format === "csv" ? (await import("./Csv.ts")).readCsv : (await import("./Parquet.ts")).readParquet

const refusalOf =
  (path: string) =>
  (cause: unknown): Refusal =>
    cause instanceof Refusal
      ? cause
      : new Refusal({ reason: "unreadable", message: `cannot read ${path}: ${reasonOf(cause)}` })

export const openFile = (path: string): Effect.Effect<FileHandle, Refusal, Scope> =>
  Effect.acquireRelease(
    Effect.tryPromise({ try: () => open(path), catch: refusalOf(path) }),
    // Closing waits for a read that is under way, which on a pipe may be for ever.
    (file) => Effect.sync(() => void file.close().catch(() => {}))
  )

/** Hands each block of rows to `add`, and gives the file's header if it has one. */
export const readTable = (
  input: { readonly path: string; readonly file: FileHandle; readonly format: Format },
  readers: ReadonlyArray<CellReader>,
  options: CsvOptions,
  add: (block: Block) => void,
  judges = readers
): Effect.Effect<Header | undefined, Refusal> =>
  Effect.tryPromise({
    try: async (signal) => {
      const read = await readerOf(input.format)
      let rows = 0
      const counting = (block: Block): void => {
        rows += block.length
        add(block)
      }
      const header = await read({ ...input, readers, judges, add: counting, signal }, options)
      const [misfit] = readers.flatMap((reader) => reader.misfit(input.path, rows) ?? [])
      if (misfit) throw misfit
      return header
    },
    catch: refusalOf(input.path)
  })
