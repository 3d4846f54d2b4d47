/**
 * The curve of a multiset of steps. Steps are summed in blocks, and a block's curve is put on a coarser grid before it is
 * summed again, so the work grows with the logarithm of the count (Ghazi, Kamath, Kumar and Manurangsi, "Faster Privacy
 * Accounting via Evolving Discretization"). The choices made here decide how tight the curve is, never if it is a bound.
 */
import { epsilonAtOrder } from "../../cost/Concentrated.ts"
import { liesOn, sharedLattice } from "../../maths/Grids.ts"
import { minimumOverScales } from "../../numeric/Minimum.ts"
import { curveOfSum } from "./Convolution.ts"
import { type Curve, lowerOf, noGuarantee } from "./Curve.ts"
import { ceilingOf, discretised, type Lattice, logMomentOn, maxLength } from "./Lattice.ts"
import {
  type StepMultiset,
  type Counted,
  once,
  onlyStep,
  type Precision,
  type Side,
  type Step,
  total,
  varianceOf
} from "./Step.ts"

/** A step, or a block of them. */
interface Part {
  readonly curve: Curve
  readonly variance: number
  readonly lattice: Step["lattice"]
  readonly isBlock?: boolean
}

type Terms = ReadonlyArray<Counted<Part>>

const maxCount = 256
const maxTerms = 6

/** The part on a grid, if it is one of `copies` in the whole plan. */
const latticeOf = (part: Part, copies: number, negligible: number): ((spacing: number) => Lattice | undefined) => {
  const { curve, variance } = part
  const deviation = Math.sqrt(variance)
  const ceiling = ceilingOf(curve, negligible / copies, deviation)
  // Far out in a heavy tail, dots are spaced in proportion to their distance.
  const stride = part.lattice ? () => 1 : (loss: number) => Math.max(1, Math.floor((loss - variance) / deviation / 6))
  const lowest = Math.max(1e-7 / copies, 1e-14)
  return (spacing) => {
    const places = ceiling / spacing
    if (!(spacing > 0 && places < 2 ** 40 && ceiling - variance < maxLength * spacing)) return undefined
    // The highest loss is often a point mass, so a grid that cannot hold them all starts at that one.
    const top = liesOn(part, spacing) ? Math.ceil(places) : Math.ceil(places * 1024) / 1024
    return discretised(curve, { top, spacing, stride, lowest })
  }
}

/** The first result on ever coarser grids. */
export const coarsening = <A>(spacing: number, attempt: (spacing: number) => A | undefined): A | undefined => {
  for (let factor = 1; factor < 2 ** 60; factor *= 2) {
    const result = attempt(spacing * factor)
    if (result !== undefined) return result
  }
  return undefined
}

const eachOn = (
  grids: ReadonlyArray<Counted<(spacing: number) => Lattice | undefined>>,
  spacing: number
): ReadonlyArray<Counted<Lattice>> | undefined => {
  const lattices: Array<Counted<Lattice>> = []
  for (const { item, count } of grids) {
    const lattice = item(spacing)
    if (lattice === undefined) return undefined
    lattices.push({ item: lattice, count })
  }
  return lattices
}

/** The sum of a few terms, which occurs `copies` times in the whole plan. */
const block = (terms: Terms, copies: number, tilt: number, { resolution, negligible }: Precision): Part => {
  if (terms.length === 1 && terms[0].count === 1) return terms[0].item
  const variance = total(terms, (part) => part.variance)
  // Grids of blocks are short, so it pays to leave most of the error to the grids of single steps.
  const share = terms.some(({ item }) => item.isBlock) ? 0.5 : 1
  const wanted = share * resolution * Math.sqrt(variance / total(terms, () => 1))
  const whole = sharedLattice(terms, wanted / 32)
  const lattice = whole?.isWhole ? whole : sharedLattice(terms, wanted)
  const spacing = lattice ? lattice.unit / (lattice.isWhole ? 1 : Math.ceil(lattice.unit / wanted)) : wanted
  const grids = terms.map(({ item, count }) => ({ item: latticeOf(item, copies * count, negligible), count }))
  const focus = { tilt, negligible: negligible / copies / 4, wrapping: 1e-7 / copies }
  // A hair wider, so that rounding never puts a point mass just above its place.
  const curve = coarsening(spacing * (1 + 2 ** -44), (coarser) => {
    const lattices = eachOn(grids, coarser)
    return lattices && curveOfSum(lattices, focus)
  })
  const isAligned = terms.every(({ item }) => liesOn(item, spacing))
  return { curve: curve ?? noGuarantee, variance, lattice: isAligned ? lattice : undefined, isBlock: true }
}

/** A size of block near the root of the count, if possible one that leaves no rest. */
const blockSizeFor = (count: number): number => {
  const root = Math.min(maxCount, Math.round(Math.sqrt(count)))
  for (let size = root; size > root / 4; size--) if (count % size === 0) return size
  return root
}

const sumOf = (terms: Terms, tilt: number, precision: Precision): Curve => {
  const alone = (few: Terms): Counted<Part> => ({ item: block(few, 1, tilt, precision), count: 1 })
  const inBlocks = ({ item, count }: Counted<Part>): Terms => {
    if (count <= maxCount) return [{ item, count }]
    const size = blockSizeFor(count)
    const rest = count % size
    const blocks = (count - rest) / size
    return [
      ...inBlocks({ item: block([{ item, count: size }], blocks, tilt, precision), count: blocks }),
      ...(rest > 0 ? [alone([{ item, count: rest }])] : [])
    ]
  }
  let level = terms.flatMap(inBlocks).sort((a, b) => b.count * b.item.variance - a.count * a.item.variance)
  // Many small steps would force a fine grid on all the others.
  level = level.map((term, index) => (index > 0 && term.count > 16 ? alone([term]) : term))
  while (level.length > maxTerms) {
    const lower = level
    level = Array.from({ length: Math.ceil(lower.length / 4) }, (_, index) =>
      alone(lower.slice(4 * index, 4 * index + 4))
    )
  }
  return block(level, 1, tilt, precision).curve
}

/** A tilt somewhat below that of the best Chernoff bound at `delta`, where a heavy tail would take all the weight. */
const tiltFor = (terms: Terms, delta: number, negligible: number): number => {
  const rough = terms.flatMap(({ item, count }) => {
    const lattice = coarsening(Math.sqrt(item.variance) / 2, latticeOf(item, count, negligible))
    return lattice ? [{ item: lattice, count }] : []
  })
  const spacing = rough.reduce((widest, { item }) => Math.max(widest, item.spacing), 0)
  const epsilonAt = (t: number): number =>
    epsilonAtOrder(total(rough, (lattice) => logMomentOn(lattice, t)) / t, t, delta)
  const start = 1 / Math.sqrt(total(terms, (part) => part.variance))
  // For a normal loss, backing off this far costs a factor of exp(3) in precision at most.
  const share = Math.max(0.7, 1 - Math.sqrt(3 / -Math.log(delta)))
  return share * minimumOverScales(epsilonAt, { start, most: 32 / spacing, tolerance: 0.1 }).at
}

const termsOf = (multiset: StepMultiset, side: Side, { resolution, negligible }: Precision): Terms =>
  multiset.map(({ item, count }) => ({
    item: {
      curve: item.curve(side, { resolution, negligible: Math.max(negligible / count / 2, 1e-280) }),
      variance: varianceOf(once(item)),
      lattice: item.lattice
    },
    count
  }))

/** The curve of a multiset, most exact at each of the given δs, where 1 stands for the bulk of the loss. */
export const curveOf = (
  multiset: StepMultiset,
  side: Side,
  precision: Precision,
  deltas: ReadonlyArray<number>
): Curve => {
  const step = onlyStep(multiset)
  if (step) return step.curve(side, precision)
  if (multiset.length === 0) return { at: (epsilon) => Math.max(0, -Math.expm1(epsilon) * (1 + 2 ** -51)), floor: 0 }
  if (multiset.some(({ count }) => count > Number.MAX_SAFE_INTEGER)) return noGuarantee
  const shared = { ...precision, negligible: precision.negligible / (2 * multiset.length) }
  const terms = termsOf(multiset, side, shared)
  if (!(total(terms, (part) => part.variance) < 1e24)) return noGuarantee
  const curves = deltas.map((delta) => sumOf(terms, delta < 1 ? tiltFor(terms, delta, shared.negligible) : 0, shared))
  return curves.reduce(lowerOf)
}

/** The curve of a multiset that is a part of a greater step, which reads all of it. */
export const wholeCurveOf = (multiset: StepMultiset, side: Side, precision: Precision): Curve =>
  curveOf(multiset, side, precision, [1, precision.negligible])
