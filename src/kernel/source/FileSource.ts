import { type FileHandle, realpath, stat } from "node:fs/promises"
import * as Effect from "effect/Effect"
import type { Budget } from "../../grades/Grade.ts"
import { type Columns, readersOf } from "../../files/Cells.ts"
import { type CsvOptions, checkOptions, optionNames } from "../../files/csv/Options.ts"
import type { Header } from "../../text/Names.ts"
import type { Refusal } from "../../text/Refusal.ts"
import type { Format } from "../../io/Format.ts"
import { openFile, readTable } from "../../files/TableReader.ts"
import { SourceError } from "../Errors.ts"
import { validating } from "../../effects/Invalid.ts"
import { TableBuilder } from "../table/Table.ts"
import type { FileSource } from "./Files.ts"
import { type NeighboursOf, type OpenError, type Options, requireKnown, seal } from "./Sealed.ts"
import { type MemoryOptions, storageFor } from "./Stream.ts"

/** The path by which each file was last opened. */
const paths = new Map<string, string>()

/**
 * The names that a file goes by: its path, and its place on the disk. A deleted file's place is given to a new one, so
 * the place counts only with the same size and time, or while an earlier path still leads to it.
 */
const namesOf = async (path: string, file: FileHandle): Promise<ReadonlyArray<string>> => {
  const own = await file.stat({ bigint: true })
  if (!own.isFile()) return []
  const place = `${own.dev}:${own.ino}`
  const real = await realpath(path).catch(() => undefined)
  const earlier = paths.get(place)
  const there = earlier === undefined ? undefined : await stat(earlier, { bigint: true }).catch(() => undefined)
  const isLinked = there?.dev === own.dev && there.ino === own.ino
  if (real !== undefined && !isLinked) paths.set(place, real)
  return [`${place}:${own.birthtimeNs}:${own.mtimeNs}:${own.size}`, real, isLinked ? earlier : undefined].filter(
    (name) => name !== undefined
  )
}

const asSourceError = ({ reason, message }: Refusal): SourceError => new SourceError({ reason, message })

export const openTable = Effect.fnUntraced(function* <Row, O extends Options<Row>>(
  format: Format,
  path: string,
  codec: Columns,
  budget: Budget,
  given: (O & CsvOptions & MemoryOptions) | undefined
): Effect.fn.Return<FileSource<Row, NeighboursOf<O>>, OpenError> {
  const options: CsvOptions & MemoryOptions = { ...given }
  yield* requireKnown(options, [...optionNames.filter((name) => name !== "lenient"), "maxMemory"])
  yield* validating(() => checkOptions(options))
  const readers = yield* validating(() => readersOf(codec, options))
  const builder = new TableBuilder<Row>(yield* storageFor(options))
  return yield* Effect.scoped(
    Effect.gen(function* () {
      const file = yield* Effect.mapError(openFile(path), asSourceError)
      const names = yield* Effect.promise(() => namesOf(path, file))
      let header: Header | undefined
      const read = readTable({ path, file, format }, readers, options, (block) => builder.addBlock(block)).pipe(
        Effect.mapError(asSourceError),
        Effect.map((found) => {
          header = found
          return builder.finish()
        })
      )
      const source = yield* seal<Row, O, SourceError, never>({ names }, read, budget, given)
      return { ...source, header }
    })
  )
})
