/** The errors of running totals. */
import { deviationOf, type Strategy } from "../maths/Toeplitz.ts"
import { invalid } from "../numeric/InvalidParameter.ts"
import { type AccuracyOptions, failureAndValues } from "./Accuracy.ts"
import { type Added, tailOf } from "./ErrorBounds.ts"
import { type Rounded, roundingOf } from "./Rounding.ts"

/** The public facts of the noise in some running totals. */
export interface RunningNoise {
  /** The greatest standard deviation of any entry of any total, in the query's units. */
  readonly maxDeviation: number
  /** With this confidence, no entry of any running total is further than this from the truth. */
  readonly accuracy: (options?: AccuracyOptions) => number
}

/** The public facts of a tree. */
export interface TreeNoise extends RunningNoise {
  /** The most nodes that one running total adds up. */
  readonly levels: number
  /** The σ, or the Laplace scale, of each entry of one node, in the query's units. */
  readonly nodeScale: number
}

/** The accuracy of all totals, from a size that the noise in one entry exceeds with at most a given probability. */
const runningAccuracy =
  (query: Rounded, leaves: number, tail: (failure: number) => number): RunningNoise["accuracy"] =>
  (options) => {
    const [failure, values] = failureAndValues(options)
    const drawn = tail(failure / (leaves * Math.max(1, query.size)))
    return drawn + roundingOf(query, values) + (leaves - 1) * roundingOf(query, 0)
  }

/** A size, in scales, that a sum of Laplace draws exceeds with at most this probability, by Chernoff's bound. */
const sumOfLaplaces = (terms: number, failure: number): number =>
  Math.min(
    ...Array.from({ length: 49 }, (_, index) => {
      const tilt = (index + 1) / 50
      return (Math.log(2 / failure) - terms * Math.log1p(-tilt * tilt)) / tilt
    })
  )

export const ofTree = (query: Rounded, leaves: number, levels: number, added: Added): TreeNoise => {
  const [{ grid }, { scale }] = [query, added]
  const isGaussian = added.noise._tag === "Gaussian"
  return {
    levels,
    nodeScale: scale * grid,
    maxDeviation: grid * Math.sqrt(levels * (isGaussian ? scale ** 2 + 1 / 12 : 2 * scale ** 2)),
    // Normals add in squares, and each rounding adds half a step.
    accuracy: runningAccuracy(query, leaves, (failure) =>
      isGaussian
        ? grid * (Math.sqrt(levels) * (tailOf(added, failure) + 0.5) + levels / 2)
        : grid * Math.min(levels * tailOf(added, failure / levels), scale * sumOfLaplaces(levels, failure))
    )
  }
}

/** The noise is added on a `grid` of its own, to entries that are off by up to `roundingError` of its steps. */
export const ofCorrelated = (
  query: Rounded,
  leaves: number,
  strategy: Strategy,
  added: Added & { readonly grid: number; readonly roundingError: number }
): RunningNoise => {
  const { scale, grid, roundingError } = added
  const max = deviationOf(strategy, leaves)
  if (!Number.isFinite(max)) throw invalid("strategy", "one whose inverse stays finite")
  return {
    maxDeviation: max * scale * grid,
    // By Cauchy and Schwarz, C⁻¹ and the sum enlarge errors of one size by at most √leaves times the deviation.
    accuracy: runningAccuracy(
      query,
      leaves,
      (failure) => grid * max * (tailOf(added, failure) + (roundingError + 1) * Math.sqrt(leaves))
    )
  }
}
