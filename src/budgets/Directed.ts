/**
 * Logarithms, exponentials and roots in exact decimals, each step rounded to 8 digits in a stated direction, so that
 * every result is a bound. Each type takes `Decimal`s; the function below it takes fractions and gives the same digits.
 */
import * as Rational from "../numeric/Rational.ts"
import type * as Decimal from "../grades/Decimal.ts"

type Exact = Rational.Rational
type Direction = Rational.Direction
type Eight = "00000000"

export type Of<N> = Decimal.Parse<N>
export const of: (value: number) => Exact = Rational.fromDecimal

export type Below<A, B> = Decimal.Compare<A, B> extends "less" ? true : false
export const below = (a: Exact, b: Exact): boolean => Rational.compare(a, b) < 0

export type Min<A, B> = Below<A, B> extends true ? A : B
export const min = (a: Exact, b: Exact): Exact => (below(a, b) ? a : b)

export const subtract = (a: Exact, b: Exact): Exact => (below(b, a) ? Rational.subtract(a, b) : Rational.zero)

type Round<A, Dir> = Decimal.Shorten<Decimal.Round<A, Dir, Eight>>
const round = (a: Exact, direction: Direction): Exact => of(Rational.toDecimal(a, direction, 8))

export type Times<A, B, Dir> = Round<Decimal.Multiply<A, B>, Dir>
export const times = (a: Exact, b: Exact, direction: Direction): Exact => round(Rational.multiply(a, b), direction)

export type Over<A, B, Dir> = Decimal.Shorten<Decimal.Divide<A, B, Eight, Dir>>
export const over = (a: Exact, b: Exact, direction: Direction): Exact => round(Rational.divide(a, b), direction)

/** X × (c₀ + X × (c₁ + …)), with the coefficients listed from the last to the first. */
type Series<X, Terms, Dir, Total = Of<0>> = Terms extends readonly [infer Term, ...infer Rest]
  ? Series<X, Rest, Dir, Times<X, Decimal.Add<Total, Of<Term>>, Dir>>
  : Total
const series = (x: Exact, terms: ReadonlyArray<number>, direction: Direction): Exact =>
  terms.reduce((total, term) => times(x, Rational.add(total, of(term)), direction), Rational.zero)

/** Factors that bring a number below 1.25, with their reciprocals and logarithms. */
const factors = [
  { size: 1e16, reciprocal: 1e-16, down: 36.841361, up: 36.841362 },
  { size: 10, reciprocal: 0.1, down: 2.302585, up: 2.3025851 },
  { size: 2, reciprocal: 0.5, down: 0.69314718, up: 0.69314719 },
  { size: 1.25, reciprocal: 0.8, down: 0.22314355, up: 0.22314356 }
] as const

/** 2 atanh(z) / z − 2 in z², for z below 1/9. Upwards, the highest coefficient covers the rest of the series. */
const atanhTerms = { down: [0.4, 0.6666666], up: [0.404, 0.6666667] } as const

type TwiceAtanh<Z, Dir extends Direction> =
  Series<Times<Z, Z, Dir>, (typeof atanhTerms)[Dir], Dir> extends infer Higher
    ? Times<Z, Decimal.Add<Of<2>, Higher>, Dir>
    : never

/** ln X, for X of 1 or more. */
export type Ln<X, Dir extends Direction, Factors = typeof factors, Total = Of<0>> = Factors extends readonly [
  infer Factor extends (typeof factors)[number],
  ...infer Smaller
]
  ? Below<X, Of<Factor["size"]>> extends true
    ? Ln<X, Dir, Smaller, Total>
    : Ln<Times<X, Of<Factor["reciprocal"]>, Dir>, Dir, Factors, Decimal.Add<Total, Of<Factor[Dir]>>>
  : Over<Decimal.Subtract<X, Of<1>>, Decimal.Add<X, Of<1>>, Dir> extends infer Z
    ? Decimal.Add<Total, TwiceAtanh<Z, Dir>>
    : never

export const ln = (value: Exact, direction: Direction): Exact => {
  let [x, total] = [value, Rational.zero]
  for (const factor of factors) {
    while (!below(x, of(factor.size))) {
      x = times(x, of(factor.reciprocal), direction)
      total = Rational.add(total, of(factor[direction]))
    }
  }
  const z = over(subtract(x, Rational.one), Rational.add(x, Rational.one), direction)
  const higher = series(times(z, z, direction), atanhTerms[direction], direction)
  return Rational.add(total, times(z, Rational.add(of(2), higher), direction))
}

/** exp(x) − 1 for x below 0.1. Upwards, the highest coefficient covers the rest of the series. */
const expTerms = {
  down: [0.008333, 0.04166666, 0.16666666, 0.5, 1],
  up: [0.0085, 0.04166667, 0.16666667, 0.5, 1]
} as const

type Doubled<M, Halvings, Dir> = Halvings extends `0${infer Fewer}`
  ? Doubled<Times<M, Decimal.Add<M, Of<2>>, Dir>, Fewer, Dir>
  : M

/** exp(X) − 1, for X up to a few hundred. */
export type Expm1<X, Dir extends Direction, Halvings extends string = ""> =
  Below<X, Of<0.1>> extends true
    ? Doubled<Series<X, (typeof expTerms)[Dir], Dir>, Halvings, Dir>
    : Expm1<Times<X, Of<0.5>, Dir>, Dir, `0${Halvings}`>

export const expm1 = (x: Exact, direction: Direction): Exact => {
  if (below(x, of(0.1))) return series(x, expTerms[direction], direction)
  const half = expm1(times(x, of(0.5), direction), direction)
  return times(half, Rational.add(half, of(2)), direction)
}

type RootDigits<X, Step, Left, Root = Step> =
  Decimal.Add<Root, Step> extends infer Next
    ? Below<X, Decimal.Multiply<Next, Next>> extends false
      ? RootDigits<X, Step, Left, Next>
      : Left extends `0${infer Fewer}`
        ? RootDigits<X, Times<Step, Of<0.1>, "down">, Fewer, Root>
        : Root
    : never

/** The square root of a positive X, cut to three digits. */
export type RoughRoot<X, Step = Of<1>> =
  Below<X, Of<1>> extends true
    ? RoughRoot<Times<X, Of<100>, "down">, Times<Step, Of<0.1>, "down">>
    : Below<X, Of<100>> extends true
      ? Times<RootDigits<X, Of<1>, "00">, Step, "down">
      : RoughRoot<Times<X, Of<0.01>, "down">, Times<Step, Of<10>, "down">>

/** An 8-digit number that is not a 3-digit number's square is too far from one for a double's rounding to matter. */
export const roughRoot = (x: Exact): Exact =>
  of(Rational.toDecimal(of(Math.sqrt(Rational.toDecimal(x, "down", 8)) * (1 + 1e-12)), "down", 3))

// These serve searches whose result need not be exact. They bound nothing, and cost the compiler far less.

type Four = "0000"

export type RoughOver<A, B> = Decimal.Shorten<Decimal.Divide<Rough<A>, Rough<B>, Four>>

export type Rough<A> = Decimal.Shorten<Decimal.Round<A, "down", Four>>

/** ln X to within 0.01, for X of 1 or more: the last factor, below 1.25, is taken along a chord. */
export type RoughLn<X, Factors = typeof factors, Total = Of<0>> = Factors extends readonly [
  infer Factor extends (typeof factors)[number],
  ...infer Smaller
]
  ? Below<X, Of<Factor["size"]>> extends true
    ? RoughLn<X, Smaller, Total>
    : RoughLn<Rough<Decimal.Multiply<X, Of<Factor["reciprocal"]>>>, Factors, Decimal.Add<Total, Of<Factor["down"]>>>
  : Decimal.Add<Total, Decimal.Multiply<Decimal.Subtract<X, Of<1>>, Of<0.9>>>
