/**
 * Amplification by a batch of a fixed size (Balle, Barthe and Gaboardi, "Privacy Amplification by Subsampling", Theorem 9;
 * Lebeda, Regehr, Kamath and Steinke, "Avoiding Pitfalls for Privacy Accounting of Subsampled Mechanisms").
 * Proof: the batch with one row more is the batch without it, in which, with a chance of at most size / rows, the new
 * row has taken a uniform place. Given the batch and the place, that is the pair of a Poisson sample, for a mechanism
 * that must hide a replacement. Fewer rows than stated are padded with empty places, and a new row replaces one of
 * those. Theorem 9 gives the same cost there, and accountants compose the pair of `sampledPadded`.
 */
import * as Effect from "effect/Effect"
import * as Derived from "../../accounting/Derived.ts"
import type { Group } from "../../accounting/Event.ts"
import type { OnBatch } from "../../budgets/Batch.ts"
import type { Sampler } from "../../noise/Sampler.ts"
import { requireInteger } from "../../numeric/InvalidParameter.ts"
import { LargeMap } from "../../numeric/LargeMap.ts"
import { dual } from "../../effects/Dual.ts"
import type { ReleaseError } from "../Errors.ts"
import { inSlices } from "../table/Slices.ts"
import { type Mechanism, planOf } from "./Plan.ts"
import { derivedCost, requireAddRemove } from "./Regrade.ts"
import { onSample } from "./Sample.ts"
import { failureOf } from "./Scan.ts"

/** A uniform set of `size` of the `places`, in rising order, by Floyd's algorithm. */
const uniformSet = (size: number, places: number, sampler: Sampler): Effect.Effect<Uint32Array, ReleaseError> => {
  const [chosen, isTaken] = [new Uint32Array(size), new LargeMap<number, true>()]
  const choose = (from: number, to: number): void => {
    for (let index = from; index < to; index++) {
      const last = places - size + index
      const drawn = sampler.uniform(last + 1)
      chosen[index] = isTaken.get(drawn) ? last : drawn
      isTaken.set(chosen[index], true)
    }
  }
  return Effect.map(inSlices(size, choose, failureOf), () => chosen.sort())
}

/**
 * Runs an add/remove mechanism on a secret batch of `size` rows, drawn afresh on every run. `rows` is a public number
 * that the data is taken to have at least; if it has fewer, the guarantee holds and batches are smaller in proportion.
 * A row in the batch ousts another, so this needs about twice the noise of `sample`. A cost in ρ needs `certify`.
 */
export const sampleBatch = dual<
  <Row, A, C, E, R, const Size extends number, const Rows extends number>(
    self: Mechanism<Row, A, C, "addRemove", E, R>,
    options: { readonly size: Size; readonly rows: Rows }
  ) => Mechanism<Row, A, OnBatch<C, Size, Rows>, "addRemove", E, R>
>()(
  <const Size extends number, const Rows extends number>(options: { readonly size: Size; readonly rows: Rows }) =>
    <Row, A, C, E, R>(
      self: Mechanism<Row, A, C, "addRemove", E, R>
    ): Mechanism<Row, A, OnBatch<C, Size, Rows>, "addRemove", E, R> => {
      const least = requireInteger("rows", options.rows, 1, 2 ** 32)
      const size = requireInteger("size", options.size, 1, Math.min(least, 2 ** 27))
      const rate = Derived.rateOfBatch(size, least)
      const plan = planOf(self)
      requireAddRemove("sampleBatch", plan)
      const doubled = derivedCost("sampleBatch", plan.event, (own) => Derived.group(own, 2))
      const event: Group = { _tag: "Group", size: 2, isReplacement: true, event: plan.event, cost: doubled }
      const cost = derivedCost("sampleBatch", event, (whole) => Derived.sampled(whole, rate))
      return onSample(plan, { _tag: "Sample", rate, size, isPadded: true, event, cost }, (rows, sampler) =>
        Effect.map(uniformSet(size, Math.max(rows, least), sampler), (places) => places.filter((place) => place < rows))
      )
    }
)
