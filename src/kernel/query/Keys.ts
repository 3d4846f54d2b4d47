/** Keys match by value: tuples and records by their members, dates by their time, 40n as 40, and undefined as null. */
import { sortedPositions } from "../../numeric/Sort.ts"
import { atOnce, type Steps } from "../../effects/Steps.ts"
import { byKey } from "./ByKey.ts"
import { invalid } from "../../numeric/InvalidParameter.ts"
import { isComposite, textOf } from "../../numeric/KeyText.ts"
import type { LargeMap } from "../../numeric/LargeMap.ts"

const plain = (key: unknown): unknown =>
  typeof key === "bigint" && Number.isSafeInteger(Number(key)) ? Number(key) : key

/** A key that can be rebuilt from its value alone: a text, a number, a boolean, or a tuple or record of these. */
export type JsonKey =
  string | number | boolean | ReadonlyArray<JsonKey | null> | { readonly [field: string]: JsonKey | null }

/** What a `Map` can tell keys apart by. Most texts and numbers are their own. */
export type Identity = string | number

const encoded = "\0"

/** Undefined for null, undefined, NaN and what is not plain data. */
export const identityOf = (given: unknown): Identity | undefined => {
  const key = plain(given)
  if (typeof key === "number") return Number.isNaN(key) ? undefined : key + 0
  if (typeof key === "string" && !key.startsWith(encoded)) return key
  const text = key === null || key === undefined ? undefined : textOf(key)
  return text && encoded + text
}

/** The key with an identity, if it is a `JsonKey`. */
export const keyFrom = (identity: Identity): JsonKey | undefined => {
  if (typeof identity === "number" || !identity.startsWith(encoded)) return identity
  try {
    const key: JsonKey = JSON.parse(identity.slice(1))
    return identityOf(key) === identity ? key : undefined
  } catch {
    return undefined
  }
}

/** A list of public keys, none of which repeats. */
export interface Keys<out Key> {
  readonly listed: ReadonlyArray<Key>
  /** The position of a key in the list, or undefined. It never throws. */
  readonly positionOf: (key: unknown) => number | undefined
  /** A map with a value for each key, whose `get` matches by value too. */
  readonly toMap: <Value>(valueAt: (position: number) => Value) => ReadonlyMap<Key, Value>
}

/** Indexes public keys by value, for a query that takes positions. Throws `InvalidParameter` if one repeats. */
export const keys = <const Key>(given: ReadonlyArray<Key>, parameter = "keys"): Keys<Key> => {
  if (!Array.isArray(given)) throw invalid(parameter, "a list", given)
  const listed: ReadonlyArray<Key> = [...given]
  const simple = new Map<unknown, number>()
  const composite = new Map<string | undefined, number>()
  const positionOf = (key: unknown): number | undefined =>
    isComposite(key)
      ? ((composite.size > 0 ? composite.get(textOf(key)) : undefined) ?? simple.get(key))
      : simple.get(plain(key))
  listed.forEach((key, position) => {
    if (positionOf(key) !== undefined)
      throw invalid(parameter, "free of repeats", `${isComposite(key) ? textOf(key) : String(key)}, twice`)
    const text = isComposite(key) ? textOf(key) : undefined
    if (text === undefined) simple.set(plain(key), position)
    else composite.set(text, position)
  })
  return { listed, positionOf, toMap: (valueAt) => atOnce(byKey(listed, valueAt)) }
}

/** The entries in the order of their keys: numbers first, and then texts. */
export function* inKeyOrder<A extends NonNullable<unknown>>(
  map: LargeMap<Identity, A>
): Steps<ReadonlyArray<readonly [Identity, A]>> {
  const entries: Array<readonly [Identity, A]> = []
  for (const entry of map) if (entries.push(entry) % 4096 === 0) yield
  const names = entries.map(([name]) => name)
  const isAfter = (a: Identity, b: Identity): boolean => (typeof a === typeof b ? a > b : typeof b === "number")
  const order = yield* sortedPositions(names.length, (a, b) => isAfter(names[a], names[b]))
  return entries.map((_, rank) => entries[order[rank]])
}
