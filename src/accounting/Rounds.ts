/**
 * The rounds of a loop may differ in all that does not affect privacy, such as a clipping bound. Accountants read the
 * envelope of the first round, and a later one runs only if that covers it. Proof: a round whose parts can be matched
 * one to one with parts that dominate them is dominated by their product, in whatever order it runs them.
 */
import * as ExactCost from "../cost/ExactCost.ts"
import * as Rational from "../numeric/Rational.ts"
import { type Event, isBounded, opaque, type Release, signatureOf } from "./Event.ts"

const atCost = (cost: ExactCost.ExactCost): Release => opaque("", cost)

/** Gaussian noise is calibrated to its cost, so σ over the sensitivity differs between rounds by less than this factor. */
const rounding = 1 - 2 ** -47

/**
 * An event that dominates every round with the same costs and kinds of noise. Laplace noise counts as its ε alone:
 * its curve depends on the steps of the grid in one sensitivity, and for a count it is the worst that ε allows.
 */
export const envelopeOf = (event: Event): Event => {
  switch (event._tag) {
    case "Release": {
      const { noise, cost } = event
      if (noise._tag === "DiscreteLaplace" || ("sensitivity" in noise && noise.sensitivity === 0)) return atCost(cost)
      return { ...atCost(cost), noise: noise._tag === "Gaussian" ? { ...noise, sigma: noise.sigma * rounding } : noise }
    }
    case "Sequence":
      return { ...event, steps: event.steps.map(envelopeOf) }
    case "Parallel":
      return { ...event, cells: event.cells.map(envelopeOf) }
    default:
      if (event._tag === "Cap" && !isBounded(event.event)) return atCost(event.cost)
      return "event" in event ? { ...event, event: envelopeOf(event.event) } : event
  }
}

/** The steps of an envelope in no order, with those of equal privacy counted together. */
interface Parts {
  readonly counted: Map<string, { readonly event: Event; count: number }>
  /** Gaussian releases that are priced in ρ or μ make up one Gaussian. */
  gaussian: ExactCost.ExactCost
}

const isGaussian = (event: Event): event is Release => event._tag === "Release" && event.noise._tag === "Gaussian"

const partsOf = (
  event: Event,
  count = 1,
  parts: Parts = { counted: new Map(), gaussian: ExactCost.zero("rho") }
): Parts => {
  const rho = isGaussian(event) && event.cost.currency !== "epsilon" && ExactCost.convert(event.cost, "rho")
  if (event._tag === "Sequence") for (const step of event.steps) partsOf(step, count, parts)
  else if (event._tag === "Repeat") partsOf(event.event, count * event.count, parts)
  else if (rho) parts.gaussian = ExactCost.add(parts.gaussian, ExactCost.times(rho, count))
  else if (count > 0) {
    const key = keyOfPart(event)
    parts.counted.set(key, { event, count: count + (parts.counted.get(key)?.count ?? 0) })
  }
  return parts
}

const keyOf = (event: Event): string => {
  const { counted, gaussian } = partsOf(event)
  const keys = Array.from(counted, ([key, { count }]) => `${count}×${key}`)
  return `(${Rational.toString(gaussian.amount)} ${keys.sort().join()})`
}

const keyOfPart = (event: Event): string => {
  if (isGaussian(event)) return `Gaussian${signatureOf(atCost(event.cost))}`
  if (event._tag === "Parallel") {
    // Equal cells past the number that one person can join make no difference.
    const cells = event.cells.map(keyOf).sort()
    return `${event.maxCells} of(${cells.filter((cell, at) => cell !== cells[at - event.maxCells]).join()})`
  }
  return "event" in event
    ? signatureOf({ ...event, event: { _tag: "Deferred" } }) + keyOf(event.event)
    : signatureOf(event)
}

/** Whether a part of which only the cost is known covers another. */
const paysFor = (slot: Event, part: Event): boolean =>
  slot._tag === "Release" && slot.noise._tag === "Opaque" && "cost" in part && ExactCost.fits(part.cost, slot.cost)

/** A test of whether a round is at least as private as `first`, by every accountant and in every currency. */
export const coveredBy = (first: Event): ((round: Event) => boolean) => {
  const allowed = partsOf(envelopeOf(first))
  return (round) => {
    const { counted, gaussian } = partsOf(envelopeOf(round))
    const slots = new Map(Array.from(allowed.counted, ([key, slot]) => [key, { ...slot }]))
    const fill = (slot: { count: number } | undefined, part: { count: number }): void => {
      const matched = Math.min(slot?.count ?? 0, part.count)
      if (slot) slot.count -= matched
      part.count -= matched
    }
    for (const [key, part] of counted) fill(slots.get(key), part)
    for (const part of counted.values()) {
      if (part.count > 0) for (const slot of slots.values()) if (paysFor(slot.event, part.event)) fill(slot, part)
      if (part.count > 0) return false
    }
    return ExactCost.fits(gaussian, allowed.gaussian)
  }
}
