/** The accountant of privacy-loss distributions. Every grid gives a bound, and grids are refined until they agree. */
import { refine } from "../maths/Grids.ts"
import { requirePositive } from "../numeric/InvalidParameter.ts"
import { leastSatisfying } from "../numeric/Search.ts"
import { curveOf } from "./loss/Composition.ts"
import { type Curve, higherOf, lowerOf, noGuarantee } from "./loss/Curve.ts"
import { type StepMultiset, deltaOf, onlyStep, type Side } from "./loss/Step.ts"
import { withinPoints } from "../maths/Work.ts"

/** Below this the tails that are cut off would underflow. */
const leastDelta = 1e-200

/** The most steps that differ from each other. */
const maxSteps = 10_000

const sidesOf = (multiset: StepMultiset): ReadonlyArray<Side> =>
  multiset.some(({ item }) => item.isLopsided) ? ["removed", "added"] : ["removed"]

const curveNear = (multiset: StepMultiset, side: Side, resolution: number, delta: number): Curve => {
  const failure = deltaOf(multiset)
  const spare = Math.max(delta > failure ? delta - failure : delta / 100, leastDelta)
  return curveOf(multiset, side, { resolution, negligible: spare * 2e-5 }, [Math.min(spare, 0.5)])
}

/** The least bound on any grid that `refine` tries before `points` are used up. */
const refined = (
  boundAt: (resolution: number) => number,
  enough: number,
  tolerance: number,
  points = Infinity
): number => {
  let best = Infinity
  const attempt = (resolution: number): number => {
    const bound = boundAt(requirePositive("resolution", resolution))
    if (bound < best) best = bound
    return bound
  }
  withinPoints(points, () => refine(attempt, enough, tolerance))
  return best
}

/** The side on which the person is added seldom matters, so it is refined only until that is plain. */
const overSides = (multiset: StepMultiset, boundOn: (side: Side, enough: number) => number, enough: number): number =>
  sidesOf(multiset).reduce((worst, side) => Math.max(worst, boundOn(side, Math.max(worst, enough))), 0)

/** ε at `delta`. Work stops early once it is known to be at most `enough`, or once a side has used up its `points`. */
export const epsilon = (
  multiset: StepMultiset,
  delta: number,
  enough = 0,
  tolerance = 2e-5,
  points = Infinity
): number => {
  if (delta < leastDelta || multiset.length > maxSteps) return Infinity
  const boundOn = (side: Side, resolution: number): number => {
    const { at, floor } = curveNear(multiset, side, resolution, delta)
    if (!(floor <= delta)) return Infinity
    return at(0) <= delta ? 0 : leastSatisfying((loss) => at(loss) <= delta, 1, 1e-12)
  }
  const bestOn = (side: Side, least: number): number =>
    refined((resolution) => boundOn(side, resolution), least, tolerance, points)
  return overSides(multiset, bestOn, enough)
}

/** The greater of the two sides' curves, for every ε, on grids that are refined until `measure` of it settles. */
export const curve = (multiset: StepMultiset, measure: (curve: Curve) => number, points = Infinity): Curve => {
  let best = noGuarantee
  if (multiset.length > maxSteps) return best
  const boundAt = (resolution: number): number => {
    const sides = sidesOf(multiset).map((side) =>
      curveOf(multiset, side, { resolution, negligible: 1e-18 }, [1, 1e-10])
    )
    best = lowerOf(best, higherOf(sides))
    return measure(best)
  }
  refined(boundAt, 0, 1e-4, points)
  return best
}

/** δ at `epsilon`, given an upper bound on it. Each answer says where the next grid should be most exact. */
export const delta = (multiset: StepMultiset, epsilon: number, known: number): number => {
  if (multiset.length > maxSteps) return 1
  const boundOn = (side: Side, enough: number): number => {
    let near = known
    const boundAt = (resolution: number): number => {
      const before = near
      const bound = curveNear(multiset, side, resolution, near).at(epsilon)
      if (bound < near) near = bound
      return near < before / 100 && near > Math.max(enough, leastDelta) && !onlyStep(multiset)
        ? boundAt(resolution)
        : bound
    }
    return refined(boundAt, enough, 1e-4)
  }
  return overSides(multiset, boundOn, 0)
}
