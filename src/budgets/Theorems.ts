/** The formulas behind cost conversions, rounded up. Each type has a twin below it that takes the same steps. */
import { add, multiply, one, type Rational, zero } from "../numeric/Rational.ts"
import type { Add, Multiply, Subtract } from "../grades/Decimal.ts"
import type { Below, Expm1, Ln, Min, Of, Over, RoughRoot, Times } from "./Directed.ts"
import { below, expm1, ln, min, of, over, roughRoot, subtract, times } from "./Directed.ts"

type IsZero<X> = Below<Of<0>, X> extends true ? false : true

/** Past this ε nothing is gained from its exponential, which is not computed. */
const steep = 100
type IsSteep<Epsilon> = Below<Of<typeof steep>, Epsilon>
const isSteep = (epsilon: Rational): boolean => below(of(steep), epsilon)

/**
 * The best order 1 + t has x + ln(1 + t) = ln(1/δ), where x = ρt². This is two steps of Newton's method in x.
 * Every order gives a valid ε, so the search need not be exact.
 */
type Order<Rho, Log, X, Steps = "00"> =
  RoughRoot<Over<X, Rho, "down">> extends infer T
    ? Steps extends `0${infer Fewer}`
      ? Add<Subtract<Log, Ln<Add<T, Of<1>>, "down">>, Of<0.5>> extends infer Rest
        ? Order<Rho, Log, Over<Multiply<X, Rest>, Add<X, Of<0.5>>, "down">, Fewer>
        : never
      : T
    : never

const order = (rho: Rational, log: Rational, x: Rational, steps = 2): Rational => {
  const t = roughRoot(over(x, rho, "down"))
  if (steps === 0) return t
  const rest = add(subtract(log, ln(add(t, one), "down")), of(0.5))
  return order(rho, log, over(multiply(x, rest), add(x, of(0.5)), "down"), steps - 1)
}

type AtOrder<Mean, Rho, Log, T> = Subtract<
  Add<Add<Mean, Times<T, Rho, "up">>, Over<Log, T, "up">>,
  Add<Over<Ln<Add<T, Of<1>>, "down">, T, "down">, Ln<Add<Over<Of<1>, T, "down">, Of<1>>, "down">>
>

/**
 * The ε at `Delta` of a mechanism whose Rényi divergence of every order 1 + t is at most `Mean` + t × `Rho`:
 * Mean + tρ + (ln(1/δ) − ln(1 + t)) / t − ln(1 + 1/t) (Canonne, Kamath and Steinke, "The Discrete Gaussian for
 * Differential Privacy", Proposition 12).
 */
export type Concentrated<Mean, Rho, Delta> =
  IsZero<Rho> extends true
    ? Of<0>
    : Ln<Over<Of<1>, Delta, "up">, "up"> extends infer Log
      ? Order<Rho, Log, Log> extends infer T
        ? AtOrder<Mean, Rho, Log, T>
        : never
      : never

export const concentrated = (mean: Rational, rho: Rational, delta: Rational): Rational => {
  if (rho.numerator === 0n) return zero
  const log = ln(over(one, delta, "up"), "up")
  const t = order(rho, log, log)
  return subtract(
    add(add(mean, times(t, rho, "up")), over(log, t, "up")),
    add(over(ln(add(t, one), "down"), t, "down"), ln(add(over(one, t, "down"), one), "down"))
  )
}

type MeanLoss<Epsilon> =
  Expm1<Epsilon, "up"> extends infer Growth ? Over<Multiply<Epsilon, Growth>, Add<Growth, Of<2>>, "up"> : never

/**
 * The ε of `Count` runs, for `Delta` more than their own δs. Outside its δ a run is randomised response (Kairouz, Oh
 * and Viswanath, "The Composition Theorem for Differential Privacy"), whose loss lies in [−ε, ε] with mean
 * ε tanh(ε/2). By Hoeffding's lemma its divergence of order 1 + t is at most that mean plus tε²/2.
 */
export type Advanced<Epsilon, Count, Delta> =
  Multiply<Epsilon, Count> extends infer Sum
    ? IsSteep<Epsilon> extends true
      ? Sum
      : [Times<MeanLoss<Epsilon>, Count, "up">, Times<Multiply<Sum, Of<0.5>>, Epsilon, "up">] extends [
            infer Mean,
            infer Rho
          ]
        ? Concentrated<Mean, Rho, Delta> extends infer Bound
          ? Min<Sum, Bound>
          : never
        : never
    : never

export const advanced = (epsilon: Rational, count: Rational, delta: Rational): Rational => {
  const sum = multiply(epsilon, count)
  if (isSteep(epsilon)) return sum
  const growth = expm1(epsilon, "up")
  const mean = times(over(multiply(epsilon, growth), add(growth, of(2)), "up"), count, "up")
  return min(sum, concentrated(mean, times(multiply(sum, of(0.5)), epsilon, "up"), delta))
}

/** ln(1 + rate × (exp(ε) − 1)) (Balle, Barthe and Gaboardi, "Privacy Amplification by Subsampling", Theorem 8). */
export type Amplified<Epsilon, Rate> =
  IsSteep<Epsilon> extends true
    ? Epsilon
    : Times<Rate, Expm1<Epsilon, "up">, "up"> extends infer Growth
      ? Ln<Add<Growth, Of<1>>, "up">
      : never

export const amplified = (epsilon: Rational, rate: Rational): Rational =>
  isSteep(epsilon) ? epsilon : ln(add(times(rate, expm1(epsilon, "up"), "up"), one), "up")

/** δ × (1 + exp(ε) + … + exp((k − 1)ε)), from the definition applied k times along a path of neighbours. */
export type GroupDelta<Epsilon, Delta, Size> = true extends IsZero<Epsilon> | IsZero<Delta> | Below<Size, Of<2>>
  ? Multiply<Delta, Size>
  : IsSteep<Multiply<Epsilon, Size>> extends true
    ? Of<1>
    : [Expm1<Multiply<Epsilon, Size>, "up">, Expm1<Epsilon, "down">] extends [infer Whole, infer Step]
      ? Over<Multiply<Delta, Whole>, Step, "up">
      : never

export const groupDelta = (epsilon: Rational, delta: Rational, size: Rational): Rational => {
  if (epsilon.numerator === 0n || delta.numerator === 0n || below(size, of(2))) return multiply(delta, size)
  if (isSteep(multiply(epsilon, size))) return one
  return over(multiply(delta, expm1(multiply(epsilon, size), "up")), expm1(epsilon, "down"), "up")
}
