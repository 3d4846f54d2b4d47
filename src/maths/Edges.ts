import { pointsFrom } from "../numeric/DecimalGrid.ts"
import * as Rational from "../numeric/Rational.ts"

/** The `parts + 1` edges that divide `min` to `max` equally. */
export const decimalPoints = (min: number, max: number, parts: number): ReadonlyArray<number> => {
  const start = Rational.fromDecimal(min)
  const width = Rational.subtract(Rational.fromDecimal(max), start)
  const pointAt = pointsFrom(start, Rational.divide(width, Rational.make(BigInt(parts))))
  return Array.from({ length: parts + 1 }, (_, index) => pointAt(index))
}
