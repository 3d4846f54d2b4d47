/**
 * The law of a likelihood ratio X = P/Q under Q, and of the mean of independent ones. Both privacy curves are means of
 * convex functions of X, and a sum keeps the convex order of its terms. So mass may be spread to the two nearest points
 * of any grid in the shares that keep its mean, at an error of second order in the spacing. No step subtracts one mass
 * from another, so tails keep their relative precision.
 */
import { above, beneath, type Curve, slack } from "./Curve.ts"
import type { Lattice } from "./Lattice.ts"
import type { Side } from "./Step.ts"
import { countPoints } from "../../maths/Work.ts"

export interface Ratios {
  /** They rise from 0, and each has a mass. */
  readonly points: Float64Array
  readonly masses: Float64Array
  /** The chance under P of an infinite ratio. */
  readonly infinite: number
  /** Bounds on the relative rounding error of each point, and of the mass near it. */
  readonly pointError: number
  readonly massError: number
}

/** Past this loss a ratio's mass could underflow. Below it, all that underflows adds less than `underflow` to a δ. */
export const maxLoss = 200
const underflow = 1e-205

/** Grids are even in the loss out to this many deviations, and further out their spacing grows with the distance. */
export const evenReach = 3

/** The ratios of a pair, from its loss on one side. They bound the curve of that side only. */
export const ratiosOf = ({ top, spacing, masses, floor }: Lattice, side: Side): Ratios => {
  const places = [...masses.keys()].filter((index) => masses[index] > 0)
  const rising = side === "removed" ? places.toReversed() : places
  const points = rising.map((index) => Math.exp((side === "removed" ? spacing : -spacing) * (top - index)))
  const chances = rising.map((index, at) => (side === "removed" ? masses[index] / points[at] : masses[index]))
  const error = slack * (places.length + maxLoss)
  const atZero = side === "removed" ? Math.max(0, 1 - chances.reduce((a, b) => a + b, 0)) + error : floor
  return {
    points: Float64Array.of(0, ...points),
    masses: Float64Array.of(atZero, ...chances),
    infinite: side === "removed" ? floor : 0,
    pointError: slack * (1 + Math.abs(top * spacing) + masses.length * spacing),
    massError: error
  }
}

/** The sum of the two Kullback–Leibler divergences, which for a normal loss is its variance. */
const varianceOf = ({ points, masses }: Ratios): number =>
  points.reduce((sum, point, at) => (at === 0 ? 0 : sum + masses[at] * (point - 1) * Math.log(point)), 0)

/** 0, and then points from below `least` to above `greatest`. */
const gridOver = (least: number, greatest: number, deviation: number, resolution: number): Float64Array => {
  const [unit, step] = [evenReach * deviation, resolution / evenReach]
  const placeOf = (ratio: number): number => Math.asinh(Math.log(ratio) / unit) / step
  const first = Math.floor(placeOf(least)) - 1
  const grid = new Float64Array(Math.ceil(placeOf(greatest)) - first + 3)
  for (let at = 1; at < grid.length; at++) {
    grid[at] = Math.exp(Math.max(-2 * maxLoss, Math.min(2 * maxLoss, unit * Math.sinh((first + at - 1) * step))))
  }
  return grid
}

/** The masses on a grid of the sums of a point of `a` and a point of `b`. If `isOwn`, the two laws are the same. */
const spread = (
  a: Pick<Ratios, "points" | "masses">,
  b: typeof a,
  isOwn: boolean,
  grid: Float64Array
): Float64Array => {
  const { points, masses } = b
  const spreadMasses = new Float64Array(grid.length)
  for (let i = 0, start = 0; i < a.points.length; i++) {
    const offset = a.points[i]
    const weight = isOwn ? 2 * a.masses[i] : a.masses[i]
    let j = isOwn ? i : 0
    let sum = offset + points[j]
    let mass = isOwn ? masses[j] / 2 : masses[j]
    while (sum > grid[start + 1]) start++
    for (let cell = start; sum < Infinity; cell++) {
      while (sum > grid[cell + 1]) cell++
      const low = grid[cell]
      const high = grid[cell + 1]
      let down = 0
      let up = 0
      while (sum <= high) {
        down += mass * (high - sum)
        up += mass * (sum - low)
        if (++j === points.length) sum = Infinity
        else {
          sum = offset + points[j]
          mass = masses[j]
        }
      }
      spreadMasses[cell] += (weight * down) / (high - low)
      spreadMasses[cell + 1] += (weight * up) / (high - low)
    }
  }
  return spreadMasses
}

/** `share` of one ratio plus the rest of another. The spacing is `resolution` deviations of the loss. */
export const meanOf = (a: Ratios, b: Ratios, share: number, resolution: number): Ratios => {
  const scaled = ({ points, masses }: Ratios, factor: number): Pick<Ratios, "points" | "masses"> => ({
    points: points.map((point) => point * factor),
    masses
  })
  const [first, second] = [scaled(a, share), scaled(b, 1 - share)]
  const greatest = first.points[first.points.length - 1] + second.points[second.points.length - 1]
  const least = Math.min(first.points[1] ?? 1, second.points[1] ?? 1)
  const deviation = Math.max(Math.sqrt(varianceOf(a) * share), 1e-10)
  const points = gridOver(least, Math.max(greatest, 1), deviation, resolution)
  countPoints((a.points.length * b.points.length) / 32)
  return {
    points,
    masses: spread(first, second, a === b && share === 0.5, points),
    infinite: above(share * a.infinite + (1 - share) * b.infinite),
    pointError: Math.max(a.pointError, b.pointError) + slack,
    massError: a.massError + b.massError + (a.points.length + b.points.length + 8) * 2 ** -52
  }
}

/** The share of the tail that lowers a curve which is too small to keep apart. */
const harmless = 1e-10

/**
 * The ratios without their thin tails, at the price of a `negligible` δ. On the side of removal, low ratios may rise,
 * and what high ones lose of their mean goes to infinity. On the other, any ratio may fall.
 */
export const trimmed = (ratios: Ratios, side: Side, negligible: number): Ratios => {
  const { points } = ratios
  const masses = ratios.masses.slice()
  const [mostMean, mostMass] = side === "removed" ? [negligible, harmless] : [harmless * 1e-3, negligible]
  let [first, last, excess, low] = [1, points.length - 1, 0, 0]
  for (; last > first; last--) {
    const more = excess + masses[last] * (points[last] - points[last - 1])
    if (more > mostMean) break
    excess = more
    masses[last - 1] += masses[last]
  }
  for (; first < last && low + masses[first] <= mostMass; first++) low += masses[first]
  masses[side === "removed" ? first : 0] += low
  const kept = (values: Float64Array): Float64Array =>
    values.filter((_, at) => at === 0 || (at >= first && at <= last && masses[at] > 0))
  return {
    ...ratios,
    points: kept(points),
    masses: kept(masses),
    infinite: side === "removed" ? above(ratios.infinite + excess) : 0,
    massError: ratios.massError + points.length * 2 ** -53
  }
}

/** k ↦ Σ mass × max(0, k − point), for points that rise. */
const shortfallOf = (points: Float64Array, masses: Float64Array): ((k: number) => number) => {
  const [slopes, values] = [masses.slice(), new Float64Array(points.length)]
  for (let at = 1; at < points.length; at++) {
    values[at] = values[at - 1] + slopes[at - 1] * (points[at] - points[at - 1])
    slopes[at] += slopes[at - 1]
  }
  return (k) => {
    if (k <= points[0]) return 0
    let low = 0
    for (let high = points.length; high - low > 1; ) {
      const middle = (low + high) >> 1
      if (points[middle] < k) low = middle
      else high = middle
    }
    return values[low] + slopes[low] * (k - points[low])
  }
}

/** E[max(0, X − exp(ε))] on the side of removal, and E[max(0, 1 − exp(ε) X)] on the other. */
export const curveOfRatios = ({ points, masses, infinite, pointError, massError }: Ratios, side: Side): Curve => {
  const margin = Math.exp(massError + (points.length + 16) * slack)
  const ratioAt = (loss: number): number => Math.exp(Math.max(-3 * maxLoss, Math.min(3 * maxLoss, loss)))
  if (side === "removed") {
    const excessOver = shortfallOf(points.map((point) => -point).reverse(), masses.toReversed())
    const floor = margin * infinite + underflow
    const at = (epsilon: number): number => floor + margin * excessOver(-beneath(ratioAt(epsilon) * (1 - pointError)))
    return { at, floor }
  }
  const shortfall = shortfallOf(points, masses)
  const at = (epsilon: number): number => {
    const k = above(ratioAt(-epsilon) * (1 + 2 * pointError))
    return (margin * shortfall(k)) / k + underflow
  }
  return { at, floor: at(Infinity) }
}
