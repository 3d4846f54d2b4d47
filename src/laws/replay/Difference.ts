/** Where two plans, or two outputs, differ. */
import { isDeepStrictEqual } from "node:util"
import { childrenOf, type Event } from "../../accounting/Event.ts"
import { explain } from "../../reports/Explain.ts"
import { show } from "../Show.ts"
import { inWords, Thrown } from "../Trial.ts"

/** A part that is one thing on the first input and another on the second, in words. */
export interface Difference<Place> {
  readonly place: Place
  readonly sides: readonly [string, string]
  /** For numbers, texts and lengths, the sign of the step from the first to the second. */
  readonly trend?: number
}

const releasesIn = (event: Event): number =>
  event._tag === "Release" ? 1 : childrenOf(event).reduce((sum, child) => sum + releasesIn(child), 0)

const titleOf = (event: Event): string =>
  explain(event).split("\n", 1)[0] + ("names" in event ? `, named ${show(event.names)}` : "")

/** The place is the number of releases that come before the difference. */
export const planDifference = (first: Event, second: Event, place = 0): Difference<number> | undefined => {
  if (isDeepStrictEqual(first, second)) return undefined
  const [own, others] = [childrenOf(first), childrenOf(second)]
  const at =
    own.length === others.length ? own.findIndex((child, index) => !isDeepStrictEqual(child, others[index])) : -1
  if (at < 0) return { place, sides: [titleOf(first), titleOf(second)] }
  return planDifference(
    own[at],
    others[at],
    own.slice(0, at).reduce((sum, child) => sum + releasesIn(child), place)
  )
}

/** All that a reader can see of an object, in order. */
const partsOf = (value: object): ReadonlyArray<readonly [unknown, unknown]> => {
  if (value instanceof Map) return [...value]
  if (value instanceof Set) return [...value].map((member, index) => [index, member])
  return value instanceof Date ? [["time", value.getTime()]] : Object.entries(value)
}

const isComposite = (value: unknown): value is object =>
  typeof value === "object" && value !== null && !(value instanceof Error) && !(value instanceof Thrown)

const isOrdered = (value: unknown): value is number | bigint | string =>
  typeof value === "number" || typeof value === "bigint" || typeof value === "string"

type OutputDifference = Difference<ReadonlyArray<string>>

/** Enough that a few parts with coins of their own cannot hide one that leaks. */
const maxDifferences = 1024

/** Each place is a path of keys. Functions are not looked into, and the order of keys counts. */
export const outputDifferences = (firstOutput: unknown, secondOutput: unknown): ReadonlyArray<OutputDifference> => {
  const found: Array<OutputDifference> = []
  const seen = new Map<object, object>()
  const visit = (first: unknown, second: unknown, place: ReadonlyArray<string>): void => {
    if (Object.is(first, second) || (typeof first === "function" && typeof second === "function")) return
    if (!isComposite(first) || !isComposite(second)) {
      const sides = [inWords(first), inWords(second)] as const
      if (isOrdered(first) && isOrdered(second)) found.push({ place, sides, trend: first < second ? 1 : -1 })
      else if (sides[0] !== sides[1]) found.push({ place, sides })
      return
    }
    if (seen.get(first) === second) return
    seen.set(first, second)
    const [own, others] = [partsOf(first), partsOf(second)]
    const [keys, otherKeys] = [own, others].map((parts) => parts.map(([key]) => key))
    if (!isDeepStrictEqual(keys, otherKeys)) {
      const sides = [`keyed by ${show(keys)}`, `keyed by ${show(otherKeys)}`] as const
      found.push({ place, sides, trend: Math.sign(others.length - own.length) })
      return
    }
    for (let index = 0; index < own.length && found.length < maxDifferences; index++)
      visit(own[index][1], others[index][1], [...place, String(own[index][0])])
  }
  visit(firstOutput, secondOutput, [])
  return found
}

/** As in `output.mean`. */
export const nameOfPlace = ({ place }: OutputDifference): string => ["output", ...place].join(".")
