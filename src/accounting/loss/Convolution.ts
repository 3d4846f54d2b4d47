/**
 * Sums of independent losses, by the Fourier transform (Koskela, Jälkö and Honkela, "Computing Tight Differential
 * Privacy Guarantees Using FFT"). The curve of a sum is an average of shifts of any one term's curve, so a term may be
 * replaced by one with a higher curve.
 *
 * The transform's error is absolute, and would swamp a small δ. So masses are first weighted by exp(tilt × loss), which
 * commutes with convolution and moves the tail that matters to the middle. Weighted mass m that is lost, to rounding or
 * below the window, can add at most m × exp(logPeak(tilt) − tilt × ε) to δ(ε), and that much is added.
 * Mass above the window counts as an infinite loss. What wraps around into the window only adds to δ.
 */
import { logPeak } from "../../cost/Concentrated.ts"
import { convolve } from "../../numeric/CyclicConvolution.ts"
import { above, type Curve, ofMasses, slack } from "./Curve.ts"
import { type Lattice, logMomentOn, maxLength } from "./Lattice.ts"
import { anyFailure, type Counted, total } from "./Step.ts"
import { countPoints } from "../../maths/Work.ts"

/** The masses add up to 1, and stand for exp(`logScale` − tilt × loss) times as much. */
interface Tilted extends Lattice {
  readonly logScale: number
  /** Of the index. */
  readonly variance: number
}

const tilted = (lattice: Lattice, tilt: number): Tilted => {
  const { top, spacing } = lattice
  const logScale = logMomentOn(lattice, tilt)
  const masses = new Float64Array(lattice.masses.length)
  const offset = tilt * spacing * top - logScale
  let mean = 0
  let square = 0
  for (let index = 0; index < masses.length; index++) {
    if (lattice.masses[index] === 0) continue
    const mass = lattice.masses[index] * Math.exp(offset - tilt * spacing * index)
    masses[index] = mass
    mean += mass * index
    square += mass * index * index
  }
  const rounding = slack * (1 + Math.abs(logScale) + tilt * spacing * (Math.abs(top) + masses.length))
  return { ...lattice, masses, logScale: logScale + rounding, variance: Math.max(square - mean * mean, 0) }
}

/** The most weighted mass that is left below a window. */
const escaping = 1e-14

/**
 * Chernoff's bound on one side of the sum: the least of `distanceAt` over exponents s, given ln E[exp(s × index)] of
 * the weighted masses, with the index negated on the side of high losses.
 */
const reachOf = (
  terms: ReadonlyArray<Counted<Tilted>>,
  sign: 1 | -1,
  distanceAt: (logMoment: number, s: number) => number
): number => {
  const boundAt = (s: number): number =>
    distanceAt(total(terms, ({ masses }) => logMomentOn({ top: 0, spacing: 1, masses, floor: 0 }, -sign * s)) + 0.01, s)
  let s = 8 / Math.sqrt(1 + total(terms, (term) => term.variance))
  let bound = boundAt(s)
  // A heavy tail needs a smaller exponent than a normal one does.
  for (let next = boundAt((s *= 0.6)); next < bound; next = boundAt((s *= 0.6))) bound = next
  return Math.ceil(bound)
}

export interface Focus {
  readonly tilt: number
  /** The most mass that may be counted as an infinite loss. */
  readonly negligible: number
  /** The most weighted mass that may wrap around from above the window. */
  readonly wrapping: number
}

/** The curve of the sum of lattices with one spacing, most exact around the tilt. Undefined if it is too long. */
export const curveOfSum = (
  lattices: ReadonlyArray<Counted<Lattice>>,
  { tilt, negligible, wrapping }: Focus
): Curve | undefined => {
  const terms = lattices.map(({ item, count }) => ({ item: tilted(item, tilt), count }))
  const { spacing } = terms[0].item
  const decay = tilt * spacing
  const top = terms.reduce((sum, { item, count }) => sum + count * item.top, 0)
  const bottom = terms.reduce((sum, { item, count }) => sum + count * (item.masses.length - 1), 0)
  const extent = total(terms, (term) => Math.abs(term.top)) + bottom
  // The mass at an index is its weighted mass times exp(offset + decay × index).
  const offset =
    total(terms, (term) => term.logScale + slack * Math.abs(term.logScale)) + decay * (2 * slack * extent - top)
  const highSide = (moment: number, s: number): number =>
    Math.max((moment - Math.log(wrapping)) / s, (moment + offset - Math.log(negligible)) / (s + decay))
  const first = Math.max(0, -reachOf(terms, -1, highSide))
  const last = Math.max(
    first,
    Math.min(
      bottom,
      reachOf(terms, 1, (moment, s) => (moment - Math.log(escaping)) / s)
    )
  )
  const length = last - first + 1
  if (!(length <= 2 * maxLength && extent < 2 ** 50)) return undefined
  const size = 2 ** Math.max(4, Math.ceil(Math.log2(length)))
  countPoints(size * terms.length)
  const { values, error } = convolve(
    terms.map(({ item, count }) => ({ masses: item.masses, count })),
    size
  )
  const floor = anyFailure(terms, (term) => term.floor) + (first > 0 ? negligible : 0) + 1e-290
  const highest = above((top - first + slack * extent) * spacing)
  const start = first % size
  const { at } = ofMasses({ top: highest, spacing, length }, floor, (index) => {
    const mass = values[(start + index) & (size - 1)]
    return mass > 0 ? mass * Math.exp(offset + decay * (first + index)) : 0
  })
  const logLost = Math.log(error + escaping) + offset + decay * top + (tilt > 0 ? logPeak(tilt) : 0)
  return {
    at: (epsilon) => (epsilon >= highest ? floor : Math.min(1, at(epsilon) + Math.exp(logLost - tilt * epsilon))),
    floor
  }
}
