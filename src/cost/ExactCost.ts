/** Costs in exact arithmetic: what ledgers and filters add up. Nothing here rounds until it is shown. */
import type { Monoid } from "fp-ts/lib/Monoid.js"
import { invalid, requireDelta, requireNonNegative } from "../numeric/InvalidParameter.ts"
import * as Rational from "../numeric/Rational.ts"
import type { Budget, Cost } from "../grades/Grade.ts"

export type Currency = "epsilon" | "rho" | "mu"

export interface ExactCost {
  readonly currency: Currency
  /** What adds up under composition: ε, ρ or μ². */
  readonly amount: Rational.Rational
  /** Always zero beside ρ and μ. */
  readonly delta: Rational.Rational
}

export const approx = (amount: Rational.Rational, delta = Rational.zero): ExactCost => ({
  currency: "epsilon",
  amount,
  delta
})
export const zcdp = (amount: Rational.Rational): ExactCost => ({ currency: "rho", amount, delta: Rational.zero })
export const zero = (currency: Currency): ExactCost => ({ currency, amount: Rational.zero, delta: Rational.zero })

export const hasDelta = (cost: ExactCost): boolean => cost.delta.numerator > 0n

const square = (value: Rational.Rational): Rational.Rational => Rational.multiply(value, value)

/** The field that holds a budget's amount. */
export const currencyOf = (budget: Budget): Currency =>
  budget.rho !== undefined ? "rho" : budget.mu !== undefined ? "mu" : "epsilon"

/** Whether a budget is of ε alone. */
export const isPure = (budget: Budget): boolean => currencyOf(budget) === "epsilon" && !budget.delta

const read = (budget: Budget, exactly: (value: number) => Rational.Rational): ExactCost => {
  if (typeof budget !== "object" || budget === null) {
    throw invalid("budget", "{ epsilon }, { epsilon, delta }, { rho } or { mu }", budget)
  }
  const currency = currencyOf(budget)
  const amountOf = (): Rational.Rational => exactly(requireNonNegative(currency, budget[currency] as number))
  if (currency === "epsilon") {
    const delta = budget.delta === undefined ? Rational.zero : exactly(requireDelta("delta", budget.delta))
    return approx(amountOf(), delta)
  }
  for (const other of ["epsilon", "delta", "mu"] as const) {
    const value: unknown = budget[other]
    if (other !== currency && value !== undefined) throw invalid(other, `left out when ${currency} is given`, value)
  }
  if (budget.mu !== undefined && budget.mu > 1e100) throw invalid("mu", "at most 1e100", budget.mu)
  return { ...zero(currency), amount: currency === "mu" ? square(amountOf()) : amountOf() }
}

/** A cost that has been incurred, digit for digit. */
export const ofCost = (cost: Budget): ExactCost => read(cost, Rational.fromDecimal)

const cut = (value: number): Rational.Rational =>
  Rational.fromDecimal(Rational.toDecimal(Rational.fromDecimal(value), "down"))

/**
 * A number of more than 12 digits was computed, and carries binary error. If it is a shorter one but for that error, as
 * 0.1 * 3 is, it stands for that. Otherwise it is lowered by `margin` and cut to 15 digits, which takes off up to 1e-14 of
 * it. Each margin below covers the margin and the cut of the one before, so that shares fit the whole that they came from.
 */
const allowance = (budget: Budget, margin: number, mayRise: boolean): ExactCost =>
  read(budget, (value) => {
    const short = Number(value.toPrecision(12))
    const isShort = Math.abs(short - value) <= value * 2 ** -51 && (mayRise || short <= value)
    return isShort ? Rational.fromDecimal(short) : cut(value * (1 - margin))
  })

/** The whole budget of a source or a billboard. */
export const ofBudget = (budget: Budget): ExactCost => allowance(budget, 0, true)

/** A cap, which is spent from one budget and is the budget of its steps. A `Cost`, such as what remains, is exact. */
export const ofCap = (budget: Budget): ExactCost => allowance(budget, "_tag" in Object(budget) ? 0 : 2e-14, true)

/** What one release spends. Its noise is calibrated to this amount. */
export const ofSpending = (budget: Budget): ExactCost => allowance(budget, 4e-14, false)

/** The root as a decimal of 15 digits, which a double's rounding may have put one digit too far. */
const rootOf = (value: Rational.Rational, direction: Rational.Direction): number => {
  const root = Rational.sqrt(value, direction)
  const nearest = Number(root.toPrecision(15))
  const side = Rational.compare(square(Rational.fromDecimal(nearest)), value)
  return side === 0 || side > 0 === (direction === "up")
    ? nearest
    : Rational.toDecimal(Rational.fromDouble(root), direction)
}

/** The cost as a cost of 15 digits at most. */
export const toCost = (cost: ExactCost, direction: Rational.Direction = "up"): Cost => {
  if (cost.currency === "mu") return { _tag: "Gdp", mu: rootOf(cost.amount, direction) }
  const amount = Rational.toDecimal(cost.amount, direction)
  if (cost.currency === "rho") return { _tag: "Zcdp", rho: amount }
  return hasDelta(cost)
    ? { _tag: "Approx", epsilon: amount, delta: Rational.toDecimal(cost.delta, direction) }
    : { _tag: "Pure", epsilon: amount }
}

/**
 * What ε² is worth in the other currencies. ρ = ε²/2 (Bun and Steinke, "Concentrated Differential Privacy", Proposition
 * 1.4), and μ² = πε²/2, rounded up. Proof of that: the trade-off curve of ε is two lines that meet at 1 / (1 + e^ε), so it
 * lies above the convex curve of μ once Φ(μ/2) / Φ(−μ/2) ≥ e^ε. The logarithm of that ratio is convex in μ ≥ 0, and leaves
 * 0 with slope √(2/π).
 */
const perSquaredEpsilon = { rho: Rational.make(1n, 2n), mu: Rational.fromDecimal(1.5708) }

/**
 * The cost in another currency, where a theorem gives it for free: from ε alone to either, and from μ to ρ = μ²/2. A μ-GDP
 * pair is a post-processing of two normals (Dong, Roth and Su, "Gaussian Differential Privacy"), which have that ρ.
 */
export const convert = (cost: ExactCost, currency: Currency): ExactCost | undefined => {
  if (cost.currency === currency) return cost
  if (currency === "epsilon" || cost.currency === "rho" || hasDelta(cost)) return undefined
  if (cost.currency === "mu") return share({ ...cost, currency }, 1, 2)
  return { ...cost, currency, amount: Rational.multiply(perSquaredEpsilon[currency], square(cost.amount)) }
}

/** The greatest ε, rounded down, of a pure release that a cost can pay for. */
export const largestEpsilon = ({ currency, amount }: ExactCost): number =>
  currency === "epsilon"
    ? Rational.toDouble(amount, "down")
    : Rational.sqrt(Rational.divide(amount, perSquaredEpsilon[currency]), "down")

/** The currency in which costs in all of these add up, if they have a sum. */
export const commonCurrency = (currencies: ReadonlyArray<Currency>): Currency =>
  currencies.includes("rho") ? "rho" : currencies.includes("mu") ? "mu" : "epsilon"

const pointwise =
  (combine: (a: Rational.Rational, b: Rational.Rational) => Rational.Rational) =>
  (a: ExactCost, b: ExactCost): ExactCost => ({
    currency: a.currency,
    amount: combine(a.amount, b.amount),
    delta: combine(a.delta, b.delta)
  })

/** These three take costs of one currency. */
export const add: (a: ExactCost, b: ExactCost) => ExactCost = pointwise(Rational.add)
export const subtract: (a: ExactCost, b: ExactCost) => ExactCost = pointwise(Rational.subtract)
export const max: (a: ExactCost, b: ExactCost) => ExactCost = pointwise(Rational.max)

/** Sequential composition in one currency. */
export const sum = (currency: Currency): Monoid<ExactCost> => ({ empty: zero(currency), concat: add })

/** The fraction `numerator / denominator` of a cost, exactly. */
export const share = (cost: ExactCost, numerator: number, denominator: number): ExactCost => {
  const factor = Rational.make(BigInt(numerator), BigInt(denominator))
  return { ...cost, amount: Rational.multiply(cost.amount, factor), delta: Rational.multiply(cost.delta, factor) }
}

export const times = (cost: ExactCost, count: number): ExactCost => share(cost, count, 1)

export const fits = (cost: ExactCost, budget: ExactCost): boolean =>
  cost.currency === budget.currency &&
  Rational.compare(cost.amount, budget.amount) <= 0 &&
  Rational.compare(cost.delta, budget.delta) <= 0
