/** Costs as values. Each operator gives the digits of the type of the same name. */
import type { Eq } from "fp-ts/lib/Eq.js"
import type { JoinSemilattice } from "fp-ts/lib/JoinSemilattice.js"
import type { Monoid } from "fp-ts/lib/Monoid.js"
import { InvalidParameter, invalid, requireInteger, requirePositive } from "../numeric/InvalidParameter.ts"
import * as Rational from "../numeric/Rational.ts"
import type { Root } from "../grades/Amount.ts"
import type { Add, Approx, Budget, Cost, Gdp, Max, Pure, Times, Unknown, Zcdp } from "../grades/Grade.ts"
import type { Whole } from "../grades/Literal.ts"
import * as ExactCost from "../cost/ExactCost.ts"
import type { ShareOf, TotalOf } from "../grades/Split.ts"
import type { Arguments } from "../grades/Written.ts"

export type { Root } from "../grades/Amount.ts"
export * from "./Conversions.ts"
export type { Fits } from "../grades/Fit.ts"
export type {
  Add,
  Approx,
  Budget,
  Cost,
  Free,
  Gdp,
  Join,
  Max,
  OfBudget,
  Pure,
  Times,
  Unknown,
  Zcdp
} from "../grades/Grade.ts"
export type { Split } from "../grades/Split.ts"
export type { Arguments, Spent } from "../grades/Written.ts"

/** The value behind a computed cost type. An unknown cost is still some cost, and a root that was rounded up is some μ. */
export type Value<C> = C extends Unknown ? Cost : C extends Gdp<Root<unknown>> ? Gdp : C

const checked = <C extends Cost>(cost: C): C => {
  ExactCost.ofCost(cost)
  return cost
}

/** The cost of ε-differential privacy. */
export const pure = <const E extends number>(epsilon: E): Pure<E> => checked({ _tag: "Pure", epsilon })

/** The cost of (ε, δ)-differential privacy. */
export const approx = <const E extends number, const D extends number>(epsilon: E, delta: D): Approx<E, D> =>
  checked({ _tag: "Approx", epsilon, delta })

/** The cost of ρ-zero-concentrated privacy. */
export const zcdp = <const R extends number>(rho: R): Zcdp<R> => checked({ _tag: "Zcdp", rho })

/** The cost of μ-Gaussian differential privacy. */
export const gdp = <const M extends number>(mu: M): Gdp<M> => checked({ _tag: "Gdp", mu })

/** What post-processing costs. */
export const free: Pure<0> = pure(0)

/** A sum of δ may pass 1, so operands are not held to the range of a budget. */
const exact = (cost: Cost): ExactCost.ExactCost =>
  cost._tag === "Approx" && cost.delta >= 1
    ? { ...ExactCost.ofCost({ epsilon: cost.epsilon }), delta: Rational.fromDecimal(cost.delta) }
    : ExactCost.ofCost(cost)

/** A conversion, and the square of μ, are rounded up to 15 digits, as in the types. */
const priced = (cost: Cost, currency: ExactCost.Currency): ExactCost.ExactCost | undefined => {
  const own = ExactCost.currencyOf(cost)
  const shown = (loss: ExactCost.ExactCost): ExactCost.ExactCost => ({
    ...loss,
    amount: Rational.fromDecimal(Rational.toDecimal(loss.amount, "up"))
  })
  const loss = ExactCost.convert(own === "mu" ? shown(exact(cost)) : exact(cost), currency)
  return loss && own !== currency ? shown(loss) : loss
}

const combine =
  (operator: (a: ExactCost.ExactCost, b: ExactCost.ExactCost) => ExactCost.ExactCost) =>
  (a: Cost, b: Cost): Cost => {
    const currency = ExactCost.commonCurrency([a, b].map(ExactCost.currencyOf))
    const [left, right] = [priced(a, currency), priced(b, currency)]
    if (left && right) return ExactCost.toCost(operator(left, right))
    throw new InvalidParameter({
      parameter: "cost",
      message: `${format(a)} and ${format(b)} are in different currencies: convert ρ or μ at a stated δ first`
    })
  }

/** Sequential composition, associative up to the rounding of the 15th digit. */
export const Sum: Monoid<Cost> = { empty: free, concat: combine(ExactCost.add) }

/** The cost of a choice between two mechanisms. */
export const Dearest: JoinSemilattice<Cost> = { join: combine(ExactCost.max) }

/** Equal costs fit each other. */
export const Equality: Eq<Cost> = { equals: (a, b) => fits(a, b) && fits(b, a) }

/**
 * The cost of one mechanism and then another. As in the types, the sum is of exact decimals, rounded up to 15 digits.
 */
export const add = <A extends Cost, B extends Cost>(a: A, b: B): Value<Add<A, B>> =>
  Sum.concat(a, b) as Value<Add<A, B>>

/** The least cost that covers both. */
export const max = <A extends Cost, B extends Cost>(a: A, b: B): Value<Max<A, B>> =>
  Dearest.join(a, b) as Value<Max<A, B>>

/** The cost of `count` runs. */
export const times = <C extends Cost, const N extends number>(cost: C, count: N): Value<Times<C, N>> =>
  ExactCost.toCost(ExactCost.times(exact(cost), requireInteger("count", count, 0))) as Value<Times<C, N>>

/** The keys tell the currency of a generic budget. */
type Keyed<B, Keys extends PropertyKey> = B & { readonly [Key in Keys]?: unknown }

/** A share is rounded down to 12 digits, so that all the shares always fit. Gaussian DP is shared out in μ². */
const shareOf = (budget: Budget, weight: number, total: Rational.Rational): Cost => {
  const factor = Rational.divide(Rational.fromDecimal(weight), total)
  const share = (whole: Rational.Rational): Rational.Rational =>
    Rational.fromDecimal(Rational.toDecimal(Rational.multiply(whole, factor), "down", 12))
  const { currency, amount, delta } = ExactCost.ofSpending(budget)
  return ExactCost.toCost({ currency, amount: share(amount), delta: share(delta) }, "down")
}

/**
 * One of `parts` equal shares of a budget, rounded down to 12 digits so that the shares always fit.
 *
 * Shares that you compute yourself, such as `epsilon / 3`, also fit the source or the cap that they came from. To make
 * room for their rounding errors, a release lowers an amount of more than 12 digits by less than one part in 10¹³, and
 * calibrates its noise to that. A budget such as `0.3 * 3`, which is 0.9 but for its last binary digit, counts as 0.9.
 * Shares that are caps inside an `adaptive` must come from `split`.
 *
 * @example
 * ```ts
 * import { Cost } from "epsilonic"
 *
 * console.log(Cost.format(Cost.split({ epsilon: 1 }, 4))) // => ε = 0.25
 * ```
 */
export const split = <const B extends Budget, const N extends number, Keys extends PropertyKey = never, Call = unknown>(
  ...[budget, parts]: Arguments<[budget: Keyed<B, Keys>, parts: N], Call>
): ShareOf<B, Keys, Call, 1, Whole<N>> =>
  shareOf(budget, 1, Rational.fromDecimal(requireInteger("parts", parts))) as never

/** A share of a budget for each weight, in proportion to it and rounded down: `[1, 3]` gives a quarter and the rest. */
export const splitBy = <
  const B extends Budget,
  const W extends ReadonlyArray<number>,
  Keys extends PropertyKey = never,
  Call = unknown
>(
  ...[budget, weights]: Arguments<[budget: Keyed<B, Keys>, weights: W], Call>
): { -readonly [At in keyof W]: ShareOf<B, Keys, Call, W[At], TotalOf<W>> } => {
  if (!Array.isArray(weights) || weights.length === 0) throw invalid("weights", "a list of positive numbers", weights)
  const each = Array.from(weights, (weight: number, at) => requirePositive(`weights[${at}]`, weight))
  const total = each.reduce((before, weight) => {
    const sum = Rational.add(before, Rational.fromDecimal(weight))
    // Rounded as the types round it, wherever a double can hold it.
    const rounded = Rational.toDecimal(sum, "up")
    return rounded > 1e-307 && rounded < Infinity ? Rational.fromDecimal(rounded) : sum
  }, Rational.zero)
  return each.map((weight) => shareOf(budget, weight, total)) as never
}

/** Whether a budget can pay a cost. It is a partial order: ε may be less and δ more. */
export const fits = (cost: Cost, budget: Budget): boolean => {
  const own = "_tag" in budget ? exact(budget as Cost) : ExactCost.ofCost(budget)
  const available = own.currency === "mu" ? priced(gdp(budget.mu ?? 0), "mu") : own
  const needed = priced(cost, own.currency)
  return needed !== undefined && available !== undefined && ExactCost.fits(needed, available)
}

/** "ε = 0.3, δ = 0.000001", "ρ = 0.5" or "μ = 1". */
export const format = (cost: Budget): string =>
  cost.rho !== undefined
    ? `ρ = ${cost.rho}`
    : cost.mu !== undefined
      ? `μ = ${cost.mu}`
      : `ε = ${cost.epsilon}${cost.delta ? `, δ = ${cost.delta}` : ""}`
