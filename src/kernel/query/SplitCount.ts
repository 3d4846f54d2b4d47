/**
 * A count and a sum for the price of one. Proof of sensitivity: each value adds two whole terms that are not negative and
 * make one unit together, so they are a vector of L1 norm 1, and the bounds of `vectorSum` hold.
 */
import { numberFrom } from "../../numeric/NumberFrom.ts"
import { dual } from "../../effects/Dual.ts"
import type { Neighbours } from "../Neighbours.ts"
import type { Aggregate } from "./Aggregate.ts"
import { guarded, type Numeric } from "./Callback.ts"
import { withinRange } from "./Gate.ts"
import type { Rows } from "./Rows.ts"
import { type Grouping, sumOfVectors } from "./VectorSum.ts"

const pairs = { dimension: 2, norm: "L1", bound: 1, label: "count, split by a fraction" } as const

/**
 * Each value's count of 1, split into its `fraction`, clamped from 0 to 1, and the rest. The two totals add up to the
 * count, and their ratio gives the mean. With `groups` there are two totals for each group, side by side.
 */
export const splitCount = dual<
  <Row, A, N extends Neighbours>(
    self: Rows<Row, A, N>,
    fraction: (value: A) => Numeric,
    options: Grouping<A>
  ) => Aggregate<Row, Float64Array, "L1", N, number>
>()(
  <A>(fraction: (value: A) => Numeric, options: Grouping<A>) =>
    <Row, N extends Neighbours>(self: Rows<Row, A, N>): Aggregate<Row, Float64Array, "L1", N, number> =>
      sumOfVectors("Query.splitCount", self, { ...options, ...pairs }, (cells, _, { grid }) => {
        const fractionOf = guarded("Query.splitCount", fraction)
        const unit = 1 / grid
        return (value, copies, start) => {
          const given = numberFrom(fractionOf(value))
          if (Number.isNaN(given)) return false
          const term = withinRange(Math.floor(given * unit + 0.5), 0, unit)
          cells[start] += copies * term
          cells[start + 1] += copies * (unit - term)
          return true
        }
      })
)
