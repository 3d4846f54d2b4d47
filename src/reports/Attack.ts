/**
 * Bounds on any test of whether a person is in the data. A test with a false-positive rate α has a power of at most
 * δ(ε) + α exp(ε) at every real ε, and the least of these is attained (Dong, Roth and Su, "Gaussian Differential
 * Privacy"). At ε = 0 that bounds its advantage.
 */
import { minimumOverScales } from "../numeric/Minimum.ts"
import { exactCostOf } from "../accounting/BasicComposition.ts"
import type { Event } from "../accounting/Event.ts"
import * as LossDistribution from "../accounting/LossDistribution.ts"
import { above, symmetric } from "../accounting/loss/Curve.ts"
import { ofCost } from "../accounting/Reduction.ts"
import * as Renyi from "../accounting/Renyi.ts"
import { readingsOf, type Search } from "../accounting/Tightest.ts"

export interface Attack {
  readonly advantage: number
  /** The greatest true-positive rate at a false-positive rate. */
  readonly power: (falsePositiveRate: number) => number
}

/** A δ for each ε ≥ 0, in both orders of the data sets. */
type Profile = (epsilon: number) => number

const leastLoss = -40
const probes = 32

const powerUnder = (profile: Profile, alarms: number): number => {
  if (alarms < 1e-300) return Math.min(1, profile(600) + (alarms === 0 ? 0 : 1e-39))
  const { at } = symmetric(profile)
  const boundAt = (ratio: number): number => above(at(Math.log(ratio)) + above(alarms * ratio) * (1 + 1e-13))
  // A δ of nearly 1 is flat, so the search starts from the best of a few places.
  const starts = Array.from({ length: probes }, (_, probe) =>
    Math.exp(leastLoss * (1 - probe / probes) - (Math.log(alarms) * probe) / probes)
  )
  const bounds = starts.map(boundAt)
  const start = starts[bounds.indexOf(Math.min(...bounds))]
  return Math.min(1, minimumOverScales(boundAt, { start, most: 1 / alarms, tolerance: 1e-9 }).value)
}

/** Grids are refined until both the bulk of the loss and its tail have settled. */
const measure = ({ at }: { readonly at: Profile }): number => at(0) * powerUnder(at, 1e-6)

export const attackOn = (event: Event, { method, points }: Search = {}): Attack => {
  const readings = readingsOf(event, method)
  const bySums = method === undefined || method === "basic" ? [ofCost(exactCostOf(event))] : []
  const profiles: ReadonlyArray<Profile> = [
    ...[...bySums, ...(method === "renyi" ? [] : readings)].map(
      (multiset) => LossDistribution.curve(multiset, measure, points).at
    ),
    ...(method === "renyi" || method === undefined ? readings : []).map(
      (multiset) => (epsilon: number) => Renyi.delta(multiset, epsilon)
    )
  ]
  return {
    advantage: Math.min(1, ...profiles.map((profile) => profile(0))),
    power: (alarms) => Math.min(...profiles.map((profile) => powerUnder(profile, alarms)))
  }
}

/** The false-negative rate that goes with a power, rounded down. */
export const missRate = (power: number): number => Math.max(0, 1 - power - 2 ** -53)
