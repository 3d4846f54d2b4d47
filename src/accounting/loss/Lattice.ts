/** Losses on a grid. */
import { grown } from "../../numeric/Grown.ts"
import { leastSatisfying } from "../../numeric/Search.ts"
import { beneath, type Curve, slack } from "./Curve.ts"
import { countPoints } from "../../maths/Work.ts"

/** A loss of `(top − index) × spacing` has chance `masses[index]`, and an infinite one has chance `floor`. */
export interface Lattice {
  readonly top: number
  readonly spacing: number
  readonly masses: Float64Array
  readonly floor: number
}

/** The least loss above which a curve has only a negligible δ left to lose. */
export const ceilingOf = (curve: Curve, negligible: number, scale: number): number => {
  const level = curve.floor * (1 + 1e-9) + negligible
  return curve.at(0) <= level ? 0 : leastSatisfying((epsilon) => curve.at(epsilon) <= level, scale, 1e-8)
}

export interface Layout {
  readonly top: number
  readonly spacing: number
  /** How many places to step down at once from a loss. Only places that are stepped on get mass. */
  readonly stride: (loss: number) => number
  /** This much of the mass, the lowest, is moved up to one place. */
  readonly lowest: number
}

export const maxLength = 2 ** 18

/**
 * The loss on a grid whose curve joins the given curve's values there (Doroshenko, Ghazi, Kamath, Kumar and
 * Manurangsi, "Connect the Dots"). Chords lie above a convex function, so it dominates, and its error is of second
 * order in the spacing. Undefined if it is too long.
 */
export const discretised = (curve: Curve, { top, spacing, stride, lowest }: Layout): Lattice | undefined => {
  const unitGap = -Math.expm1(-spacing)
  const floor = Math.min(1, curve.at(beneath(top * spacing)))
  let masses = new Float64Array(256)
  let [index, last] = [0, 0]
  // `tail` is the chance of a loss above the next place. A greater one only raises the curve.
  for (let upper = floor, tail = floor; tail < 1; ) {
    if (index >= maxLength) return undefined
    countPoints(1)
    if (index >= masses.length) masses = grown(masses, 4 * index)
    const places = stride((top - index) * spacing)
    const lower = curve.at(beneath((top - index - places) * spacing))
    const chord = (upper + (lower - upper) / (places === 1 ? unitGap : -Math.expm1(-places * spacing))) * (1 + slack)
    const next = chord < 1 - lowest ? Math.max(tail, chord) : 1
    masses[index] = next - tail
    last = index
    index += places
    tail = next
    upper = lower
  }
  let first = 0
  while (first < last && masses[first] === 0) first++
  return { top: top - first, spacing, masses: masses.subarray(first, last + 1), floor }
}

/** ln Σ mass × exp(t × loss) over the finite losses, to about one rounding for each place. */
export const logMomentOn = ({ top, spacing, masses }: Lattice, t: number): number => {
  const ratio = Math.exp(-Math.abs(t) * spacing)
  // Horner's rule, towards the end that weighs most. The constant keeps the sum from underflowing.
  let sum = 0
  if (t >= 0) for (let index = masses.length - 1; index >= 0; index--) sum = sum * ratio + (masses[index] + 1e-300)
  else for (let index = 0; index < masses.length; index++) sum = sum * ratio + (masses[index] + 1e-300)
  return Math.log(sum) + t * spacing * (t >= 0 ? top : top - masses.length + 1)
}
