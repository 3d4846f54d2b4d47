/**
 * Propose-test-release (Dwork and Lei, "Differential Privacy and Robust Statistics") for the best of some candidates.
 *
 * Proof: a neighbour moves the difference of any two scores by at most r, the query's range. If both neighbours have
 * the same best candidate, its lead over the next moves by at most r, so the test is the Laplace mechanism and the
 * answer is a function of it. If not, their two leads add up to at most r. Then the refusal is still ε-private, and each
 * passes the test only if its noise is at least the threshold less r, which has probability at most δ.
 */
import { spending } from "../../cost/Spending.ts"
import type { Approx } from "../../grades/Grade.ts"
import * as ExactCost from "../../cost/ExactCost.ts"
import type { Integers } from "../../noise/Integers.ts"
import { invalid, requireInteger, requireProbability } from "../../numeric/InvalidParameter.ts"
import { laplaceTail } from "../../numeric/LaplaceTail.ts"
import * as Rational from "../../numeric/Rational.ts"
import type { Accurate } from "../../reports/Accuracy.ts"
import * as ErrorBounds from "../../reports/ErrorBounds.ts"
import { dual } from "../../effects/Dual.ts"
import type { Neighbours } from "../Neighbours.ts"
import { type Aggregate, type Metric, maxSize, shownOf } from "../query/Aggregate.ts"
import { laplaceNoise } from "./Additive.ts"
import type { Mechanism } from "./Plan.ts"
import { primitive } from "./Primitive.ts"

/** The first of the best scores, and how far it is above the next. */
const leaderOf = (scores: Integers): { readonly index: number; readonly lead: bigint } => {
  let [best, next] = scores[1] > scores[0] ? [1, 0] : [0, 1]
  for (let index = 2; index < scores.length; index++) {
    if (scores[index] > scores[best]) [best, next] = [index, best]
    else if (scores[index] > scores[next]) next = index
  }
  return { index: best, lead: BigInt(scores[best]) - BigInt(scores[next]) }
}

/**
 * Propose-test-release: exactly the best candidate if its noisy lead over the next is large, and otherwise undefined.
 * The stated accuracy is a lead above which it answers. It does not grow with the number of candidates.
 *
 * This is Dwork and Lei's method, with Laplace noise on the lead. On counts it needs a lead of about ln(1/δ) / ε. After
 * `countBy` it is a stable mode, and after `quantileScores` a stable quantile.
 */
export const stableChoice = dual<
  <Row, Key, N extends Neighbours, const E extends number, const D extends number>(
    self: Aggregate<Row, unknown, Metric, N, Key>,
    budget: { readonly epsilon: E; readonly delta: D }
  ) => Mechanism<Row, Key | undefined, Approx<E, D>, N> & Accurate
>()(
  <const E extends number, const D extends number>(budget: { readonly epsilon: E; readonly delta: D }) =>
    <Row, Key, N extends Neighbours>(
      query: Aggregate<Row, unknown, Metric, N, Key>
    ): Mechanism<Row, Key | undefined, Approx<E, D>, N> & Accurate => {
      const statistic = shownOf(query)
      requireInteger("the number of candidates", statistic.size, 2, maxSize)
      if (requireProbability("delta", budget.delta) < 1e-300) throw invalid("delta", "1e-300 or more", budget.delta)
      const cost = spending(budget)
      const range = Math.max(1, Math.ceil(statistic.sensitivity.range))
      const { perturb, scale } = laplaceNoise({ l1: range, coordinates: 1 }, ExactCost.approx(cost.amount))
      // The tail counts both sides. The margin on δ is far wider than the rounding of its logarithm.
      const tail = laplaceTail(scale, 2 * Rational.toDouble(cost.delta, "down") * (1 - 1e-9))
      const threshold = BigInt(range) + BigInt(tail) + 1n
      return primitive(
        statistic,
        { label: "stable choice", noise: { _tag: "Opaque" }, cost },
        (scores, sampler) => {
          const { index, lead } = leaderOf(scores)
          // Only the sign is read, which rounding to a double cannot change.
          return perturb([lead - threshold], sampler)[0] >= 0 ? statistic.keyAt(index) : undefined
        },
        ErrorBounds.ofStableChoice(statistic, scale, Number(threshold))
      )
    }
)
