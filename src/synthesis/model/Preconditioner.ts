/**
 * A rough inverse of a fit's Hessian. It shapes only the direction of a step, and so leaves the optimum where it was.
 * Each cell and each trend steps by its own curvature, with two corrections for terms that overlap.
 *
 * Centring: a step in a term of several columns also moves each of those columns alone, and a column lies in many
 * terms, whose steps so add up to far too much. Most of each column's effect is taken out of them.
 *
 * Trading: to raise a cell of one term and lower the cells within it in a finer one changes no probability. Only the
 * prior resists that, so trades take steps of their own. At the pace of the cells they would take thousands.
 */
import { addScaled } from "../../maths/Matrix.ts"
import { addFrom, scale, sum, sumInto } from "./Factor.ts"
import type { Propagation } from "./Propagation.ts"
import { coarsening, type Grid, isExact, refines, type Shape } from "./Shape.ts"
import type { Trend } from "./Trends.ts"

/** A term, as views of the fit's vectors. */
interface Part {
  readonly probabilities: Float64Array
  /** The vector that the preconditioner is given, and the one that it makes. */
  readonly given: Float64Array
  readonly step: Float64Array
  /** For each cell, 1 over its curvature. */
  readonly paces: Float64Array
  variance: number
  trends: ReadonlyArray<Trend>
}

/** Two terms, and for each cell of the finer one the cell of the coarser that it lies in. */
interface Overlap {
  readonly fine: Part
  readonly coarse: Part
  readonly map: Int32Array
  readonly sums: Float64Array
}

/** Tuned, for the fewest steps. */
const [centringStrength, tradingStrength] = [0.9, 3]

const average = ({ coarse, sums }: Overlap, faint: number): void => {
  for (let code = 0; code < sums.length; code++) sums[code] *= -centringStrength / (coarse.probabilities[code] + faint)
}

const centre = (overlap: Overlap, faint: number): void => {
  const { fine, map, sums } = overlap
  const { probabilities, step } = fine
  sums.fill(0)
  for (let cell = 0; cell < map.length; cell++) sums[map[cell]] += probabilities[cell] * step[cell]
  average(overlap, faint)
  addFrom(step, map, sums)
}

/** The transpose of `centre`. */
const centreBack = (overlap: Overlap, faint: number): void => {
  const { fine, map, sums } = overlap
  const { probabilities, step } = fine
  sumInto(sums, map, step)
  average(overlap, faint)
  for (let cell = 0; cell < map.length; cell++) step[cell] += probabilities[cell] * sums[map[cell]]
}

const trade = ({ fine, coarse, map, sums }: Overlap): void => {
  addScaled(sumInto(sums, map, fine.given), coarse.given, -1)
  scale(sums, tradingStrength / (1 / coarse.variance + map.length / sums.length / fine.variance))
  addFrom(fine.step, map, sums)
  addScaled(coarse.step, sums, -1)
}

/** Nor does it change any probability to raise all the cells of a term. */
const level = ({ given, step, variance }: Part): void => {
  const rise = (tradingStrength * variance * sum(given)) / given.length
  for (let cell = 0; cell < step.length; cell++) step[cell] += rise
}

/** How far to step along a trend, which moves only the cells that the measurements leave loose. */
const lengthAlong = ({ step, paces, variance }: Part, { direction, variance: own }: Trend): number => {
  let slope = 0
  let curvature = variance / (own + variance)
  for (let cell = 0; cell < step.length; cell++) {
    const loose = (direction[cell] * paces[cell]) / variance
    slope += loose * step[cell]
    curvature += direction[cell] * (direction[cell] - loose)
  }
  return slope / curvature
}

const pace = (part: Part): void => {
  const { step, paces, trends } = part
  trends.map((trend) => lengthAlong(part, trend)).forEach((length, at) => addScaled(step, trends[at].direction, length))
  for (let cell = 0; cell < step.length; cell++) step[cell] *= paces[cell]
}

/** The curvature in a cell's parameter, if its share of the rows is known with this precision. */
export const curvatureOf = (probability: number, precision: number): number =>
  precision * (probability * (1 - probability)) ** 2

export class Preconditioner {
  readonly #given: Float64Array
  readonly #step: Float64Array
  readonly #faint: number
  readonly #parts: ReadonlyArray<Part>
  readonly #coarsest: Array<Part> = []
  readonly #centred: Array<Overlap> = []
  readonly #traded: Array<Overlap> = []

  /** It follows the network's probabilities. A code with less than `faint` of those is hardly centred. */
  constructor(shape: Shape, terms: ReadonlyArray<Grid>, network: Propagation, faint: number) {
    this.#given = new Float64Array(network.probabilities.length)
    this.#step = new Float64Array(network.probabilities.length)
    this.#faint = faint
    this.#parts = terms.map((_, term) => {
      const [probabilities, given, step] = [network.probabilities, this.#given, this.#step].map((vector) =>
        network.slice(vector, term)
      )
      return { probabilities, given, step, paces: step.slice(), variance: 1, trends: [] }
    })
    terms.forEach((grid, term) => {
      const fine = this.#parts[term]
      const coarser = terms.filter((other, at) => at > term && refines(grid, other))
      if (coarser.length === 0) this.#coarsest.push(fine)
      for (const other of coarser) {
        const isColumn = grid.columns.length > 1 && other.columns.length === 1 && isExact(other)
        const isNext = !coarser.some((between) => between !== other && refines(between, other))
        if (!isColumn && !isNext) continue
        const coarse = this.#parts[terms.indexOf(other)]
        const overlap = { fine, coarse, map: coarsening(shape, grid, other), sums: coarse.step.slice() }
        if (isColumn) this.#centred.push(overlap)
        if (isNext) this.#traded.push(overlap)
      }
    })
  }

  /** Takes a term's prior, how precisely its shares are measured, and its gradient at the network's probabilities. */
  follow(term: number, variance: number, trends: ReadonlyArray<Trend>, precision: number, slopes: Float64Array): void {
    const { probabilities, paces } = Object.assign(this.#parts[term], { variance, trends })
    for (let cell = 0; cell < paces.length; cell++) {
      // In logarithms the slope adds to the curvature. Without it, a rare cell's huge step would stall all the others.
      paces[cell] = variance / (1 + variance * (curvatureOf(probabilities[cell], precision) + Math.abs(slopes[cell])))
    }
  }

  /** Multiplies a vector that is laid out as the parameters are, in place. */
  apply(vector: Float64Array): void {
    this.#given.set(vector)
    this.#step.set(vector)
    for (const overlap of this.#centred.toReversed()) centreBack(overlap, this.#faint)
    this.#parts.forEach(pace)
    for (const overlap of this.#centred) centre(overlap, this.#faint)
    this.#traded.forEach(trade)
    this.#coarsest.forEach(level)
    vector.set(this.#step)
  }
}
