/** The owner's look at a table beside its domain. Nothing here is private. */
import * as Effect from "effect/Effect"
import * as t from "io-ts"
import { type Block, valueAt } from "../files/Block.ts"
import { CellReader, Fault, readersOf } from "../files/Cells.ts"
import { type CsvOptions, checkOptions } from "../files/csv/Options.ts"
import { formatOf } from "../io/Format.ts"
import { openFile, readTable } from "../files/TableReader.ts"
import { catchInvalid } from "../effects/Invalid.ts"
import { SourceError } from "../kernel/Errors.ts"
import * as Source from "../kernel/Source.ts"
import { grown } from "../numeric/Grown.ts"
import { type InvalidParameter, invalid, requireInteger } from "../numeric/InvalidParameter.ts"
import { LargeMap } from "../numeric/LargeMap.ts"
import type * as Domain from "./Domain.ts"
import { type Errors, errorsUnsafe } from "./Fidelity.ts"
import type { Codes } from "./model/Rows.ts"
import { codecWith, personOf, withHeaderRule } from "./TableFile.ts"
import * as Workload from "./Workload.ts"

/** The cells of one column that are outside the domain. */
export interface Strays {
  readonly column: string
  readonly cells: number
  /** The first few distinct texts, each with the first row of data that has it and the value that it is counted as. */
  readonly examples: ReadonlyArray<{
    readonly text: string
    readonly row: number
    /** Null if it has no code. */
    readonly countedAs: Domain.Value | null
  }>
}

/** What `checkUnsafe` finds. It shows the data. */
export interface Report {
  readonly rows: number
  /** The rows with a cell that has no code. They refuse the opening, unless it is lenient and leaves them out. */
  readonly leftOut: number
  readonly strays: ReadonlyArray<Strays>
  /** Why the table would not open with the domain's codec, and what to add: at most one for each column. */
  readonly faults: ReadonlyArray<string>
  /** The forbidden combinations that some rows have. Those rows are counted, and the copy has allowed ones in their place. */
  readonly forbidden: ReadonlyArray<{ readonly combination: Domain.Combination; readonly rows: number }>
  /** If `person` was given: the people in the rows that count, the most rows of one, and the rows beyond `maxRows`. */
  readonly people:
    | { readonly count: number; readonly mostRows: number; readonly overCap: number | undefined }
    | undefined
  /** Of the synthetic table, if one was given, on the marginals of one, two and three columns. */
  readonly errors: ReadonlyArray<Errors & { readonly degree: number; readonly marginals: number }> | undefined
}

/** The options of `checkUnsafe`, beside the layout of the file. */
export interface CheckOptions extends Omit<CsvOptions, "fallback"> {
  /** The path of a copy that `synth` wrote, whose error is then measured. */
  readonly synthetic?: string | undefined
  /** The column of people's keys, which is not in the domain. */
  readonly person?: string | undefined
  /** With `person`, the most rows of one person that a release would count. */
  readonly maxRows?: number | undefined
}

const maxExamples = 5
const day = Source.day("dayFirst")

interface Findings {
  cells: number
  readonly examples: Array<Strays["examples"][number]>
  fault?: string
}

type Coding = Pick<Domain.Column, "name" | "locate" | "encode" | "decode">

/** The column of keys, whose codes number the people as they come. */
const peopleIn = (name: string): Coding => {
  const numbers = new LargeMap<string, number>()
  let count = 0
  const encode = (key: unknown): number => {
    const person = personOf(key)
    if (person === null) return -1
    if (numbers.get(person) === undefined) numbers.set(person, count++)
    return numbers.get(person) ?? -1
  }
  return { name, encode, locate: encode, decode: (code) => code }
}

const tallyOf = (people: Int32Array, maxRows: number | undefined): Report["people"] => {
  const rows = new Int32Array(1 + people.reduce((a, b) => Math.max(a, b), 0))
  for (const person of people) rows[person]++
  return {
    count: rows.filter((own) => own > 0).length,
    mostRows: rows.reduce((a, b) => Math.max(a, b)),
    overCap: maxRows && rows.reduce((all, own) => all + Math.max(0, own - maxRows), 0)
  }
}

/** Gives each cell of a column its code, with the reader that an opening would use, and notes the strays in `found`. */
const coder = (
  path: string,
  { locate, encode, decode }: Coding,
  reader: CellReader,
  found: Findings
): ((cell: unknown, row: number) => number) => {
  const read = (cell: unknown, row: number): { readonly code: number; readonly isStray: boolean } => {
    const value = reader.ofValue(cell)
    if (value instanceof Fault) found.fault ??= reader.refusal(`${path}, row ${row}`, value).message
    const code = value instanceof Fault ? -1 : encode(value)
    const isStray = code < 0 || locate(value) < 0
    const text = typeof cell === "string" || typeof cell === "number" ? String(cell).slice(0, 80) : ""
    if (isStray && found.examples.length < maxExamples && !found.examples.some((example) => example.text === text)) {
      found.examples.push({ text, row, countedAs: code < 0 ? null : decode(code, 0) })
    }
    return { code, isStray }
  }
  const known = new Map<unknown, ReturnType<typeof read>>()
  return (cell, row) => {
    const reading = known.get(cell) ?? read(cell, row)
    if (known.size < 2 ** 16) known.set(cell, reading)
    if (reading.isStray) found.cells++
    return reading.code
  }
}

/** The rows in each forbidden combination that has any. */
const forbiddenIn = ({ forbidden, described }: Domain.Domain, codes: Codes): Report["forbidden"] =>
  forbidden
    .map(({ columns, selected }, at) => {
      let rows = 0
      for (let row = 0; row < codes[0].length; row++) {
        if (columns.every((column, axis) => selected[axis][codes[column][row]] === 1)) rows++
      }
      return { combination: described.forbidden[at], rows }
    })
    .filter(({ rows }) => rows > 0)

const inspect = Effect.fnUntraced(function* (path: string, domain: Domain.Domain, given: CsvOptions, person?: string) {
  const options = person === undefined ? withHeaderRule(domain, given) : given
  checkOptions(options)
  const strict = readersOf(codecWith(domain, person), options)
  const codings = strict.map(({ name }) => domain.columns.find((column) => column.name === name) ?? peopleIn(name))
  // The same layout and numbers, with every cell let in, so that all the strays are seen.
  const readers = strict.map(({ name, isNumeric, isDay, hasBlank }) => {
    const cells = t.union([
      isNumeric ? t.number : t.string,
      t.string,
      hasBlank ? t.null : t.string,
      ...(isDay ? [day] : [])
    ])
    return new CellReader(name, { props: { [name]: cells } }, options)
  })
  const findings = strict.map((): Findings => ({ cells: 0, examples: [] }))
  const coders = codings.map((column, at) => coder(path, column, strict[at], findings[at]))
  let codes = coders.map(() => new Int32Array(16))
  let [rows, kept] = [0, 0]
  const add = ({ length, columns }: Block): void => {
    if (kept + length > codes[0].length) codes = codes.map((column) => grown(column, 2 * (kept + length)))
    for (let row = 0; row < length; row++) {
      rows++
      let isKept = true
      coders.forEach((codeOf, at) => {
        codes[at][kept] = codeOf(valueAt(columns[at], row), rows)
        isKept &&= codes[at][kept] >= 0
      })
      if (isKept) kept++
    }
  }
  yield* Effect.flatMap(openFile(path), (file) =>
    readTable({ path, file, format: formatOf(path) }, readers, options, add, strict)
  ).pipe(
    Effect.scoped,
    Effect.mapError(({ reason, message }) => new SourceError({ reason, message }))
  )
  const codesOf = (name: string): Int32Array => codes[codings.findIndex((each) => each.name === name)].subarray(0, kept)
  return {
    rows,
    codes: domain.names.map(codesOf),
    people: person === undefined ? undefined : codesOf(person),
    strays: findings.flatMap(({ cells, examples }, at) =>
      cells > 0 ? [{ column: codings[at].name, cells, examples }] : []
    ),
    faults: [...new Set(findings.flatMap(({ fault }, at) => fault ?? strict[at].misfit(path, rows)?.message ?? []))]
  }
})

/**
 * For the data's owner, and NOT private: reads a CSV or Parquet file as an opening would, and lists the cells outside
 * the domain. It can also count each person's rows, and measure the error of a copy.
 */
export const checkUnsafe = Effect.fnUntraced(function* (
  path: string,
  domain: Domain.Domain,
  { synthetic, person, maxRows, ...options }: CheckOptions = {}
): Effect.fn.Return<Report, SourceError | InvalidParameter> {
  if (maxRows !== undefined && person === undefined) throw invalid("maxRows", "given with person", "alone")
  requireInteger("maxRows", maxRows ?? 1)
  const { rows, codes, people, strays, faults } = yield* inspect(path, domain, options, person)
  const report = {
    rows,
    leftOut: rows - codes[0].length,
    strays,
    faults,
    forbidden: forbiddenIn(domain, codes),
    people: people && tallyOf(people, maxRows)
  }
  if (synthetic === undefined) return { ...report, errors: undefined }
  const copy = yield* inspect(synthetic, domain, { decimal: ".", emptyRecords: "keep", footnotes: false })
  if (copy.codes[0].length === 0 || codes[0].length === 0) {
    const message = `${codes[0].length === 0 ? path : synthetic} has no row within the domain: check it alone to see why`
    return yield* new SourceError({ reason: "cell", message })
  }
  const errors = [1, 2, 3].slice(0, domain.sizes.length).map((degree) => {
    const sets = Workload.marginals(domain, { degree })
      .wanted.map(({ columns }) => columns)
      .filter((set) => set.length === degree)
    return { degree, marginals: sets.length, ...errorsUnsafe(domain.sizes, codes, copy.codes, sets) }
  })
  return { ...report, errors }
}, catchInvalid)
