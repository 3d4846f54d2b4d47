/** Mechanisms that add whole steps of noise to a query's exact totals, and scale to real units last. */
import * as GaussianCurve from "../../cost/GaussianCurve.ts"
import { spending } from "../../cost/Spending.ts"
import type { Budget } from "../../grades/Grade.ts"
import * as ExactCost from "../../cost/ExactCost.ts"
import type { Arguments, Spent } from "../../grades/Written.ts"
import type { Steps } from "../../effects/Steps.ts"
import type { Integers } from "../../noise/Integers.ts"
import type { Sampler } from "../../noise/Sampler.ts"
import { invalid, requireProbability } from "../../numeric/InvalidParameter.ts"
import { entriesPerStep } from "../../numeric/Ranges.ts"
import * as Rational from "../../numeric/Rational.ts"
import type { Accurate } from "../../reports/Accuracy.ts"
import * as ErrorBounds from "../../reports/ErrorBounds.ts"
import { dual } from "../../effects/Dual.ts"
import type { Neighbours } from "../Neighbours.ts"
import { type Aggregate, type AnyStatistic, type Sensitivity, StatisticId } from "../query/Aggregate.ts"
import type { Mechanism } from "./Plan.ts"
import { primitive } from "./Primitive.ts"

/** Noise calibrated to a sensitivity and a cost. All lengths are in steps of the grid. */
export interface Calibrated extends ErrorBounds.Added {
  readonly label: string
  readonly perturb: (totals: Integers, sampler: Sampler) => Float64Array
}

const bounded = (norm: "L1" | "L2", sensitivity: number): Rational.Rational => {
  if (!Number.isFinite(sensitivity)) throw invalid("query", `bounded in ${norm}`)
  return Rational.fromDouble(sensitivity)
}

/**
 * Proof: moving the totals by a vector of L1 norm Δ changes the probability of any output by a factor of at most
 * exp(Δ / scale) ≤ exp(ε) (Ghosh, Roughgarden and Sundararajan's geometric mechanism).
 */
export const laplaceNoise = (
  { l1, coordinates }: Pick<Sensitivity, "l1" | "coordinates">,
  cost: ExactCost.ExactCost
): Calibrated => {
  const scale = Rational.toDouble(Rational.divide(bounded("L1", l1), cost.amount), "up")
  return {
    label: "Laplace release",
    scale,
    noise: { _tag: "DiscreteLaplace", scale, sensitivity: l1, coordinates },
    perturb: (totals, sampler) => sampler.discreteLaplace(totals, scale)
  }
}

/**
 * Proof: whole totals plus a rounded normal equal the rounding of totals plus a normal, so this is post-processing of
 * the Gaussian mechanism. That is Δ/σ-GDP and Δ²/2σ²-zCDP (Bun and Steinke, Proposition 1.6), with the curve in `GaussianCurve`.
 */
export const gaussianNoise = ({ l2 }: Pick<Sensitivity, "l2">, cost: ExactCost.ExactCost): Calibrated => {
  const sensitivity = bounded("L2", l2)
  const muSquared = cost.currency === "rho" ? Rational.add(cost.amount, cost.amount) : cost.amount
  const sigma =
    cost.currency !== "epsilon"
      ? Rational.sqrt(Rational.divide(Rational.multiply(sensitivity, sensitivity), muSquared), "up")
      : l2 * GaussianCurve.sigmaFor(Rational.toDouble(cost.amount, "down"), Rational.toDouble(cost.delta, "down"))
  return {
    label: "Gaussian release",
    scale: sigma,
    noise: { _tag: "Gaussian", sigma, sensitivity: l2 },
    perturb: (totals, sampler) => sampler.roundedGaussian(totals, sigma)
  }
}

/** The amount that Gaussian noise is asked to spend: ρ, μ, or ε with a δ above 0. */
export const spendingGaussian = (budget: Budget): ExactCost.ExactCost => {
  const cost = spending(budget)
  if (cost.currency === "epsilon" && requireProbability("delta", budget.delta as number) < 1e-300) {
    throw invalid("delta", "1e-300 or more", budget.delta)
  }
  return cost
}

/** Laplace noise for `{ epsilon }`, which needs a bound in L1; Gaussian noise otherwise. */
export type MetricFor<B> = B extends { readonly rho: unknown } | { readonly mu: unknown } | { readonly delta: unknown }
  ? "L1" | "L2"
  : "L1"

/** What a budget costs, and the noise that it asks for. */
export const noiseFor = (
  budget: Budget
): {
  readonly cost: ExactCost.ExactCost
  readonly calibrate: (sensitivity: Pick<Sensitivity, "l1" | "l2" | "coordinates">) => Calibrated
} => {
  const isLaplace = ExactCost.isPure(budget)
  const cost = isLaplace ? spending(budget) : spendingGaussian(budget)
  return { cost, calibrate: (sensitivity) => (isLaplace ? laplaceNoise : gaussianNoise)(sensitivity, cost) }
}

const noisy = (
  { grid }: AnyStatistic<never>,
  { perturb }: Calibrated,
  totals: Integers,
  sampler: Sampler
): Float64Array => {
  const values = perturb(totals, sampler)
  if (grid !== 1) for (let index = 0; index < values.length; index++) values[index] *= grid
  return values
}

function* inSteps<Out>(
  statistic: AnyStatistic<never, Out>,
  added: Calibrated,
  totals: Integers,
  sampler: Sampler
): Steps<Out> {
  const { size, shape, shapeInSteps } = statistic
  const values = new Float64Array(size)
  for (let start = 0; start < size; start += entriesPerStep) {
    yield values.set(noisy(statistic, added, totals.slice(start, start + entriesPerStep), sampler), start)
  }
  return shapeInSteps ? yield* shapeInSteps(values) : shape(values)
}

const additive = <Row, Out>(
  statistic: AnyStatistic<Row, Out>,
  cost: ExactCost.ExactCost,
  added: Calibrated
): Mechanism<Row, Out, never, unknown> & Accurate =>
  primitive<Row, Out>(
    statistic,
    { label: added.label, noise: added.noise, cost },
    statistic.size > 8 * entriesPerStep || statistic.shapeInSteps
      ? { steps: (totals, sampler) => inSteps(statistic, added, totals, sampler) }
      : (totals, sampler) => statistic.shape(noisy(statistic, added, totals, sampler)),
    ErrorBounds.ofNoise(statistic, { noise: added.noise, scale: added.scale })
  )

/** `laplace` for `{ epsilon }`, and `gaussian` for a budget with δ, ρ or μ: for an algorithm that takes any budget. */
export const noise = dual<
  <Row, Out, N extends Neighbours, const B extends Budget, Call = unknown>(
    self: Aggregate<Row, Out, MetricFor<B>, N>,
    ...args: Arguments<[budget: B], Call>
  ) => Mechanism<Row, Out, Spent<B, Call>, N> & Accurate
>()(
  <const B extends Budget, Call = unknown>(
    ...[budget]: Arguments<[budget: B], Call>
  ): (<Row, Out, N extends Neighbours>(
    query: Aggregate<Row, Out, MetricFor<B>, N>
  ) => Mechanism<Row, Out, Spent<B, Call>, N> & Accurate) => {
    const { cost, calibrate } = noiseFor(budget)
    return (query) => additive(query[StatisticId], cost, calibrate(query[StatisticId].sensitivity))
  }
)
