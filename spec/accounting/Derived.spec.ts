/** The digits of a derived cost come from outside the trusted base, which checks them against a bound of its own. */
import { Cost } from "epsilonic"
import { afterEach, expect, it, vi } from "vitest"
import * as Derived from "../../src/accounting/Derived.ts"
import * as Batch from "../../src/budgets/Batch.ts"
import * as Digits from "../../src/budgets/Conversions.ts"
import * as ExactCost from "../../src/cost/ExactCost.ts"
import { spread } from "../cost/Real.ts"

afterEach(() => vi.restoreAllMocks())

const costsAt = (amounts: Array<number>): Array<Cost.Cost> =>
  amounts
    .map((amount) => +amount.toPrecision(7))
    .flatMap((amount) => [Cost.pure(amount), Cost.approx(amount, 1e-12), Cost.zcdp(amount)])

/** Each theorem as the kernel applies it, beside the function that gives the digits of its type. */
const theorems = (deltas: Array<number>): Array<[(cost: ExactCost.ExactCost) => ExactCost.ExactCost, any]> => [
  ...[0, 1, 30, 100_000].flatMap((times) =>
    deltas.map((delta): any => [
      (cost) => Derived.advanced(cost, times, delta),
      (cost) => Cost.advanced(cost, { times, delta })
    ])
  ),
  ...[1, 2, 17].map((size): any => [(cost) => Derived.group(cost, size), (cost) => Cost.group(cost, size)]),
  ...[1e-15, 0.003, 0.9999999, 1].map((rate): any => [
    (cost) => Derived.sampled(cost, rate),
    (cost) => Cost.sampled(cost, { rate })
  ])
]

it("charges the digits that the types show", () => {
  for (const cost of costsAt([0, 1e-100, 1, 100, 709, 1e100, ...spread(1e-20, 1e6, 40)])) {
    for (const [derive, digitsOf] of theorems([0.9, 1e-5, 1e-300])) {
      const [derived, digits] = [derive(ExactCost.ofCost(cost)), digitsOf(cost)]
      if (digits.delta >= 1) expect(Derived.isGuarantee(derived)).toBe(false)
      else expect(ExactCost.toCost(derived)).toEqual(digits)
    }
  }
})

it("charges the theorem's bound when the digits are too low", () => {
  const cases = [...costsAt(spread(1e-3, 1, 8)), Cost.gdp(0.5)].flatMap((cost) =>
    theorems([1e-6]).map(([derive, digitsOf]) => ({ cost, derive, digits: digitsOf(cost) }))
  )
  for (const name of ["advanced", "group", "sampled"] as const) {
    vi.spyOn(Digits, name).mockImplementation((cost: any): any => Cost.times(cost, 0))
  }
  for (const { cost, derive, digits } of cases) {
    const derived = ExactCost.toCost(derive(ExactCost.ofCost(cost)))
    for (const part of ["epsilon", "delta", "rho", "mu"]) {
      expect(derived[part] ?? 0).toBeGreaterThanOrEqual((digits[part] ?? 0) * (1 - 1e-3))
    }
  }
  vi.spyOn(Batch, "rateOfBatch").mockReturnValue(0)
  expect(Derived.rateOfBatch(1, 3)).toBe(0.333333333333334)
})
