/** The private table of `synth`: how it opens, and what one neighbour is. */
import * as Effect from "effect/Effect"
import { formatOf } from "../io/Format.ts"
import { InputError } from "../io/InputError.ts"
import { type Budget, type Neighbours, Query, Source } from "../index.ts"
import { requireInteger } from "../numeric/InvalidParameter.ts"
import type { Domain } from "../synthesis/index.ts"
import { codecWith, personOf, withHeaderRule } from "../synthesis/TableFile.ts"
import { type Failure, type Invocation, numberFlag } from "./Command.ts"
import { tableOptions, withFlagNames } from "./TableFlags.ts"

type Row = Domain.Cells<string>

/** The rows that a method sees, and the source that has their relation. */
export interface SynthSource {
  readonly rows: Query.Rows<Row, Row, Neighbours>
  /** What neighbours add or remove, in words. */
  readonly unit: string
  readonly open: (release: Budget) => Effect.Effect<Source.FileSource<Row, Neighbours>, Failure>
}

/** The source's whole budget: as asked, or else the existing ledger's, or else just this release. */
const wholeBudget = Effect.fnUntraced(function* (invocation: Invocation, release: Budget) {
  const { ledger } = invocation.flags
  const epsilon = yield* numberFlag(invocation, "total-epsilon")
  const delta = yield* numberFlag(invocation, "total-delta")
  if (epsilon === undefined && delta === undefined) return (ledger && (yield* Source.ledgerBudget(ledger))) || release
  if (ledger && epsilon !== undefined && delta !== undefined) return { epsilon, delta }
  return yield* new InputError({ message: "--total-epsilon and --total-delta go together, and with --ledger" })
})

/** Checks the flags. Nothing is read until `open` runs. */
export const describe = Effect.fnUntraced(function* (
  invocation: Invocation,
  domain: Domain.Domain
): Effect.fn.Return<SynthSource, InputError> {
  const [data] = invocation.operands
  const { person, ledger } = invocation.flags
  const maxRows = yield* numberFlag(invocation, "max-rows")
  if ((person === undefined) !== (maxRows === undefined)) {
    return yield* new InputError({ message: "--person and --max-rows go together" })
  }
  const codec = codecWith(domain, person)
  const given = yield* tableOptions(invocation)
  const options = {
    ...(person === undefined
      ? withHeaderRule(domain, given)
      : { ...given, person: (row: Row) => personOf(row[person]) }),
    ...(ledger !== undefined && { ledger: Source.fileLedger(ledger) })
  }
  const open = formatOf(data) === "csv" ? Source.fromCsv : Source.fromParquet
  return {
    rows:
      maxRows === undefined
        ? Query.rows<Row>()
        : Query.people<Row>({ maxRows: requireInteger("--max-rows", maxRows, 1, 2 ** 20) }),
    unit: maxRows === undefined ? "one row" : `one person, who counts with at most ${maxRows} of their rows`,
    open: (release) =>
      Effect.flatMap(wholeBudget(invocation, release), (whole) =>
        Effect.mapError(open(data, codec, whole, options), withFlagNames)
      )
  }
})
