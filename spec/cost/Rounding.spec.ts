import { Cost } from "epsilonic"
import { describe, expect, it } from "vitest"
import { epsilonAtOrder, epsilonOfRho, logPeak } from "../../src/cost/Concentrated.ts"
import * as Directed from "../../src/budgets/Directed.ts"
import * as ExactCost from "../../src/cost/ExactCost.ts"
import * as Theorems from "../../src/budgets/Theorems.ts"
import * as Rational from "../../src/numeric/Rational.ts"
import { decimal, expectJustAbove, expectJustBelow, type Operand, real, spread } from "./Real.ts"

const { of } = Directed
const decimals = (low: number, high: number, count: number) => spread(low, high, count).map((x) => +x.toPrecision(13))

const exactPeak = (t: Operand) =>
  real(t)
    .times(real(t).ln())
    .minus(real(t).plus(1).times(real(t).plus(1).ln()))
const exactEpsilon = (divergence: Operand, t: Operand, delta: Operand) =>
  exactPeak(t).minus(real(delta).ln()).over(t).plus(divergence).positivePart()

/** At the best order, which bisection finds well enough: ε is flat there. */
const bestEpsilon = (mean: Operand, rho: Operand, delta: Operand) => {
  const [slope, log] = [real(rho).toNumber(), -Math.log(real(delta).toNumber())]
  let [low, high] = [0, Math.sqrt(log / slope)]
  for (let round = 0; round < 80; round++) {
    const t = (low + high) / 2
    ;[low, high] = slope * t * t + Math.log1p(t) < log ? [t, high] : [low, t]
  }
  return exactEpsilon(real(rho).times(high).plus(mean), high, delta)
}

describe("decimal bounds", () => {
  it("lie on either side of a logarithm", () => {
    for (const x of [
      1,
      1.2499999,
      1.25,
      2,
      9.5,
      10,
      9.5e15,
      1e16,
      ...decimals(1.000001, 1.3, 40),
      ...decimals(1.2, 1.25, 20),
      ...decimals(1.3, 1e40, 60)
    ]) {
      expectJustAbove(Directed.ln(of(x), "up"), decimal(x).ln(), 1e-6, 1e-7)
      expectJustBelow(Directed.ln(of(x), "down"), decimal(x).ln(), 1e-6, 1e-7)
    }
  })

  it("lie on either side of an exponential", () => {
    for (const x of [0.0999999, 0.1, ...decimals(1e-9, 0.05, 30), ...decimals(0.05, 100, 70)]) {
      expectJustAbove(Directed.expm1(of(x), "up"), decimal(x).exp().minus(1), 1e-6 + 3e-6 * x)
      expectJustBelow(Directed.expm1(of(x), "down"), decimal(x).exp().minus(1), 1e-6 + 3e-6 * x)
    }
  })
})

describe("theorems round up", () => {
  const epsilons = decimals(1e-7, 9, 50)

  it("for a sample", () => {
    for (const epsilon of [...epsilons, 99, 101]) {
      for (const rate of [1e-6, 0.123456789123, 1]) {
        const truth = decimal(epsilon).exp().minus(1).times(of(rate)).plus(1).ln()
        expectJustAbove(Theorems.amplified(of(epsilon), of(rate)), truth, epsilon > 100 ? 1 : 1e-4)
        const cost = Cost.sampled(Cost.approx(epsilon, 1e-6), { rate }) as Cost.Approx
        expectJustAbove(of(cost.epsilon), truth, epsilon > 100 ? 1 : 1e-4)
        expectJustAbove(of(cost.delta), decimal(1e-6).times(of(rate)), 1e-14)
      }
    }
  })

  it("for a group", () => {
    for (const epsilon of [0, ...epsilons]) {
      for (const size of [1, 2, 7]) {
        let truth = real(0)
        for (let step = 0; step < size; step++) truth = truth.times(decimal(epsilon).exp()).plus(of(1.23456789e-30))
        expectJustAbove(Theorems.groupDelta(of(epsilon), of(1.23456789e-30), of(size)), truth, 1e-3)
        expectJustAbove(of((Cost.group(Cost.approx(epsilon, 1.23456789e-30), size) as Cost.Approx).delta), truth, 1e-3)
      }
    }
    expect(Cost.group(Cost.approx(60, 1e-9), 2)).toEqual({ _tag: "Approx", epsilon: 120, delta: 1 })
  })

  it("from ρ to (ε, δ)", () => {
    for (const rho of decimals(1e-6, 1e9, 40)) {
      for (const delta of [0.0123456789123, 1e-9]) {
        const truth = bestEpsilon(of(rho), of(rho), of(delta))
        expectJustAbove(Theorems.concentrated(of(rho), of(rho), of(delta)), truth, 1e-3, 1e-3)
        expectJustAbove(epsilonOfRho(rho, delta), bestEpsilon(rho, rho, delta), 1e-11)
      }
    }
  })

  it("for advanced composition", () => {
    for (const epsilon of decimals(1e-3, 9, 30)) {
      for (const count of [3001, 1e15 + 1]) {
        const [growth, sum] = [decimal(epsilon).exp(), decimal(epsilon).times(count)]
        const mean = sum.times(growth.minus(1)).over(growth.plus(1))
        const truth = bestEpsilon(mean, sum.times(of(epsilon)).over(2), of(1e-6))
        const bound = Theorems.advanced(of(epsilon), of(count), of(1e-6))
        expectJustAbove(bound, truth.minus(truth.minus(sum).positivePart()), 1e-4)
      }
    }
    expect(Cost.advanced(Cost.pure(101), { times: 3, delta: 1e-6 })).toEqual(Cost.approx(303, 1e-6))
  })

  it("at any one order", () => {
    for (const t of spread(1e-3, 1e6, 60)) {
      expectJustAbove(logPeak(t), exactPeak(t), 1e-13)
      expectJustAbove(epsilonAtOrder(t / 3, t, 1e-7), exactEpsilon(t / 3, t, 1e-7), 1e-13)
    }
  })

  it("so that the largest ρ is never too large", () => {
    for (const epsilon of decimals(0.01, 100, 20)) {
      const rho = of(Cost.largestRho({ epsilon, delta: 1e-6 }))
      expectJustBelow(bestEpsilon(rho, rho, of(1e-6)), of(epsilon), 1e-8)
    }
    for (const epsilon of spread(0.01, 100, 300)) {
      expect(epsilonOfRho(Cost.largestRho({ epsilon, delta: 1e-6 }), 1e-6)).toBeLessThanOrEqual(epsilon)
    }
  })
})

describe("losses", () => {
  const third = ExactCost.share(ExactCost.ofCost({ epsilon: 1, delta: 1e-6 }), 1, 3)

  it("are shown rounded up, unless they are what is left", () => {
    expect(ExactCost.toCost(third)).toEqual(Cost.approx(0.333333333333334, 3.33333333333334e-7))
    expect(ExactCost.toCost(third, "down")).toEqual(Cost.approx(0.333333333333333, 3.33333333333333e-7))
  })

  it("cut a budget down, and keep a cost whole", () => {
    expect(ExactCost.ofBudget({ rho: 2 / 3 }).amount).toEqual(of(0.666666666666666))
    expect(ExactCost.ofCost({ rho: 2 / 3 }).amount).toEqual(Rational.fromDecimal(2 / 3))
  })

  it("fit only a budget in their own currency", () => {
    expect(ExactCost.fits(ExactCost.ofCost({ rho: 1 }), ExactCost.ofCost({ epsilon: 9 }))).toBe(false)
  })

  it("are priced in ρ on either side of a sum, and in a ρ budget", () => {
    expect(Cost.add(Cost.zcdp(0.25), Cost.pure(1))).toEqual(Cost.zcdp(0.75))
    expect(() => Cost.add(Cost.zcdp(1), Cost.approx(1, 1e-6))).toThrow(/different currencies/)
    expect([0.5, 0.49].map((rho) => Cost.fits(Cost.pure(1), { rho }))).toEqual([true, false])
  })

  it("are equal only if each fits the other", () => {
    expect([0.5, 1, 2].map((other) => Cost.Equality.equals(Cost.pure(1), Cost.pure(other)))).toEqual([
      false,
      true,
      false
    ])
  })

  it("keep a δ that has passed 1", () => {
    expect(Cost.add(Cost.times(Cost.approx(1, 0.5), 2), Cost.approx(1, 0.5))).toMatchObject({ epsilon: 3, delta: 1.5 })
  })

  it.each<[string, () => unknown]>([
    ["epsilon", () => ExactCost.ofCost({ rho: 1, epsilon: 1 } as any)],
    ["delta", () => ExactCost.ofCost({ rho: 1, delta: 0.1 } as any)],
    ["budget", () => ExactCost.ofCost(null as any)],
    ["budget", () => ExactCost.ofCost(1 as any)],
    ["count", () => Cost.times(Cost.pure(1), -1)],
    ["parts", () => Cost.split({ epsilon: 1 }, -1)],
    ["size", () => Cost.group(Cost.pure(1), 0)],
    ["times", () => Cost.advanced(Cost.pure(1), { times: -1, delta: 0.1 })],
    ["cost", () => Cost.toZcdp(Cost.approx(1, 1e-9))],
    ["epsilon", () => Cost.largestRho({ epsilon: -1, delta: 0.1 })],
    ...[0, 1, "0.1"].map((delta: any): any => ["delta", () => Cost.toApprox(Cost.zcdp(1), { delta })]),
    ...[0, 1.1, "0.1"].map((rate: any): any => ["rate", () => Cost.sampled(Cost.pure(1), { rate })])
  ])("refuse a bad %s: %#", (parameter, build) => {
    expect(build).toThrow(`${parameter} must be`)
  })
})
