/** Choosing the grids of privacy losses. Every grid gives a bound, so these decide only how tight it is. */

/** A loss has point masses at multiples of `unit`, and if `isWhole` nowhere else. */
export interface PointMasses {
  readonly unit: number
  readonly isWhole: boolean
}

interface Term {
  readonly item: { readonly variance: number; readonly lattice: PointMasses | undefined }
  readonly count: number
}

/** The greatest number of which both are nearly whole multiples, or 0 if it is below `least`. */
const commonUnit = (a: number, b: number, least: number): number => {
  let [larger, smaller] = [Math.max(a, b), Math.min(a, b)]
  while (smaller >= least) {
    const rest = Math.abs(larger - Math.round(larger / smaller) * smaller)
    if (rest < 1e-9 * smaller) return a / Math.round(a / smaller)
    ;[larger, smaller] = [smaller, rest]
  }
  return 0
}

/** The coarsest lattice, no finer than `least`, that holds the point masses of the greater terms. */
export const sharedLattice = (terms: ReadonlyArray<Term>, least: number): PointMasses | undefined => {
  let [unit, isWhole] = [0, true]
  for (const { item } of terms.toSorted((a, b) => b.count * b.item.variance - a.count * a.item.variance)) {
    const common = item.lattice ? commonUnit(unit || item.lattice.unit, item.lattice.unit, least) : 0
    unit = common || unit
    isWhole &&= common > 0 && item.lattice?.isWhole === true
  }
  return unit > 0 ? { unit, isWhole } : undefined
}

export const liesOn = ({ lattice }: Term["item"], spacing: number): boolean =>
  lattice !== undefined && commonUnit(spacing, lattice.unit, spacing * 0.99) > 0

/**
 * Asks for bounds on finer and finer grids, until one is `enough`. The error falls with the square of the
 * spacing, so two bounds tell which grid meets the relative `tolerance`. A greater gain than foreseen means that point
 * masses make it fall more slowly, and the search goes on.
 */
export const refine = (boundAt: (resolution: number) => number, enough: number, tolerance: number): void => {
  let resolution = 1 / 2
  let best = boundAt(resolution)
  for (let factor = 4, foreseen = 0; best > enough && resolution > 2 ** -13; ) {
    resolution /= factor
    const bound = boundAt(resolution)
    const gain = (best - bound) / bound
    if (bound < best) best = bound
    const error = gain / (factor * factor - 1)
    if (!(gain > tolerance) || (gain < 1.5 * foreseen && error < 1.5 * tolerance)) break
    factor = Math.max(2, Math.sqrt(error / tolerance))
    if (factor > 48) factor = 4
    foreseen = error
  }
}
