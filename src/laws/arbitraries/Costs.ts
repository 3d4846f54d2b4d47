/** Costs with few digits, as people write them, so that their sums are exact. */
import * as fc from "fast-check"
import * as Cost from "../../budgets/Cost.ts"

const decimal = (least: number, greatest: number): fc.Arbitrary<number> =>
  fc
    .tuple(fc.integer({ min: 1, max: 999 }), fc.integer({ min: least, max: greatest }))
    .map(([digits, exponent]) => Number(`${digits}e${exponent}`))

/** Small pure costs. */
export const pureCost: fc.Arbitrary<Cost.Pure> = decimal(-4, -2).map((epsilon) => Cost.pure(epsilon))

/** Small (ε, δ) costs. */
export const approxCost: fc.Arbitrary<Cost.Approx> = fc
  .tuple(decimal(-4, -2), decimal(-12, -6))
  .map(([epsilon, delta]) => Cost.approx(epsilon, delta))

/** Small costs in ρ. */
export const zcdpCost: fc.Arbitrary<Cost.Zcdp> = decimal(-6, -2).map((rho) => Cost.zcdp(rho))

/** Any cost that a budget in the currency can pay. */
export const cost = (currency: "epsilon" | "rho" = "epsilon"): fc.Arbitrary<Cost.Cost> =>
  fc.oneof(pureCost, currency === "rho" ? zcdpCost : approxCost)
