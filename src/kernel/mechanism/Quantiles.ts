/**
 * Quantiles by the exponential mechanism over every double within the bounds, so that no grid stands between an answer
 * and the data (Smith, "Privacy-Preserving Statistical Estimation with Optimal Convergence Rates", on a finite set).
 *
 * A candidate's gap is max(below − qn, above − (1 − q)n), where `below` and `above` count the values on either side of
 * it, and it is drawn in proportion to its public weight times exp(−rate × gap). Round numbers weigh more.
 * Proof: a value more moves each of the two terms by q or 1 − q, one way or the other, and a value exchanged by at most
 * 1. Clamping the gap moves it no further. So this is the exponential mechanism, whose loss lies in an interval of
 * length rate × range. Exponents are computed in doubles and drawn from exactly; `margin` and `slack` pay for their error.
 */
import { opaque } from "../../accounting/Event.ts"
import { largestRho } from "../../cost/Conversions.ts"
import { spending } from "../../cost/Spending.ts"
import type { Budget } from "../../grades/Grade.ts"
import * as ExactCost from "../../cost/ExactCost.ts"
import type { Arguments, Spent } from "../../grades/Written.ts"
import type { Steps } from "../../effects/Steps.ts"
import type { Sampler } from "../../noise/Sampler.ts"
import { grown } from "../../numeric/Grown.ts"
import { invalid, requireFinite, requirePositive } from "../../numeric/InvalidParameter.ts"
import { numberFrom } from "../../numeric/NumberFrom.ts"
import { AccuracyId, type Accurate } from "../../reports/Accuracy.ts"
import { sortWhere } from "./PartialSort.ts"
import * as Rational from "../../numeric/Rational.ts"
import { dual } from "../../effects/Dual.ts"
import type { Neighbours } from "../Neighbours.ts"
import { guarded, type Numeric } from "../query/Callback.ts"
import { connect, stabilityOf, theOneGroup } from "../query/Pipeline.ts"
import { PipelineId, type Rows } from "../query/Rows.ts"
import { beside, type Candidates, grid, isResolved, ladder } from "./Candidates.ts"
import type { Mechanism } from "./Plan.ts"
import { singleRelease } from "./Primitive.ts"

/** Each exponent is below 300 in size and is off by less than 1e-12, which widens the loss's interval by 12 times that. */
const margin = 1e-10
/** On up to 2^32 values, a gap is off by less than this many. */
const slack = 2 ** -18
const scoresPerUnit = 2 ** 42
/** Gaps are clamped at this exponent, so only the values near a quantile are looked at. All others weigh under e^−50. */
const farthest = 100

/** The first position, from `low` on, whose value is above this one. */
const after = (sorted: Float64Array, value: number, low: number): number => {
  for (let high = sorted.length; low < high; ) {
    const middle = Math.floor((low + high) / 2)
    if (sorted[middle] <= value) low = middle + 1
    else high = middle
  }
  return low
}

/** The numbers from `low` to `high`, none of which has a gap below `gap`. */
interface Stretch {
  readonly low: number
  readonly high: number
  readonly gap: number
}

/** The rank that is aimed at, and the size at which gaps are clamped. */
interface Aim {
  readonly target: number
  readonly reach: number
}

const gapOf = ({ target, reach }: Aim, below: number, upTo: number): number =>
  Math.min(reach, Math.max(-reach, below - target, target - upTo))

/** Cuts at about a hundred values near the target. Within a stretch, the gap then varies by at most a fiftieth of `reach`. */
const stretchesOf = (sorted: Float64Array, aim: Aim, min: number, max: number): Array<Stretch> => {
  const stretches: Array<Stretch> = []
  const add = (low: number, high: number, below: number, upTo: number): void => {
    if (low <= high) stretches.push({ low, high, gap: gapOf(aim, below, upTo) })
  }
  // Outside these positions every gap is clamped.
  const first = Math.max(0, Math.floor(aim.target - aim.reach) - 1)
  const last = Math.min(sorted.length - 1, Math.floor(aim.target + aim.reach))
  const stride = Math.max(1, Math.floor((last - first) / 100))
  let low = min
  let passed = 0
  for (let position = first; passed <= last; position = Math.min(last, passed + stride - 1)) {
    const value = sorted[position]
    const before = beside(value, -1)
    const below = after(sorted, before, passed)
    add(low, before, passed, below)
    passed = after(sorted, value, position)
    add(value, value, below, passed)
    low = beside(value, 1)
  }
  add(low, max, passed, passed)
  return stretches
}

/** An index, in proportion to exp(exponent). One of −Infinity is never drawn. */
const byExponent = (exponents: ReadonlyArray<number>, sampler: Sampler): number => {
  const possible = [...exponents.keys()].filter((index) => exponents[index] > -Infinity)
  const scores = Float64Array.from(possible, (index) => Math.round(exponents[index] * scoresPerUnit))
  return possible[sampler.softmax(scores, Rational.make(1n, BigInt(scoresPerUnit)), 1)[0]]
}

/** The ε of each of some selections that together cost `cost`. In ρ, each costs ε²/8. */
const epsilonOfEach = (cost: ExactCost.ExactCost, count: number): number => {
  const [amount, delta] = [cost.amount, cost.delta].map((part) => Rational.toDouble(part, "down"))
  const inRho = (rho: number): number => Math.sqrt((8 * rho) / count)
  const best =
    cost.currency === "rho"
      ? inRho(amount)
      : cost.currency === "mu"
        ? ExactCost.largestEpsilon(ExactCost.share(cost, 1, count))
        : Math.max(amount / count, delta > 0 ? inRho(largestRho({ epsilon: amount, delta })) : 0)
  if (best < 100 * margin) throw invalid("the ε of each quantile", `${100 * margin} or more`, best)
  return best * (1 - 2 ** -48) - margin
}

/** What `quantiles` looks for, and where. Values beyond the bounds count as the nearer one. */
export interface QuantileOptions {
  readonly fractions: ReadonlyArray<number>
  readonly min: number
  readonly max: number
  /** If given, values are rounded to `min` plus multiples of this, and so are the answers. */
  readonly step?: number | undefined
}

/**
 * For each fraction, a number with that fraction of the values below it, all from one pass. The stated
 * accuracy is in ranks, for all at once. A larger fraction never gets a smaller number.
 */
export const quantiles = dual<
  <Row, N extends Neighbours, A, const B extends Budget, Call = unknown>(
    self: Rows<Row, A, N>,
    amount: (value: A) => Numeric,
    options: QuantileOptions,
    ...args: Arguments<[budget: B], Call>
  ) => Mechanism<Row, ReadonlyArray<number>, Spent<B, Call>, N> & Accurate
>()(
  <A, const B extends Budget, Call = unknown>(
    amount: (value: A) => Numeric,
    options: QuantileOptions,
    ...[budget]: Arguments<[budget: B], Call>
  ) =>
    <Row, N extends Neighbours>(
      self: Rows<Row, A, N>
    ): Mechanism<Row, ReadonlyArray<number>, Spent<B, Call>, N> & Accurate => {
      const pipeline = self[PipelineId]
      const fractions = [...options.fractions]
      if (fractions.length === 0) throw invalid("fractions", "a list with something in it", "empty")
      for (const fraction of fractions)
        if (!(fraction >= 0 && fraction <= 1)) throw invalid("quantile", "from 0 to 1", fraction)
      const min = requireFinite("min", options.min) + 0
      const max = requireFinite("max", options.max) + 0
      if (!(max > min && max - min < 1e150)) throw invalid("max", `above min (${min}), by less than 1e150`, max)
      const step = options.step === undefined ? undefined : requirePositive("step", options.step)
      if (step && !isResolved(step, Math.max(-min, max)))
        throw invalid("step", "at least 2^-48 of the larger bound", step)
      const rounding = step === undefined ? undefined : grid(Rational.fromDecimal(min), step, max)
      const sets: ReadonlyArray<Candidates> = rounding ? [rounding] : ladder(min, max)
      const sizes = sets.map(({ count }) => count(min, max))
      const weightsIn = ({ low, high }: Stretch): ReadonlyArray<number> =>
        sets.map(({ count }, set) => count(low, high) / sizes[set])

      const cost = spending(budget)
      const epsilon = epsilonOfEach(cost, fractions.length)
      const rates = fractions.map((fraction) => {
        const share = pipeline.exchanges ? 1 : Math.max(fraction, 1 - fraction)
        return epsilon / (2 * (stabilityOf(pipeline) * share + slack))
      })
      const select = (sorted: Float64Array, at: number, sampler: Sampler): number => {
        const aim = { target: fractions[at] * sorted.length, reach: farthest / rates[at] }
        const stretches = stretchesOf(sorted, aim, min, max)
        const exponents = stretches.map(
          (stretch) => Math.log(weightsIn(stretch).reduce((a, b) => a + b)) - rates[at] * stretch.gap
        )
        // A candidate is proposed as if it had its stretch's least gap, and kept so as to make up the difference.
        for (;;) {
          const chosen = stretches[byExponent(exponents, sampler)]
          const value = sets[byExponent(weightsIn(chosen).map(Math.log), sampler)].draw(
            chosen.low,
            chosen.high,
            sampler
          )
          if (chosen.gap === aim.reach) return value
          const excess = gapOf(aim, after(sorted, beside(value, -1), 0), after(sorted, value, 0)) - chosen.gap
          if (excess === 0 || sampler.bernoulliExp(Rational.fromDouble(rates[at] * excess))) return value
        }
      }
      const order = [...fractions.keys()].sort((a, b) => fractions[a] - fractions[b])
      const places = new Map(order.map((at, place) => [fractions[at], place]))

      const label = `${fractions.length === 1 ? `quantile ${fractions[0]}` : `${fractions.length} quantiles`} in [${min}, ${max}]`
      const mechanism = singleRelease<Row, ReadonlyArray<number>>(opaque(label, cost), pipeline.neighbours, () => {
        const amountOf = guarded("Mechanism.quantiles", amount)
        let values = new Float64Array(64)
        let length = 0
        let isSorted = false
        const sink = connect(pipeline, theOneGroup, (value, copies) => {
          const number = numberFrom(amountOf(value))
          if (!Number.isFinite(number)) return false
          const clamped = Math.min(max, Math.max(min, number)) + 0
          if (length + copies > values.length) values = grown(values, 2 * (length + copies))
          for (let copy = 0; copy < copies; copy++) values[length++] = rounding ? rounding.nearest(clamped) : clamped
          return true
        })
        // The margin covers the positions that `stretchesOf` reads just past its reach.
        const isNear = (low: number, high: number): boolean =>
          fractions.some((fraction, at) => {
            const reach = farthest / rates[at] + 3
            return low <= fraction * length + reach && high >= fraction * length - reach
          })
        function* steps(sampler: Sampler): Steps<ReadonlyArray<number>> {
          const all = values.subarray(0, length)
          if (!isSorted) yield* sortWhere(all, isNear)
          isSorted = true
          const answers: Array<number> = []
          for (const at of fractions.keys()) yield void answers.push(select(all, at, sampler))
          answers.sort((a, b) => a - b)
          return fractions.map((fraction) => answers[places.get(fraction) ?? 0])
        }
        return { sink, steps }
      })
      // Some value of the data has a gap of 0 or less, and it weighs at least one member of the largest set.
      const odds = Math.log(sets.length * Math.max(...sizes) * fractions.length) + margin
      const slowest = rates.reduce((a, b) => Math.min(a, b))
      return { ...mechanism, [AccuracyId]: (failure) => (odds - Math.log(failure)) / slowest + slack }
    }
)
