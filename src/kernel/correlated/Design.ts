/**
 * The matrix mechanism on a stream (Denisov, McMahan, Rush, Smith and Thakurta, "Improved Differential Privacy for SGD
 * via Optimal Private Linear Operators on Adaptive Streams"). Each leaf releases its entry of C·x, as whole numbers,
 * plus fresh Gaussian noise. C⁻¹ and the running sum come afterwards, and see only that.
 *
 * Proof: given the same earlier answers, the leaves of two neighbours differ only where one row counts, so entry t of
 * C·x differs by at most (|C|·u)ₜ times the query's sensitivity, and by its rounding. On every path the squares of these
 * shifts add up to no more than the square of the stated sensitivity. Gaussian steps whose shifts are chosen adaptively
 * under such a bound are one Gaussian (Smith and Thakurta, "Fully Adaptive Composition for Gaussian Differential Privacy").
 */
import type { Budget } from "../../grades/Grade.ts"
import { invalid } from "../../numeric/InvalidParameter.ts"
import { ofCorrelated } from "../../reports/RunningNoise.ts"
import { gaussianNoise, spendingGaussian } from "../mechanism/Additive.ts"
import { counted, requireAdditive, type RunningDesign } from "../mechanism/RunningDesign.ts"
import type { AnyStatistic } from "../query/Aggregate.ts"
import { productOf } from "./Product.ts"
import { inverse, type Strategy } from "../../maths/Toeplitz.ts"
import type { FullSchedule } from "../../numeric/Schedule.ts"
import { rounded, sensitivityOf } from "./Strategy.ts"

/** The sensitivity is about 2 to this power of the steps on which noise is drawn, so that rounding to them is free. */
const sensitivityBits = 36

export const designCorrelated = <Row, Out>(
  statistic: AnyStatistic<Row, Out>,
  budget: Budget,
  schedule: FullSchedule,
  given: Strategy
): RunningDesign<Out> => {
  const { leaves } = schedule
  requireAdditive(statistic)
  const { size, grid } = statistic
  const cost = spendingGaussian(budget)
  const strategy = rounded(given, leaves)
  const product = productOf(strategy, leaves)
  const shift = statistic.sensitivity.l2 * sensitivityOf(strategy, schedule)
  if (!Number.isFinite(shift)) throw invalid("query", "bounded in L2")
  const fineBits = Math.min(product.scaleBits, sensitivityBits - Math.ceil(Math.log2(shift)))
  const dropped = product.scaleBits - fineBits
  // Rounding moves an entry by less than this, and so the difference of two by less than twice as much.
  const roundingError = dropped === 0 ? product.error : product.error / 2 ** dropped + 1
  const l2 = (shift * 2 ** fineBits + 2 * roundingError * Math.sqrt(leaves * size)) * (1 + 2 ** -50)
  const { noise, scale, perturb } = gaussianNoise({ l2 }, cost)
  const fineGrid = grid / 2 ** fineBits
  const label = `correlated noise over ${leaves} leaves of ${statistic.label}`
  return {
    event: { _tag: "Release", label, noise, grid: fineGrid, cost, assumptions: statistic.assumptions },
    noise: ofCorrelated(statistic, leaves, strategy, { noise, scale, grid: fineGrid, roundingError }),
    instantiate: (sampler) => {
      const multiply = product.open(size)
      const solvers = Array.from({ length: size }, () => inverse(strategy))
      const totals = new Float64Array(size)
      const bits = BigInt(dropped)
      return counted(leaves, (leaf) => {
        const exact = multiply(leaf).map((entry) => entry >> bits)
        const doubles = Float64Array.from(exact, Number)
        const noisy = perturb(doubles.every(Number.isSafeInteger) ? doubles : exact, sampler)
        for (let entry = 0; entry < size; entry++)
          noisy[entry] = (totals[entry] += solvers[entry](noisy[entry])) * fineGrid
        return statistic.shape(noisy)
      })
    }
  }
}
