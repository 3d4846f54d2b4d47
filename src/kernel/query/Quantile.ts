/**
 * Scores for choosing a quantile from ordered cells. A cell scores −max(below − qn, above − (1 − q)n), where `below`
 * and `above` count the values in other cells, so ties count in its favour.
 * Proof of sensitivity: a value more moves each of the two terms by q or 1 − q, one way or the other, and a value
 * exchanged moves each by at most 1. A maximum moves no more than its terms.
 */
import { asBigints } from "../../noise/Integers.ts"
import { invalid, requireInteger } from "../../numeric/InvalidParameter.ts"
import { dual } from "../../effects/Dual.ts"
import type { Neighbours } from "../Neighbours.ts"
import * as Aggregate from "./Aggregate.ts"
import type { Numeric } from "./Callback.ts"
import { countByIndex } from "./Count.ts"
import { asVector, derive } from "./Derivation.ts"
import { stabilityOf } from "./Pipeline.ts"
import { inOneGroup, PipelineId, type Rows } from "./Rows.ts"

/** q is taken in whole steps of this many, so that scores are whole numbers. */
const unit = 2 ** 30

/** How near each of the cells 0..size-1 is to holding the `quantile` of the values' cells, in ranks. */
export const quantileScores = dual<
  <Row, N extends Neighbours, A>(
    self: Rows<Row, A, N>,
    index: (value: A) => Numeric,
    options: { readonly size: number; readonly quantile: number }
  ) => Aggregate.Aggregate<Row, Float64Array, "LInf", N, number>
>()(
  <A>(index: (value: A) => Numeric, options: { readonly size: number; readonly quantile: number }) =>
    <Row, N extends Neighbours>(self: Rows<Row, A, N>): Aggregate.Aggregate<Row, Float64Array, "LInf", N, number> => {
      const { quantile } = options
      if (!(quantile >= 0 && quantile <= 1)) throw invalid("quantile", "from 0 to 1", quantile)
      const size = requireInteger("size", options.size, 1, Aggregate.maxSize)
      const counts = countByIndex(index, { size })(inOneGroup(self))[Aggregate.StatisticId]
      const lower = Math.round(quantile * unit)
      const { exchanges } = self[PipelineId]
      const lInf = stabilityOf(self[PipelineId]) * (exchanges ? unit : Math.max(lower, unit - lower))
      const description = {
        ...asVector,
        label: `ranks about quantile ${quantile} in ${size} cells`,
        metric: "LInf",
        isNonlinear: true,
        size,
        grid: 1 / unit,
        rounding: { once: 0, perValue: Math.abs(lower - quantile * unit) },
        sensitivity: { l1: Infinity, l2: Infinity, lInf, range: 2 * lInf, coordinates: size }
      } as const
      return derive(counts, description, (totals) => {
        const cells = asBigints(totals)
        const total = cells.reduce((sum, count) => sum + count, 0n)
        const target = BigInt(lower) * total
        let below = 0n
        const scores = cells.map((count) => {
          const excessBelow = below - target
          below += count * BigInt(unit)
          return excessBelow > target - below ? -excessBelow : below - target
        })
        return total < 2 ** 22 ? Float64Array.from(scores, Number) : scores
      })
    }
)
