import { spendingPure } from "../../cost/Spending.ts"
import type { Pure } from "../../grades/Grade.ts"
import type { Steps } from "../../effects/Steps.ts"
import type { Integers } from "../../noise/Integers.ts"
import type { Sampler } from "../../noise/Sampler.ts"
import { entriesPerStep } from "../../numeric/Ranges.ts"
import type { Accurate } from "../../reports/Accuracy.ts"
import * as ErrorBounds from "../../reports/ErrorBounds.ts"
import { dual } from "../../effects/Dual.ts"
import type { Neighbours } from "../Neighbours.ts"
import { type Aggregate, type Metric, shownOf } from "../query/Aggregate.ts"
import { selectionRate } from "./Exponential.ts"
import type { Mechanism } from "./Plan.ts"
import { primitive } from "./Primitive.ts"

/**
 * Visits the candidates in random order, and stops at each with probability exp(−rate × its gap to the best).
 * It is never less accurate than `exponential`, but its loss is not bounded in range: in ρ it costs ε²/2.
 * Proof: McKenna and Sheldon, "Permute-and-Flip", Theorem 1. Only gaps matter, so a difference between neighbours'
 * scores can be centred, which leaves it half the range in size.
 */
export const permuteAndFlip = dual<
  <Row, Key, N extends Neighbours, const E extends number>(
    self: Aggregate<Row, unknown, Metric, N, Key>,
    budget: { readonly epsilon: E }
  ) => Mechanism<Row, Key, Pure<E>, N> & Accurate
>()(
  <const E extends number>(budget: { readonly epsilon: E }) =>
    <Row, Key, N extends Neighbours>(
      query: Aggregate<Row, unknown, Metric, N, Key>
    ): Mechanism<Row, Key, Pure<E>, N> & Accurate => {
      const statistic = shownOf(query)
      const cost = spendingPure(budget)
      const rate = selectionRate(statistic, cost)
      function* flipping(scores: Integers, sampler: Sampler): Steps<Key> {
        let top = scores[0]
        const unvisited = new Uint32Array(scores.length)
        for (let index = 0; index < scores.length; index++) {
          unvisited[index] = index
          if (scores[index] > top) top = scores[index]
          if (index % entriesPerStep === entriesPerStep - 1) yield
        }
        for (let left = unvisited.length; ; left--) {
          const position = sampler.uniform(left)
          const candidate = unvisited[position]
          const gap = BigInt(top) - BigInt(scores[candidate])
          if (gap === 0n || sampler.bernoulliExp({ ...rate, numerator: rate.numerator * gap }))
            return statistic.keyAt(candidate)
          unvisited[position] = unvisited[left - 1]
          if (left % 1024 === 0) yield
        }
      }
      const release = { label: "permute-and-flip selection", noise: { _tag: "Opaque" }, cost } as const
      return primitive(statistic, release, { steps: flipping }, ErrorBounds.ofSelections(statistic, rate, 1))
    }
)
