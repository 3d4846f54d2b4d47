/**
 * A Gaussian on a Poisson sample, when neighbours differ by several rows. With J and J′ the binomial numbers of rows
 * that are sampled from those that only the first and only the second data set has, the pair is N(Jμ) against N(−J′μ).
 *
 * Proof: fix the coins of the shared rows, and a set that has chance a on those alone. With j more rows its chance lies
 * between Φ(Φ⁻¹(a) − jμ) and Φ(Φ⁻¹(a) + jμ), and in this pair a half-line attains every such end at once.
 */
import { logChoose } from "../../numeric/LogChoose.ts"
import { logTail } from "../../numeric/Normal.ts"
import { above, type Curve, slack } from "./Curve.ts"
import { gaussian } from "./Noises.ts"
import { sampledMoments } from "./SampledMoments.ts"
import { once, type Step } from "./Step.ts"
import { countPoints } from "../../maths/Work.ts"

export const maxRows = 1000

/** Unit normals at `means`, with weights that may fall short of 1 by `missing`. */
interface Mixture {
  readonly means: ReadonlyArray<number>
  readonly logWeights: ReadonlyArray<number>
  readonly missing: number
}

const mixtureOf = (rows: number, rate: number, shift: number, negligible: number): Mixture => {
  const logWeightOf = (j: number): number => logChoose(rows, j) + j * Math.log(rate) + (rows - j) * Math.log1p(-rate)
  const least = Math.log(Math.min(negligible, 1e-14) / (rows + 1))
  const counts = Array.from({ length: rows + 1 }, (_, j) => j).filter((j) => logWeightOf(j) > least)
  return {
    means: counts.map((j) => j * shift),
    logWeights: counts.map(logWeightOf),
    missing: 1.001 * (rows + 1 - counts.length) * Math.exp(least)
  }
}

/** ln of the density at x over the standard normal's, and its slope. */
const logRatioAt = ({ means, logWeights }: Mixture, x: number): { readonly value: number; readonly slope: number } => {
  let greatest = -Infinity
  for (let j = 0; j < means.length; j++) greatest = Math.max(greatest, logWeights[j] + means[j] * (x - means[j] / 2))
  let [sum, moment] = [0, 0]
  for (let j = 0; j < means.length; j++) {
    const term = Math.exp(logWeights[j] + means[j] * (x - means[j] / 2) - greatest)
    sum += term
    moment += term * means[j]
  }
  return { value: greatest + Math.log(sum), slope: moment / sum }
}

/** exp(`logFactor`) times the chance above x, rounded up or down. */
const tailAt = ({ means, logWeights }: Mixture, x: number, logFactor: number, rounding: number): number => {
  let sum = 0
  for (let j = 0; j < means.length; j++) {
    const logChance = logWeights[j] + logTail(x - means[j])
    sum += Math.exp(logFactor + logChance + rounding * (1 - logChance + Math.abs(logFactor) + Math.abs(means[j])))
  }
  return sum
}

const curveBetween = (first: Mixture, second: Mixture, reach: number, rounding: number): Curve => {
  // Grids ask for one ε after the next, so each search starts where the last one ended.
  let edge = 0
  return {
    at: (epsilon) => {
      // The best set is where the loss passes ε. An error in its edge changes δ only at second order.
      for (let low = -reach, high = reach, round = 0; high - low > reach * 2 ** -50; round++) {
        countPoints(1)
        const [p, q] = [logRatioAt(first, edge), logRatioAt(second, edge)]
        const step = (epsilon - p.value + q.value) / (p.slope - q.slope)
        if (step > 0) low = edge
        else high = edge
        edge = edge + step >= low && edge + step <= high && round < 20 ? edge + step : (low + high) / 2
        if (Math.abs(step) < 1e-7 && round < 20) break
      }
      return first.missing + Math.max(0, tailAt(first, edge, 0, rounding) - tailAt(second, edge, epsilon, -rounding))
    },
    floor: first.missing
  }
}

/** One data set has `rows` rows that the other lacks, and if `isMutual` the other has as many of its own. */
export const sampledGroup = (rate: number, square: number, rows: number, isMutual: boolean): Step => {
  const mu = above(Math.sqrt(square))
  const whole = gaussian(above(square * (rows * (isMutual ? 2 : 1)) ** 2))
  // At worst all the rows are sampled whenever one is.
  const anyRate = above(-Math.expm1(rows * Math.log1p(-rate)))
  const together = gaussian(above(square * rows * rows))
  const oneWay = anyRate < 1 ? sampledMoments(anyRate, once(together)) : together.logMoment
  return {
    key: `sampledGroup(${rate} ${square} ${rows} ${isMutual})`,
    delta: 0,
    // By Cauchy and Schwarz, through the shared rows.
    logMoment: (t) =>
      isMutual ? Math.min(above((oneWay(2 * t + 1) + oneWay(2 * t)) / 2), whole.logMoment(t)) : oneWay(t),
    curve: (side, { negligible }) => {
      const rowsOn = (own: typeof side): number => (isMutual || side === own ? rows : 0)
      const first = mixtureOf(rowsOn("removed"), rate, mu, negligible / 4)
      return curveBetween(
        first,
        mixtureOf(rowsOn("added"), rate, -mu, negligible / 4),
        40 + rows * mu,
        slack * (1 + rows)
      )
    },
    isSampled: true,
    isLopsided: !isMutual,
    variance: (rows * (isMutual ? 2 : 1)) ** 2 * sampledMoments(rate, once(gaussian(square)))(1)
  }
}
