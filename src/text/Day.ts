import * as t from "io-ts"
import { type DateOrder, dayOf } from "./Numerals.ts"
import { requireOneOf } from "../numeric/InvalidParameter.ts"

/**
 * The codec of a column of dates in any common spelling, read as YYYY-MM-DD. The order of 01/02/2024 must be stated:
 * it is never guessed from other rows. A date that fits only the other order is refused.
 *
 * A spreadsheet's day number is read too, and a time of day is ignored. For a Parquet column of instants, give the
 * source the option `timeZone`, such as "Europe/Berlin" or "UTC".
 */
export const day = (order: DateOrder): t.Type<string, string> => {
  requireOneOf("order", order, ["dayFirst", "monthFirst"])
  const read = (value: unknown): string | undefined => (typeof value === "string" ? dayOf(value, order) : undefined)
  const codec = new t.Type<string, string>(
    `a day in the order "${order}"`,
    (value): value is string => value !== undefined && read(value) === value,
    (value, context) => {
      const text = read(value)
      return text === undefined ? t.failure(value, context) : t.success(text)
    },
    t.identity
  )
  return Object.assign(codec, { _tag: "DayType" })
}
