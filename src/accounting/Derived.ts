/**
 * Costs that a theorem derives from others. `budgets` works each one out to the digits that its type shows, and those
 * digits are charged only if they cover the bound that is computed here.
 */
import * as Batch from "../budgets/Batch.ts"
import * as Digits from "../budgets/Conversions.ts"
import { epsilonOfRho } from "../cost/Concentrated.ts"
import { requireRate, requireSpentDelta } from "../cost/Conversions.ts"
import * as ExactCost from "../cost/ExactCost.ts"
import { epsilonFor } from "../cost/GaussianCurve.ts"
import type { Budget, Cost } from "../grades/Grade.ts"
import { requireInteger } from "../numeric/InvalidParameter.ts"
import * as Rational from "../numeric/Rational.ts"

type Exact = ExactCost.ExactCost

/** Far above the rounding error of the few operations in each bound, for exponents up to 709. */
const generous = (value: number): Rational.Rational => Rational.fromDouble(value * (1 + 1e-12))
const up = (value: Rational.Rational): number => Rational.toDouble(value, "up")

/** Digits of μ would round a root, so there the bound on μ² stands. A δ may have reached 1. */
const settled = (bound: Exact, { delta = 0, ...amount }: Budget): Exact => {
  const digits = { ...ExactCost.ofCost(amount), delta: Rational.fromDecimal(delta) }
  return bound.currency !== "mu" && ExactCost.fits(bound, digits) ? digits : bound
}

/** The lesser of an exact ε and another bound on it. */
const lesser = (exact: Rational.Rational, bound: number): Rational.Rational =>
  bound < Rational.toDouble(exact, "down") * (1 - 1e-11) ? generous(bound) : exact

/**
 * `times` runs, in (ε, δ) and for `delta` more δ. Outside its own δ a run at ε is randomised response (Kairouz, Oh and
 * Viswanath, "The Composition Theorem for Differential Privacy"), whose loss lies in [−ε, ε] with mean ε tanh(ε/2). By
 * Hoeffding's lemma its divergence of order 1 + t is at most that mean plus tε²/2.
 */
export const advanced = (once: Exact, times: number, delta: number): Exact => {
  const sum = ExactCost.times(once, requireInteger("times", times, 0))
  const spent = requireSpentDelta(delta) * (1 - 2 ** -50)
  const epsilonOf = ({ currency, amount }: Exact): Rational.Rational => {
    if (amount.numerator === 0n) return amount
    if (currency === "mu") return Rational.fromDouble(epsilonFor(Rational.sqrt(amount, "up"), spent))
    if (currency === "rho") return generous(epsilonOfRho(up(amount), spent))
    const half = up(once.amount) / 2
    const rho = Math.max(up(amount) * half, 1e-300)
    return lesser(amount, epsilonOfRho(rho, spent, Math.tanh(half) / half + 1e-15))
  }
  const bound = ExactCost.approx(epsilonOf(sum), Rational.add(sum.delta, Rational.fromDecimal(delta)))
  return settled(bound, Digits.advanced<Cost, number, number>(ExactCost.toCost(once), { times, delta }))
}

/** For data sets k steps apart: kε with δ(1 + exp(ε) + … + exp((k − 1)ε)), or k² times ρ or μ². */
export const group = (once: Exact, size: number): Exact => {
  const linear = ExactCost.times(once, requireInteger("size", size))
  const epsilon = up(once.amount)
  const growth = Math.expm1(size * epsilon) / Math.expm1(epsilon)
  const grown = growth < 1e308 ? Rational.multiply(once.delta, generous(growth)) : Rational.one
  const delta = size === 1 || epsilon === 0 || !ExactCost.hasDelta(once) ? linear.delta : grown
  const bound = once.currency === "epsilon" ? { ...linear, delta } : ExactCost.times(linear, size)
  return settled(bound, Digits.group<Cost, number>(ExactCost.toCost(once), size))
}

/** On a sample at rate q: ln(1 + q(exp(ε) − 1)) with qδ (Balle, Barthe and Gaboardi, Theorem 8). ρ and μ stay as they are. */
export const sampled = (whole: Exact, rate: number): Exact => {
  requireRate(rate)
  if (whole.currency !== "epsilon") return whole
  const amplified = Math.max(Math.log1p(rate * Math.expm1(up(whole.amount))), 1e-307)
  const delta = Rational.multiply(whole.delta, Rational.fromDecimal(rate))
  const bound = ExactCost.approx(lesser(whole.amount, amplified), delta)
  return settled(bound, Digits.sampled<Cost, number>(ExactCost.toCost(whole), { rate }))
}

/** The chance that a row is in a batch, rounded up. */
export const rateOfBatch = (size: number, rows: number): number =>
  Math.max(Rational.toDecimal(Rational.make(BigInt(size), BigInt(rows)), "up"), Batch.rateOfBatch(size, rows))

/** Whether a cost promises anything. */
export const isGuarantee = ({ delta }: Exact): boolean => Rational.toDecimal(delta, "up") < 1
