/** Accountants: upper bounds on the (ε, δ) of a plan that is fixed in advance, far below the sum of its costs. */
import { attackOn, missRate } from "../reports/Attack.ts"
import { leastNoise } from "../maths/Calibration.ts"
import { type Description, eventOf } from "../accounting/Description.ts"
import type { Event } from "../accounting/Event.ts"
import { leastDelta, leastEpsilon, type Method, methods } from "../accounting/Tightest.ts"
import {
  InvalidParameter,
  invalid,
  requireDelta,
  requireNonNegative,
  requireOneOf,
  requirePositive,
  requireProbability
} from "../numeric/InvalidParameter.ts"
import { type Any, isMechanism, planOf, requireBounded } from "./mechanism/Plan.ts"

export type { Described, Description, Sampling } from "../accounting/Description.ts"
export type { Method } from "../accounting/Tightest.ts"

/** A mechanism, its event, or a list of releases given by their noise. */
export type Subject = Any | Event | Description

/** How to account for a plan. */
export interface Options {
  /** The one accountant to ask. By default the answer is the least of all. */
  readonly method?: Method
}

const eventIn = (subject: Subject): Event => {
  if (typeof subject !== "object" || subject === null) {
    throw invalid("subject", "a mechanism, an event or { events }", `of type ${typeof subject}`)
  }
  const event = isMechanism(subject) ? planOf(subject).event : "_tag" in subject ? subject : eventOf(subject)
  requireBounded("an accountant", event)
  return event
}

const methodIn = ({ method }: Options): Method | undefined =>
  method === undefined ? undefined : requireOneOf("method", method, methods)

const requireRate = (parameter: string, rate: number): number => {
  if (typeof rate === "number" && rate >= 0 && rate <= 1) return rate
  throw invalid(parameter, "from 0 to 1", rate)
}

/**
 * An ε that the plan meets at `delta`; Infinity if its steps' own δs leave none.
 *
 * @example
 * ```ts
 * import { Accountant, Mechanism, Query } from "epsilonic"
 *
 * const step = Query.rows<number>().pipe(Query.count(), Mechanism.gaussian({ rho: 0.5 }), Mechanism.sample({ rate: 0.01 }))
 * console.log(Accountant.epsilon(step.pipe(Mechanism.repeat(1000)), { delta: 1e-5 }).toFixed(2)) // => 1.83
 * ```
 */
export const epsilon = (subject: Subject, options: { readonly delta: number } & Options): number =>
  leastEpsilon(eventIn(subject), requireDelta("delta", options?.delta), { method: methodIn(options) }).epsilon

/** A δ that the plan meets at `epsilon`. */
export const delta = (subject: Subject, options: { readonly epsilon: number } & Options): number =>
  leastDelta(eventIn(subject), requireNonNegative("epsilon", options?.epsilon), methodIn(options))

/**
 * The trade-off curve of any attack that guesses whether a person is in the data: from its false-positive rate to a
 * lower bound on its false-negative rate (Dong, Roth and Su, "Gaussian Differential Privacy").
 */
export const tradeOff = (subject: Subject, options: Options = {}): ((falsePositiveRate: number) => number) => {
  const { power } = attackOn(eventIn(subject), { method: methodIn(options) })
  return (falsePositiveRate) => missRate(power(requireRate("falsePositiveRate", falsePositiveRate)))
}

/** A bound on the true-positive rate less the false-positive rate of any attack that guesses whether a person is in the data. */
export const advantage = (subject: Subject, options: Options = {}): number =>
  attackOn(eventIn(subject), { method: methodIn(options) }).advantage

/** What a plan must meet: a guarantee, a bound on an attacker's advantage, or a point of the trade-off curve. */
export type Target =
  | { readonly epsilon: number; readonly delta: number }
  | { readonly advantage: number }
  | { readonly falsePositiveRate: number; readonly falseNegativeRate: number }

/** A figure that falls as the noise grows, the most that it may be, and the target in words. */
interface Goal {
  readonly figureOf: (subject: Subject) => number
  readonly most: number
  readonly words: string
}

const kinds = [["epsilon", "delta"], ["advantage"], ["falsePositiveRate", "falseNegativeRate"]]

const goalOf = (target: Target & Options): Goal => {
  const given = kinds.filter((names) => names.some((name) => name in Object(target)))
  if (given.length !== 1) {
    const choices = kinds.map((names) => `{ ${names.join(", ")} }`).join(" or ")
    throw invalid("target", choices, given.length > 1 ? "several of them" : "none of them")
  }
  if ("advantage" in target) {
    const most = requireProbability("advantage", target.advantage)
    return { figureOf: (subject) => advantage(subject, target), most, words: `an advantage of ${most}` }
  }
  if (!("epsilon" in target)) {
    const alarms = requireProbability("falsePositiveRate", target.falsePositiveRate)
    const misses = requireProbability("falseNegativeRate", target.falseNegativeRate)
    const most = 1 - misses - alarms
    if (!(most > 1e-12)) throw invalid("falseNegativeRate", `below ${1 - alarms}, which a blind guess has`, misses)
    return {
      figureOf: (subject) => 1 - tradeOff(subject, target)(alarms) - alarms + 2 ** -51,
      most,
      words: `a false-negative rate of ${misses} at a false-positive rate of ${alarms}`
    }
  }
  const most = requirePositive("epsilon", target.epsilon)
  return { figureOf: (subject) => epsilon(subject, target), most, words: `ε = ${most} at δ = ${target.delta}` }
}

/**
 * The least `noise` at which the plan that `build` makes of it meets the target. More noise must mean more privacy.
 *
 * @example
 * ```ts
 * import { Accountant, Mechanism, Query } from "epsilonic"
 *
 * const plan = (sigma: number) => Query.rows<number>().pipe(Query.count(), Mechanism.gaussian({ rho: 0.5 / sigma ** 2 }))
 * console.log(Accountant.calibrate({ epsilon: 1, delta: 1e-5 }, plan).toFixed(2)) // => 3.73
 * ```
 */
export const calibrate = (target: Target & Options, build: (noise: number) => Subject): number => {
  const { figureOf, most, words } = goalOf(target)
  const noise = leastNoise((candidate) => figureOf(build(candidate)), most)
  if (noise !== undefined) return noise
  throw new InvalidParameter({
    parameter: "target",
    message: `no amount of noise meets ${words}: either the rest of the plan costs more than that, or its parameter is not a noise level such as σ, which adds privacy as it grows`
  })
}
