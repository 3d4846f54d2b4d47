/**
 * Group privacy for any curve. If a set has chances p, q and r on three data sets in a row, then p ≤ aq + δ₁(ln a) and
 * q ≤ br + δ₂(ln b). So the outer two have δ(ln ab) ≤ δ₁(ln a) + a δ₂(ln b), which is convex in a for a fixed product.
 * At the best a, this is the composition of trade-off curves of Dong, Roth and Su, "Gaussian Differential Privacy".
 */
import { minimumOverScales } from "../../numeric/Minimum.ts"
import { coarsening, wholeCurveOf } from "./Composition.ts"
import { above, beneath, type Curve, higherOf, lowerOf, noGuarantee, ofMasses } from "./Curve.ts"
import { ceilingOf, discretised } from "./Lattice.ts"
import { type StepMultiset, deltaOf, keyOf, logMomentOf, once, type Side, type Step, varianceOf } from "./Step.ts"
import { countPoints } from "../../maths/Work.ts"

/** How two data sets differ: by rows that only one has, by one row in place of another, or by either for each row. */
export type Difference = "oneWay" | "replacement" | "anyWay"

/** The most rows in a group whose sampling is accounted for. */
export const maxLinks = 64

const maxLoss = 200

const linked = (first: Curve, second: Curve): Curve => {
  // Grids ask for one ε after the next, so each search starts where the last one ended.
  let share = 0.5
  const at = (loss: number): number => {
    countPoints(64)
    const epsilon = Math.max(-maxLoss, Math.min(maxLoss, loss))
    const boundAt = (a: number): number => {
      const near = Math.log(a)
      return first.at(near) + Math.exp(near) * second.at(beneath(epsilon - near))
    }
    const best = minimumOverScales(boundAt, { start: Math.exp(share * epsilon), most: 1e100, tolerance: 1e-10 })
    if (epsilon > 1) share = Math.max(0, Math.min(1, Math.log(best.at) / epsilon))
    return loss < -maxLoss ? 1 : Math.min(1, above(best.value))
  }
  return { at, floor: at(maxLoss) }
}

/** The curve on a grid, where it is quick to read. */
const tabulated = (curve: Curve, deviation: number, resolution: number, negligible: number): Curve => {
  const ceiling = ceilingOf(curve, negligible, deviation)
  const wanted = Math.max(resolution * deviation, ceiling / 2 ** 12)
  const lattice = coarsening(wanted, (spacing) =>
    discretised(curve, { top: ceiling / spacing, spacing, stride: () => 1, lowest: 1e-9 })
  )
  if (lattice === undefined) return noGuarantee
  const { top, spacing, masses, floor } = lattice
  return ofMasses({ top: above(top * spacing), spacing, length: masses.length }, floor, (index) => masses[index])
}

/** `step`, for data sets that are `size` neighbours apart. `whole` is another bound for them, and stands where it is lower. */
export const chained = (step: Step, size: number, difference: Difference, whole: StepMultiset): Step => ({
  key: `chained(${step.key} ${size} ${difference} ${keyOf(whole)})`,
  delta: deltaOf(whole),
  logMoment: (t) => logMomentOf(whole, t),
  curve: (side, precision) => {
    // Each link multiplies the δ of the next by up to exp(ε).
    const negligible = Math.max(precision.negligible ** 2 * 1e-10, 1e-200)
    const resolution = Math.max(precision.resolution, 2 ** -7)
    const sideOf = (own: Side): Curve => step.curve(own, { resolution, negligible })
    const deviation = Math.sqrt(varianceOf(once(step)))
    const ownChain = (): Curve => {
      const [removed, added] = [sideOf("removed"), sideOf("added")]
      if (difference === "replacement") return linked(removed, added)
      const either = higherOf([removed, added])
      const chains = new Map([[1, difference === "anyWay" ? either : side === "removed" ? removed : added]])
      const chainOf = (links: number): Curve => {
        const chain =
          chains.get(links) ??
          tabulated(
            linked(chainOf(links >> 1), chainOf(links - (links >> 1))),
            links * deviation,
            resolution,
            negligible
          )
        chains.set(links, chain)
        return chain
      }
      return chainOf(size)
    }
    return lowerOf(ownChain(), wholeCurveOf(whole, side, precision))
  },
  isSampled: whole.some(({ item }) => item.isSampled),
  isLopsided: difference === "oneWay" || whole.some(({ item }) => item.isLopsided),
  variance: Math.min(size * size * varianceOf(once(step)), varianceOf(whole))
})
