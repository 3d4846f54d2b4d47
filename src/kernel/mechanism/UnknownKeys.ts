/** Keys that are not known in advance. They come out sorted, and rebuilt from their value, so neither shows a row. */
import { opaque } from "../../accounting/Event.ts"
import { spending } from "../../cost/Spending.ts"
import type { Approx, Budget } from "../../grades/Grade.ts"
import * as ExactCost from "../../cost/ExactCost.ts"
import type { Arguments, Spent } from "../../grades/Written.ts"
import type { Steps } from "../../effects/Steps.ts"
import { byKey } from "../query/ByKey.ts"
import type { Sampler } from "../../noise/Sampler.ts"
import { requireProbability } from "../../numeric/InvalidParameter.ts"
import { textOf } from "../../numeric/KeyText.ts"
import { LargeMap } from "../../numeric/LargeMap.ts"
import * as Rational from "../../numeric/Rational.ts"
import { AccuracyId, type Accurate } from "../../reports/Accuracy.ts"
import * as ErrorBounds from "../../reports/ErrorBounds.ts"
import { dual } from "../../effects/Dual.ts"
import type { Neighbours } from "../Neighbours.ts"
import { guarded } from "../query/Callback.ts"
import { type Identity, identityOf, inKeyOrder, type JsonKey, keyFrom } from "../query/Keys.ts"
import { connect, type Pipeline, spreadOf } from "../query/Pipeline.ts"
import { PipelineId, type Rows } from "../query/Rows.ts"
import { type Calibrated, laplaceNoise } from "./Additive.ts"
import { map } from "./Chain.ts"
import type { Mechanism } from "./Plan.ts"
import { singleRelease } from "./Primitive.ts"

type KeyOf<A, K> = (value: A) => K | null | undefined

const keysPerStep = 2 ** 14

const noiseFor = (
  pipeline: Pipeline<never, unknown, Neighbours>,
  epsilon: Rational.Rational
): Calibrated & { readonly l1: number } => {
  const l1 = (pipeline.exchanges ? 2 : 1) * spreadOf(pipeline, Infinity).l1
  return { ...laplaceNoise({ l1, coordinates: l1 }, ExactCost.approx(epsilon)), l1 }
}

interface Selection {
  readonly step: string
  readonly label: string
  readonly cost: ExactCost.ExactCost
  readonly noise: Calibrated
  readonly isKept: (name: Identity, noisyCount: number) => boolean
  /** Keys that are added with a count of 0, whether or not a row has them. */
  readonly decoys?: (sampler: Sampler) => ReadonlyArray<Identity>
}

/** Adds noise to the count of each key that is there, and gives those that are kept. */
const selecting = <Row, A, K>(
  pipeline: Pipeline<Row, A, Neighbours>,
  key: KeyOf<A, K>,
  { step, label, cost, noise, isKept, decoys }: Selection
): Mechanism<Row, ReadonlyMap<K, number>, never, unknown> =>
  singleRelease<Row, ReadonlyMap<K, number>>(opaque(label, cost), pipeline.neighbours, () => {
    const counts = new LargeMap<Identity, number>()
    const keyOf = guarded(step, key)
    const sink = connect(
      pipeline,
      (value) => identityOf(keyOf(value)),
      (_, copies, name) => {
        if (copies > 0) counts.set(name, (counts.get(name) ?? 0) + copies)
        return true
      }
    )
    function* steps(sampler: Sampler): Steps<ReadonlyMap<K, number>> {
      const kept = new LargeMap<Identity, number>()
      const batch: Array<readonly [Identity, number]> = []
      const drawBatch = (): void => {
        const noisy = noise.perturb(Float64Array.from(batch.map(([, count]) => count)), sampler)
        batch.splice(0).forEach(([name], at) => isKept(name, noisy[at]) && kept.set(name, noisy[at]))
      }
      for (const entry of counts) if (batch.push(entry) === keysPerStep) yield drawBatch()
      drawBatch()
      for (const name of decoys?.(sampler) ?? []) kept.set(name, 0)
      const [keys, noisyCounts]: [Array<K>, Array<number>] = [[], []]
      for (const [name, count] of yield* inKeyOrder(kept)) {
        const rebuilt = keyFrom(name)
        if (rebuilt === undefined) continue
        keys.push(rebuilt as K)
        if (noisyCounts.push(count) % keysPerStep === 0) yield
      }
      return yield* byKey(keys, (position) => noisyCounts[position])
    }
    return { sink, steps }
  })

/**
 * Noisy counts of the keys whose noisy count reaches `threshold` (Korolova, Kenthapadi, Mishra and Ntoulas, "Releasing
 * Search Queries and Clicks Privately"). The stated accuracy is for all counts at once, among as many keys as `rows`.
 *
 * Proof: keys that both neighbours have get the Laplace mechanism. A key that only one has, with count c, is kept with
 * probability p(c) = q^(T − c) / (1 + q), where q = exp(−1 / scale) and "kept" means T or more. Those counts are at most
 * m each and k in all, and p(c) / c is greatest at an end, so some such key is kept with probability at most
 * k max(p(1), p(m) / m) ≤ δ.
 */
export const frequentKeys = dual<
  <Row, N extends Neighbours, A, const K extends JsonKey, const E extends number, const D extends number>(
    self: Rows<Row, A, N>,
    key: KeyOf<A, K>,
    budget: { readonly epsilon: E; readonly delta: D }
  ) => Mechanism<Row, ReadonlyMap<K, number>, Approx<E, D>, N> & Accurate & { readonly threshold: number }
>()(
  <A, const K extends JsonKey, const E extends number, const D extends number>(
    key: KeyOf<A, K>,
    budget: { readonly epsilon: E; readonly delta: D }
  ) =>
    <Row, N extends Neighbours>(
      self: Rows<Row, A, N>
    ): Mechanism<Row, ReadonlyMap<K, number>, Approx<E, D>, N> & Accurate & { readonly threshold: number } => {
      const pipeline = self[PipelineId]
      requireProbability("delta", budget.delta)
      const cost = spending(budget)
      const noise = noiseFor(pipeline, cost.amount)
      const { scale } = noise
      const distanceFor = (probability: number): number =>
        Math.max(
          1,
          Math.ceil(-scale * (Math.log(probability) + Math.log1p(Math.exp(-1 / scale))) * (1 + 1e-12) + 1e-12 * scale)
        )
      const delta = Rational.toDouble(cost.delta, "down")
      const { l1, lInf } = spreadOf(pipeline, Infinity)
      const threshold = Math.max(1 + distanceFor(delta / l1), lInf + distanceFor(delta * (lInf / l1)))
      const label = `counts of unknown keys, kept from ${threshold}`
      const isKept = (_: Identity, count: number): boolean => count >= threshold
      const mechanism = selecting(pipeline, key, { step: "Mechanism.frequentKeys", label, cost, noise, isKept })
      return { ...mechanism, [AccuracyId]: ErrorBounds.ofUnknownKeys(scale), threshold }
    }
)

/** A decoy is spelt by uniform symbols: 256 bytes and an end. */
const symbols = 257
const decoyRate = Rational.make(1n, 2n ** 16n)

/** A Poisson number of random texts, so that each text is among them independently of all others. */
const decoys = (sampler: Sampler): ReadonlyArray<Identity> => {
  let count = 0
  // A geometric count, which is kept with probability 1 / count!.
  while (sampler.bernoulli(decoyRate, 1)[0] === 1) if (sampler.uniform(++count) !== 0) count = 0
  return Array.from({ length: count }).flatMap(() => {
    const bytes: Array<number> = []
    for (let symbol = sampler.uniform(symbols); symbol < 256; symbol = sampler.uniform(symbols)) bytes.push(symbol)
    try {
      const text = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(Uint8Array.from(bytes))
      const key: unknown = JSON.parse(text)
      return textOf(key) === text ? (identityOf(key) ?? []) : []
    } catch {
      return []
    }
  })
}

/**
 * The keys that many values have, on any budget. They may be texts, numbers, booleans, or tuples and records of these
 * and null. With a δ they are those of `frequentKeys`, which about ln(1/δ) / ε values have. Without one, a key whose
 * JSON has n bytes needs about (23 + 5.7 n) / ε values, where ε is √(2ρ) for a ρ. Pure privacy also requires that any
 * key could be given, so one such release in 400 million has a short key that no row has.
 *
 * Proof without δ: adding Laplace noise to the count of every possible key, and keeping those at their threshold or
 * among the decoys, is ε′-private. We draw noise only for the keys that are there. An absent key would have passed with
 * at most γ times its chance of being a decoy, so skipping it changes the probability of either outcome by a factor of
 * at most e^γ. Keys are independent, and at most k differ between neighbours, so ε′ + kγ ≤ ε covers that.
 */
export const selectKeys = dual<
  <Row, N extends Neighbours, A, const K extends JsonKey, const B extends Budget, Call = unknown>(
    self: Rows<Row, A, N>,
    key: KeyOf<A, K>,
    ...args: Arguments<[budget: B], Call>
  ) => Mechanism<Row, ReadonlyArray<K>, Spent<B, Call>, N>
>()(
  <A, const K extends JsonKey, const B extends Budget, Call = unknown>(
    key: KeyOf<A, K>,
    ...[budget]: Arguments<[budget: B], Call>
  ) =>
    <Row, N extends Neighbours>(self: Rows<Row, A, N>): Mechanism<Row, ReadonlyArray<K>, Spent<B, Call>, N> => {
      const keysOf = map((counts: ReadonlyMap<K, number>) => [...counts.keys()])
      const cost = spending(budget)
      const { epsilon: total = 0, delta = 0 }: Budget = budget
      if (delta > 0) return keysOf(frequentKeys(key, { epsilon: total, delta })(self)) as never
      const pipeline = self[PipelineId]
      const epsilon = ExactCost.largestEpsilon(cost)
      const noise = noiseFor(pipeline, Rational.fromDouble(0.98 * epsilon))
      const gamma = Math.min(1, (0.01 * epsilon) / noise.l1)
      // A text of n bytes is a decoy with probability above rate / (2 × symbols^(n + 1)).
      const thresholdOf = (bytes: number): number =>
        noise.scale * ((bytes + 1) * Math.log(symbols) + Math.log(2 ** 17 / gamma))
      const isKept = (name: Identity, count: number): boolean =>
        count >= thresholdOf(0) && count >= thresholdOf(new TextEncoder().encode(textOf(keyFrom(name))).length)
      const label = "selection of unknown keys"
      return keysOf(selecting(pipeline, key, { step: "Mechanism.selectKeys", label, cost, noise, isKept, decoys }))
    }
)
