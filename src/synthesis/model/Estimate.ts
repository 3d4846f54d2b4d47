/**
 * Fits a graphical model to noisy marginals, as McKenna, Sheldon and Miklau's Private-PGM does. It is post-processing.
 *
 * The fit is the mode of a posterior: each term's parameters have a normal prior, whose variance is learnt from the
 * measurements by MacKay's rule. A cell that is lost in the noise so stays near what the simpler terms predict.
 */
import type { Steps } from "../../effects/Steps.ts"
import { minimise, type Objective } from "../../maths/Lbfgs.ts"
import { addScaled, dot } from "../../maths/Matrix.ts"
import { type Columns, type Factor, sum, sumInto } from "./Factor.ts"
import { junctionTree } from "./JunctionTree.ts"
import type { Groups } from "./Link.ts"
import { curvatureOf, Preconditioner } from "./Preconditioner.ts"
import { Propagation } from "./Propagation.ts"
import { cellsIn, coarsening, exact, type Grid, isExact, keyOf, refines, type Shape } from "./Shape.ts"
import { termsFor } from "./Terms.ts"
import { smoothed, type Trend, trendsOf } from "./Trends.ts"

export interface Noisy {
  readonly counts: Float64Array
  /** The standard deviation of the noise in each count. */
  readonly deviation: number
}

/** Noisy counts on a grid, whose columns rise. */
export interface Measurement extends Grid, Noisy {
  /** If codes were counted in groups that were learnt, each code's group in either column. `widths` then span all codes. */
  readonly groups?: Groups
}

/** Each term's parameters and variance, by its key. */
export type Learnt = ReadonlyMap<string, { readonly parameters: Float64Array; readonly variance: number }>

export interface Effort {
  readonly passes: number
  readonly iterations: number
  /** A pass ends once ten steps gain less than this, in the logarithm of the posterior. */
  readonly tolerance: number
}

export interface Problem {
  readonly shape: Shape
  /** Each measurement, and each of `allowed`, lies within one of these. */
  readonly cliques: ReadonlyArray<Columns>
  readonly allowed: ReadonlyArray<Factor>
  readonly measurements: ReadonlyArray<Measurement>
  readonly total: number
}

/** The number of rows: the measurements' sums, each weighed by its precision. */
export const totalOf = (measurements: ReadonlyArray<Noisy>): number => {
  let [weighted, weights] = [0, 0]
  for (const { counts, deviation } of measurements) {
    const weight = 1 / (deviation ** 2 * counts.length)
    weighted += weight * sum(counts)
    weights += weight
  }
  return Math.max(1, weighted / weights)
}

/** Where a term's variance starts, and how many parameters' worth of evidence that counts for. */
const priorVariance = ({ columns }: Grid): number => (columns.length === 1 ? 4 : columns.length === 2 ? 0.5 : 0.3)
const priorWeight = 2
const maxVariance = 50
/** Terms that overlap share their evidence, which the rule counts in full for each. This makes up for it. */
const overlap = 1.4
/** They also step together, so each cell steps as if it were measured this many times more precisely. */
const crowding = 4

/** A measurement, where its term starts among the parameters, and whether the last fit lacked that term. */
interface Observed extends Noisy {
  readonly start: number
  readonly isNew: boolean
}

/** Twice a measurement's loss. It adds the gradient in the probabilities of its cells to `gradient`. */
const misfit = (
  { start, counts, deviation }: Observed,
  total: number,
  probabilities: Float64Array,
  gradient: Float64Array
): number => {
  const precision = deviation ** -2
  let loss = 0
  for (let cell = 0; cell < counts.length; cell++) {
    const residual = total * probabilities[start + cell] - counts[cell]
    loss += precision * residual * residual
    gradient[start + cell] += precision * residual * total
  }
  return loss
}

/** The probabilities of each clique's cells, and what a later estimate can start `from`. */
export function* estimate(
  { shape, cliques, allowed, measurements, total }: Problem,
  { passes, iterations, tolerance }: Effort,
  from?: Learnt
): Steps<{ readonly tables: ReadonlyArray<Float64Array>; readonly learnt: Learnt }> {
  const [tree, terms] = [junctionTree(shape.sizes, cliques), termsFor(shape, measurements)]
  const keys = terms.map(keyOf)
  const network = new Propagation(shape, tree, terms, allowed)
  const { probabilities, starts } = network
  const parameters = new Float64Array(probabilities.length)
  const variances = terms.map((grid, term) => {
    const learnt = from?.get(keys[term])
    if (learnt) parameters.set(learnt.parameters, starts[term])
    return learnt?.variance ?? priorVariance(grid)
  })
  const observed = measurements.map(({ counts, deviation, ...grid }) => ({
    start: starts[keys.indexOf(keyOf(grid))],
    counts,
    deviation,
    isNew: !from?.has(keyOf(grid))
  }))
  // A first fit starts each column at its measurement: from uniform, one dominant value can crush all the others.
  measurements.forEach(({ counts, deviation, ...grid }, index) => {
    if (from !== undefined || grid.columns.length > 1 || !isExact(grid)) return
    const guess = shape.ordered[grid.columns[0]]
      ? smoothed(counts, deviation)
      : counts.map((count) => Math.max(0, count) + deviation / 4)
    const logs = guess.map(Math.log)
    const mean = sum(logs) / logs.length
    parameters.set(
      logs.map((log) => log - mean),
      observed[index].start
    )
  })
  // About how precisely the measurements give a share of the rows in each term.
  const precisions = terms.map((grid, term) =>
    measurements
      .filter((measurement) => refines(measurement, grid))
      .reduce(
        (all, { counts, deviation }) =>
          all + (total / deviation) ** 2 * ((starts[term + 1] - starts[term]) / counts.length) ** 0.5,
        0
      )
  )
  // Every measurement bears a little on every term.
  const background = 0.03 * observed.reduce((all, { deviation }) => all + (total / deviation) ** 2, 0)

  let trends: ReadonlyArray<ReadonlyArray<Trend>> = []
  const sharesOn = (grid: Grid): Float64Array => {
    const own = exact(grid.columns)
    const shares = network.slice(probabilities, keys.indexOf(keyOf(own)))
    return sumInto(new Float64Array(cellsIn(shape, grid)), coarsening(shape, own, grid), shares)
  }
  const residuals = new Float64Array(parameters.length)
  /** What the trends leave of a term's parameters. */
  const residualOf = (point: Float64Array, term: number): Float64Array => {
    const own = network.slice(point, term)
    if (trends[term].length === 0) return own
    const residual = network.slice(residuals, term)
    residual.set(own)
    for (const { direction, variance } of trends[term])
      addScaled(residual, direction, -dot(direction, own) / (1 + variances[term] / variance))
    return residual
  }

  const preconditioner = new Preconditioner(shape, terms, network, measurements[0].deviation / total)
  const objective: Objective = {
    evaluate: (point, gradient) => {
      network.calibrate(point)
      gradient.fill(0)
      let loss = 0
      for (const each of observed) loss += misfit(each, total, probabilities, gradient)
      network.pullBack(gradient)
      for (let term = 0; term < terms.length; term++) {
        const [residual, slopes] = [residualOf(point, term), network.slice(gradient, term)]
        loss += dot(residual, network.slice(point, term)) / variances[term]
        addScaled(slopes, residual, 1 / variances[term])
        preconditioner.follow(term, variances[term], trends[term], crowding * precisions[term] + background, slopes)
      }
      return loss / 2
    },
    precondition: (vector) => preconditioner.apply(vector)
  }

  /** The parameters' sum of squares over the number of them that the data determines, with a few at the prior. */
  const learntVariance = (term: number): number => {
    let determined = 0
    for (let at = starts[term]; at < starts[term + 1]; at++) {
      determined += 1 - 1 / (1 + variances[term] * curvatureOf(probabilities[at], precisions[term]))
    }
    const own = residualOf(parameters, term)
    return (overlap * dot(own, own) + priorWeight * priorVariance(terms[term])) / (determined + priorWeight)
  }

  /**
   * Sets a cell to its measurement if that is plainly elsewhere, and either new or far higher. Steps would take long to
   * get there, most of all from almost no probability, which has almost no gradient.
   */
  const jump = (isFirst: boolean): void => {
    network.calibrate(parameters)
    for (const { start, counts, deviation, isNew } of observed) {
      let moved = 0
      for (let cell = 0; cell < counts.length; cell++) {
        const predicted = total * probabilities[start + cell]
        const ratio = Math.min(total, Math.max(deviation, counts[cell])) / predicted
        const gap = isNew && isFirst ? Math.abs(counts[cell] - predicted) : ratio >= 20 ? counts[cell] : 0
        // A forbidden cell has an endless ratio.
        if (!(gap >= 4.5 * deviation && ratio < Infinity)) continue
        parameters[start + cell] += Math.min(30, Math.log(ratio))
        moved++
      }
      if (moved > 0) network.calibrate(parameters)
    }
  }

  for (let pass = 0; pass < passes; pass++) {
    jump(pass === 0)
    trends = trendsOf(shape, terms, sharesOn)
    yield* minimise(objective, parameters, { iterations, tolerance, stride: 2 })
    for (let term = 0; term < terms.length; term++) variances[term] = Math.min(maxVariance, learntVariance(term))
  }
  return {
    tables: cliques.map((clique) => network.clique(tree.findIndex(({ columns }) => columns === clique))),
    learnt: new Map(
      keys.map((key, term) => [key, { parameters: network.slice(parameters, term), variance: variances[term] }])
    )
  }
}
