/** The errors of single releases. */
import type { Noise } from "../accounting/Event.ts"
import { requireInteger } from "../numeric/InvalidParameter.ts"
import { laplaceTail } from "../numeric/LaplaceTail.ts"
import { upperQuantile } from "../numeric/Normal.ts"
import * as Rational from "../numeric/Rational.ts"
import { type ErrorBound, failureAndValues } from "./Accuracy.ts"
import { type Rounded, roundingOf } from "./Rounding.ts"

/** Whole steps of Laplace or Gaussian noise. */
export interface Added {
  readonly noise: Noise
  /** The Laplace scale, or σ. */
  readonly scale: number
}

/** A size that one draw exceeds with at most the given probability. */
export const tailOf = ({ noise, scale }: Added, failure: number): number =>
  noise._tag === "Gaussian" ? Math.ceil(scale * upperQuantile(failure / 2) - 0.5) : laplaceTail(scale, failure)

export const ofNoise =
  (query: Rounded, added: Added): ErrorBound =>
  (failure, values) =>
    query.size === 0 ? 0 : tailOf(added, failure / query.size) * query.grid + roundingOf(query, values)

/** How far below the best score any of `count` selections falls. */
export const ofSelections =
  (query: Rounded, rate: Rational.Rational, count: number): ErrorBound =>
  (failure, values) =>
    (query.grid * Math.log((count * query.size) / failure)) / Rational.toDouble(rate, "down") +
    2 * roundingOf(query, values)

/** A lead at which a stable choice answers. */
export const ofStableChoice =
  (query: Rounded, scale: number, threshold: number): ErrorBound =>
  (failure, values) =>
    (threshold + laplaceTail(scale, 2 * failure)) * query.grid + 2 * roundingOf(query, values)

/** In sensitivities: half a `step` of a stepped sum, and a fine grid over ten million values. */
const roundedQueries = 0.51

/** Of a sparse vector whose two noises have these scales, in `unit`ths of a query's sensitivity. */
export const ofThresholds =
  (thresholdScale: number, queryScale: number, unit: number) =>
  ({ queries, ...wanted }: { readonly queries: number; readonly confidence?: number }): number => {
    const failure = failureAndValues(wanted)[0] / 2
    const each = failure / requireInteger("queries", queries)
    return (laplaceTail(thresholdScale, failure) + laplaceTail(queryScale, each) + 1) / unit + roundedQueries
  }

/** Of the counts of as many keys as there are values. */
export const ofUnknownKeys =
  (scale: number): ErrorBound =>
  (failure, values) =>
    laplaceTail(scale, failure / Math.max(1, values))
