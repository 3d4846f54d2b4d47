/** The cost on a batch of a fixed size. Each type has a twin below it that gives the same digits. */
import * as Rational from "../numeric/Rational.ts"
import type { Group, Sampled } from "../grades/Converted.ts"
import type { ToLiteral } from "../grades/Decimal.ts"
import { type Of, type Over, of, over } from "./Directed.ts"
import type { Greatest, Least, Whole } from "../grades/Literal.ts"

type RateOf<Size, Rows> = number extends Size | Rows
  ? number
  : Rows extends 0
    ? number
    : ToLiteral<Over<Of<Size>, Of<Rows>, "up">>

/** The chance that a row is in a batch, rounded up. */
export const rateOfBatch = (size: number, rows: number): number =>
  Rational.toDecimal(over(of(size), of(rows), "up"), "up")

/** The cost on `Size` of at least `Rows` rows. A row in the batch ousts another, so it counts as a group of two. */
export type OnBatch<C, Size, Rows> = Sampled<Group<C, 2>, RateOf<Greatest<Whole<Size>>, Least<Whole<Rows>>>>
