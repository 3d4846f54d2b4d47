/** The flags of the commands that open a table. Each is an option of `Source.fromCsv`. */
import * as Effect from "effect/Effect"
import type { CsvOptions } from "../files/csv/Options.ts"
import { formatOf } from "../io/Format.ts"
import type { InputError } from "../io/InputError.ts"
import { requireInteger, requireOneOf } from "../numeric/InvalidParameter.ts"
import { type Flag, type Invocation, refuseFlags } from "./Command.ts"

const marks = { point: ".", comma: ",", semicolon: ";", tab: "\t", bar: "|" } as const

const wholeNumber = (flag: string, text: string): number =>
  requireInteger(flag, /^\s*\d+\s*$/.test(text) ? Number(text) : text)

type TableFlag = Flag & { readonly read: (text: string, flag: string) => CsvOptions }

const csvFlags: Readonly<Record<string, TableFlag>> = {
  decimal: {
    value: "point|comma",
    description: "the decimal mark, which settles 1.234 and 1,234",
    read: (text, flag) => ({ decimal: marks[requireOneOf(flag, text, ["point", "comma"])] })
  },
  encoding: {
    value: "NAME",
    description: "such as windows-1252; by default, utf-8",
    read: (encoding) => ({ encoding })
  },
  delimiter: {
    value: "comma|semicolon|tab|bar",
    description: "by default, whichever the header uses",
    read: (text, flag) => ({ delimiter: marks[requireOneOf(flag, text, ["comma", "semicolon", "tab", "bar"])] })
  },
  header: {
    value: "LINE|none",
    description: "the header's line; by default it is looked for",
    read: (text, flag) => ({ header: text === "none" ? text : wholeNumber(flag, text) })
  },
  "skip-lines": {
    value: "N,N",
    description: "lines that hold no row, such as units or totals",
    read: (text, flag) => ({ skipLines: text.split(",").map((line) => wholeNumber(flag, line)) })
  },
  "empty-records": {
    value: "keep|skip",
    description: "whether a record of empty cells is a row",
    read: (text, flag) => ({ emptyRecords: requireOneOf(flag, text, ["keep", "skip"]) })
  },
  "row-names": {
    description: "each record starts with a name that the header lacks",
    read: () => ({ rowNames: true })
  },
  "no-quotes": { description: "quotes are plain text", read: () => ({ quotes: false }) },
  "no-footnotes": {
    description: "every record is a row, even one like a footnote or totals",
    read: () => ({ footnotes: false })
  }
}

export const tableFlags: Readonly<Record<string, TableFlag>> = {
  ...csvFlags,
  "time-zone": {
    value: "NAME",
    description: "such as Europe/Berlin; where a Parquet file's instants are turned into dates",
    read: (timeZone) => ({ timeZone })
  },
  lenient: {
    description: "let no record refuse the file, and leave out rows that do not fit",
    read: () => ({ lenient: true })
  }
}

/** The options for the table that is the first operand. */
export const tableOptions = (invocation: Invocation): Effect.Effect<CsvOptions, InputError> =>
  Effect.map(
    formatOf(invocation.operands[0]) === "csv"
      ? refuseFlags(invocation, ["time-zone"], "to a CSV file, whose dates are read as they are written")
      : refuseFlags(invocation, Object.keys(csvFlags), "to a Parquet file"),
    () =>
      Object.entries(tableFlags).reduce<CsvOptions>((options, [name, { read }]) => {
        const text = invocation.flags[name]
        return text === undefined ? options : { ...options, ...read(text, `--${name}`) }
      }, {})
  )

/** An opening's message, with each option that it names spelt as its flag. */
export const withFlagNames = ({ message }: { readonly message: string }): { readonly message: string } => ({
  message: message
    .replace(/`(quotes|footnotes)` as false/g, "--no-$1")
    .replace(
      /`(decimal|encoding|delimiter|header|skipLines|emptyRecords|rowNames|timeZone)`/g,
      (_, name: string) => `--${name.replace(/[A-Z]/, (capital) => `-${capital.toLowerCase()}`)}`
    )
})
