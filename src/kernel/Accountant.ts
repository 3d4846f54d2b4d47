/** The accountants' bounds on ε and δ, for mechanisms and for plans that are only described. */
import { leastNoise } from "../maths/Calibration.ts"
import { type Description, eventOf } from "../accounting/Description.ts"
import { type Event, frozen } from "../accounting/Event.ts"
import { leastDelta, leastEpsilon, type Method, methods } from "../accounting/Tightest.ts"
import { invalid, requireDelta, requireNonNegative, requireOneOf } from "../numeric/InvalidParameter.ts"
import { type Any, isMechanism, planOf, requireBounded } from "./mechanism/Plan.ts"

/** A mechanism, its event, or a list of releases given by their noise. */
export type Subject = Any | Event | Description

/** How to account for a plan. */
export interface Options {
  /** The one accountant to ask. By default the answer is the least of all. */
  readonly method?: Method
}

export const eventIn = (subject: Subject): Event => {
  if (typeof subject !== "object" || subject === null) {
    throw invalid("subject", "a mechanism, an event or { events }", `of type ${typeof subject}`)
  }
  const event = isMechanism(subject) ? frozen(planOf(subject).event) : "_tag" in subject ? subject : eventOf(subject)
  requireBounded("an accountant", event)
  return event
}

export const methodIn = ({ method }: Options): Method | undefined =>
  method === undefined ? undefined : requireOneOf("method", method, methods)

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

/** The noise that the search ends on, if it was itself seen to keep `figureAt` within `most`. */
export const verifiedNoise = (figureAt: (noise: number) => number, most: number): number | undefined => {
  const enough = new Set<number | undefined>()
  const noise = leastNoise((candidate) => {
    const figure = figureAt(candidate)
    if (figure <= most) enough.add(candidate)
    return figure
  }, most)
  return enough.has(noise) ? noise : undefined
}
