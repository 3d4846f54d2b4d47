/**
 * Noise of a user's own. Only its guarantee is assumed: the draw is given no data, the sensitivity is derived, and the
 * sum with the totals is exact, so the output is post-processing of the shifted noise that the guarantee is about.
 */
import type { Noise } from "../../accounting/Event.ts"
import { tableOf } from "../../accounting/loss/Stated.ts"
import type { Budget } from "../../grades/Grade.ts"
import * as ExactCost from "../../cost/ExactCost.ts"
import type { Arguments, Spent } from "../../grades/Written.ts"
import { add, type Integers, onGrid } from "../../noise/Integers.ts"
import * as Sampler from "../../noise/Sampler.ts"
import { seededFill } from "../../noise/Words.ts"
import { InvalidParameter, invalid, requireOneOf, requireReason } from "../../numeric/InvalidParameter.ts"
import * as Rational from "../../numeric/Rational.ts"
import { dual } from "../../effects/Dual.ts"
import { ReleaseRefused } from "../Errors.ts"
import type { Neighbours } from "../Neighbours.ts"
import { type Aggregate, type AnyStatistic, type Metric, shownOf } from "../query/Aggregate.ts"
import { type Mechanism, make, PlanId } from "./Plan.ts"
import { primitive } from "./Primitive.ts"

/** The shifts that noise hides: of one entry, or of the whole vector within a norm. */
export type Shift = "entry" | Metric

/** What noise is told of a query. It is all public. */
export interface Scale {
  /** How far a neighbour can move the totals, in whole steps of the grid. Only in L2 may it have a fraction. */
  readonly sensitivity: number
  /** The number of entries. */
  readonly size: number
}

/** Noise on the whole numbers, and the guarantee that you state for it. `Suites.noise` tests the statement. */
export interface OwnNoise<B extends Budget = Budget, S extends Shift = Shift> {
  /** Why the guarantee holds. It shows in `explain` and on every receipt. */
  readonly reason: string
  /** What the noise costs against every shift up to the sensitivity. */
  readonly cost: B
  /** "entry" if the guarantee is for a shift of one entry alone; otherwise the norm in which shifts are bounded. */
  readonly shift: S
  /**
   * `size` whole numbers, in steps of the query's grid. All randomness must come from `sampler`, whose exact
   * probabilities are made with `Rational`.
   */
  readonly draw: (sampler: Sampler.Sampler, scale: Scale) => ArrayLike<number | bigint>
  /** The δ at each ε ≥ 0, for the accountants. Without it they know only `cost`. */
  readonly curve?: (epsilon: number, scale: Scale) => number
}

/** The queries that are bounded as the noise needs. */
type BoundedFor<S> = [S] extends ["LInf" | "entry"] ? Metric : [S] extends ["L2"] ? "L1" | "L2" : "L1"

const scaleOf = ({ sensitivity, size, label }: AnyStatistic<never>, shift: Shift): Scale => {
  if (shift === "entry" && size > 1 && sensitivity.coordinates > 1) {
    const message = `this noise hides a shift of one entry, but a neighbour can move several of the ${label}`
    throw new InvalidParameter({ parameter: "query", message })
  }
  const bound = shift === "L2" ? sensitivity.l2 : Math.ceil(shift === "L1" ? sensitivity.l1 : sensitivity.lInf)
  if (!Number.isFinite(bound)) throw invalid("query", `bounded in ${shift}`)
  return Object.freeze({ sensitivity: bound, size })
}

/** One draw, which is checked to be whole numbers. */
export const drawOf = ({ draw }: OwnNoise, sampler: Sampler.Sampler, scale: Scale): Integers => {
  const drawn = draw(sampler, scale)
  if (drawn?.length !== scale.size)
    throw invalid("a draw", `a list of length ${scale.size}`, `of length ${drawn?.length}`)
  const values = Array.from(drawn)
  if (values.every(Number.isSafeInteger)) return Float64Array.from(values, Number)
  if (values.every((value) => typeof value === "bigint" || Number.isSafeInteger(value))) return values.map(BigInt)
  throw invalid("a draw", "whole numbers, and bigints from 2^53 on")
}

/** Draws twice on the same seed, so that a faulty draw is refused before anything is charged. */
const rehearse = (noise: OwnNoise, scale: Scale): void => {
  const [first, second] = [0, 0].map((seed) => drawOf(noise, Sampler.make(seededFill(seed)), scale))
  if (Array.from<number | bigint>(first).every((value, at) => value === second[at])) return
  const message = "a draw must take all its randomness from the sampler, and keep no state"
  throw new InvalidParameter({ parameter: "draw", message })
}

const lawOf = ({ curve }: OwnNoise, cost: ExactCost.ExactCost, scale: Scale): Noise => {
  if (curve === undefined) return { _tag: "Opaque" }
  const deltaAt = (epsilon: number): number => curve(epsilon, scale)
  if (cost.currency !== "epsilon") return { _tag: "Stated", ...tableOf(deltaAt, undefined) }
  const [epsilon, delta] = [Rational.toDecimal(cost.amount, "up"), Rational.toDecimal(cost.delta, "up")]
  const own = deltaAt(epsilon)
  if (!(own <= delta * (1 + 1e-9)))
    throw invalid(`the curve at ε = ${epsilon}`, `at most the cost's δ of ${delta}`, own)
  return { _tag: "Stated", ...tableOf(deltaAt, delta === 0 ? epsilon : undefined) }
}

/**
 * An escape hatch: adds your own noise to a query, at the cost that you state for it. The noise never sees the data, and
 * the sensitivity is still derived. Accountants compose its `curve`, and its `reason` shows on every receipt.
 */
export const additiveUnsafe = dual<
  <Row, Out, N extends Neighbours, const B extends Budget, const S extends Shift, Call = unknown>(
    self: Aggregate<Row, Out, BoundedFor<S>, N>,
    ...args: Arguments<[noise: OwnNoise<B, S>], Call>
  ) => Mechanism<Row, Out, Spent<B, Call>, N>
>()(
  <const B extends Budget, const S extends Shift, Call = unknown>(
    ...[given]: Arguments<[noise: OwnNoise<B, S>], Call>
  ): (<Row, Out, N extends Neighbours>(
    query: Aggregate<Row, Out, BoundedFor<S>, N>
  ) => Mechanism<Row, Out, Spent<B, Call>, N>) => {
    const noise = { ...given }
    const reason = requireReason(noise.reason)
    const shift = requireOneOf("shift", noise.shift, ["entry", "L1", "L2", "LInf"])
    const cost = ExactCost.ofCost(noise.cost)
    if (typeof noise.draw !== "function") throw invalid("draw", "a function", noise.draw)
    if (!["function", "undefined"].includes(typeof noise.curve)) throw invalid("curve", "a function", noise.curve)
    return (query) => {
      const statistic = shownOf(query)
      const scale = scaleOf(statistic, shift)
      rehearse(noise, scale)
      const perturb = (totals: Integers, sampler: Sampler.Sampler): Float64Array => {
        try {
          return onGrid(add(totals, drawOf(noise, sampler, scale)), statistic.grid)
        } catch (cause) {
          // The draw saw no data, so what it threw may be shown.
          throw new ReleaseRefused({ reason: "threw", message: `the noise "${reason}" failed: ${String(cause)}` })
        }
      }
      const release = { label: "assumed noise release", noise: lawOf(noise, cost, scale), cost, assumptions: [reason] }
      const shaped = primitive(
        statistic,
        release,
        (totals, sampler) => statistic.shape(perturb(totals, sampler)),
        () => Infinity
      )
      // It states no accuracy.
      return make(shaped[PlanId])
    }
  }
)
