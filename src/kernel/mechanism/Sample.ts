/**
 * Amplification by a Poisson sample (Balle, Barthe and Gaboardi, "Privacy Amplification by Subsampling", Theorem 8).
 * Proof: fix the coins of every row but the added one. The output is then P with probability `rate` and Q otherwise,
 * against Q, where P and Q are the mechanism's outputs on neighbours. Divergences are convex, so averaging over the
 * fixed coins does no harm. That needs the coins to be secret, and the same in every round of one run.
 */
import * as Effect from "effect/Effect"
import * as Derived from "../../accounting/Derived.ts"
import type { Sample } from "../../accounting/Event.ts"
import type * as Converted from "../../grades/Converted.ts"
import type { Sampler } from "../../noise/Sampler.ts"
import { grown } from "../../numeric/Grown.ts"
import * as Rational from "../../numeric/Rational.ts"
import { dual } from "../../effects/Dual.ts"
import type { ReleaseError } from "../Errors.ts"
import { type Mechanism, make, type Plan, planOf } from "./Plan.ts"
import { derivedCost, requireAddRemove } from "./Regrade.ts"
import { draw, finishing, firstOpened } from "./Run.ts"
import { scanAt, sizeOf } from "./Scan.ts"

const drawsAtOnce = 4096

type Draw = (rows: number, rate: number, sampler: Sampler, keep: (position: number) => void) => void

const byCoins: Draw = (rows, rate, sampler, keep) => {
  const probability = Rational.fromDecimal(rate)
  for (let start = 0; start < rows; start += drawsAtOnce) {
    const coins = sampler.bernoulli(probability, Math.min(rows - start, drawsAtOnce))
    for (let index = 0; index < coins.length; index++) if (coins[index] === 1) keep(start + index)
  }
}

/** Draws the gaps between kept rows. Their scale is rounded up, so the true rate is a hair below the stated one. */
const byGaps: Draw = (rows, rate, sampler, keep) => {
  const scale = -(1 + 2 ** -49) / Math.log1p(-rate)
  for (let next = 0; next < rows; ) {
    const count = Math.min(Math.ceil((rows - next) * rate), drawsAtOnce)
    for (const k of sampler.discreteLaplace(new Float64Array(count), scale)) {
      // Folding −1 onto 0, −2 onto 1 and so on leaves a geometric law.
      next += k < 0 ? -k : k + 1
      if (next <= rows) keep(next - 1)
    }
  }
}

const sampledPositions = (rows: number, rate: number, sampler: Sampler): Uint32Array => {
  let kept = new Uint32Array(16)
  let count = 0
  ;(rate < 0.1 ? byGaps : byCoins)(rows, rate, sampler, (position) => {
    if (count === kept.length) kept = grown(kept, 2 * count)
    kept[count++] = position
  })
  return kept.subarray(0, count)
}

/** A plan that runs on the rows at some positions, which rise, and are drawn afresh on every run. */
export const onSample = <Row, A, E, R>(
  plan: Plan<Row, A, E, R>,
  event: Sample,
  positionsAmong: (rows: number, sampler: Sampler) => Effect.Effect<Uint32Array, ReleaseError>
): Mechanism<Row, A, never, unknown, E, R> =>
  make({
    event,
    neighbours: "addRemove",
    open: () => {
      const open = firstOpened(plan)
      return {
        sinks: [],
        counts: open.counts,
        finish: (session) =>
          sizeOf(session.scan).pipe(
            Effect.flatMap((rows) => positionsAmong(rows, session.sampler)),
            Effect.flatMap((kept) => finishing(open(), { ...session, scan: scanAt(session, Effect.succeed(kept)) }))
          )
      }
    }
  })

/**
 * Runs an add/remove mechanism on a secret sample that keeps each row with probability `rate`, drawn afresh on every
 * run. A cost in ρ is not lowered here: `certify` claims what the sample gains.
 *
 * It still passes over every row, but calls your functions only on those that it keeps.
 *
 * @example
 * ```ts
 * import { Mechanism, Query } from "epsilonic"
 *
 * const count = Query.rows<number>().pipe(Query.count(), Mechanism.laplace({ epsilon: 0.1 }))
 * console.log(Mechanism.cost(count.pipe(Mechanism.sample({ rate: 0.5 })))) // => { _tag: 'Pure', epsilon: 0.0512495 }
 * ```
 */
export const sample = dual<
  <Row, A, C, E, R, const Q extends number>(
    self: Mechanism<Row, A, C, "addRemove", E, R>,
    options: { readonly rate: Q }
  ) => Mechanism<Row, A, Converted.Sampled<C, Q>, "addRemove", E, R>
>()(
  <const Q extends number>(options: { readonly rate: Q }) =>
    <Row, A, C, E, R>(
      self: Mechanism<Row, A, C, "addRemove", E, R>
    ): Mechanism<Row, A, Converted.Sampled<C, Q>, "addRemove", E, R> => {
      const { rate } = options
      const plan = planOf(self)
      requireAddRemove("sample", plan)
      const cost = derivedCost("sample", plan.event, (whole) => Derived.sampled(whole, rate))
      return onSample(plan, { _tag: "Sample", rate, event: plan.event, cost }, (rows, sampler) =>
        draw({ sampler }, () => sampledPositions(rows, rate, sampler))
      )
    }
)
