/** Evenly spaced points between decimals, each the double nearest to the decimal that its user means. */
import * as Rational from "./Rational.ts"

/** The points `start`, `start + step`, and so on, by their index. */
export const pointsFrom = (start: Rational.Rational, step: Rational.Rational): ((index: number) => number) => {
  const denominator = start.denominator * step.denominator
  const first = start.numerator * step.denominator
  const stride = step.numerator * start.denominator
  const [a, b, divisor] = [first, stride, denominator].map(Number)
  return (index) => {
    // A quotient of exact doubles is correctly rounded.
    if (Math.abs(a) + Math.abs(b * index) < 2 ** 53 && divisor < 2 ** 53) return (a + b * index) / divisor
    const places = String(denominator).length + 40
    return Number(`${((first + stride * BigInt(index)) * 10n ** BigInt(places)) / denominator}e-${places}`)
  }
}
