/** The type of several mechanisms together. The ledger adds up their events, whatever it says. */
import type { Add, Free, Unknown } from "../../grades/Grade.ts"
import type { IsPattern, OneOf } from "../../grades/Literal.ts"
import type { Arguments, MayHideFields } from "../../grades/Written.ts"
import { type Any, type CostOf, type OutputOf, all as together } from "../../kernel/Mechanism.ts"
import type { Regraded } from "../../kernel/mechanism/Plan.ts"
import type { AccuracyOf } from "../../reports/Accuracy.ts"

type SumOfFields<T, Keys extends keyof T, Total = Free> = [Keys] extends [never]
  ? Total
  : OneOf<Keys> extends infer Key extends keyof T
    ? SumOfFields<T, Exclude<Keys, Key>, Add<Total, CostOf<T[Key]>>>
    : never

type SumOfTuple<T, Total = Free> = T extends readonly []
  ? Total
  : T extends readonly [infer First, ...infer Rest]
    ? SumOfTuple<Rest, Add<Total, CostOf<First>>>
    : Unknown

/** The keys that stand for any number of fields: string, number and templates. */
type OpenKeys<Key> = Key extends PropertyKey ? (IsPattern<Key> extends true ? Key : never) : never

type SumOf<T> =
  T extends ReadonlyArray<unknown>
    ? T extends readonly [infer First, infer Second, ...infer Rest]
      ? SumOfTuple<Rest, Add<CostOf<First>, CostOf<Second>>>
      : SumOfTuple<T>
    : [OpenKeys<keyof T>] extends [never]
      ? SumOfFields<T, keyof T>
      : Unknown

type Members<T> = T extends ReadonlyArray<infer M> ? M : Required<T>[keyof T]

type Collection = ReadonlyArray<Any> | { readonly [key: string | number]: Any }

type Combined<T, C> = Regraded<Members<T>, { -readonly [K in keyof T]: OutputOf<T[K]> }, C> & AccuracyOf<Members<T>>

/**
 * Runs every mechanism of a record or tuple, in one pass over the data. The whole plan is charged first.
 * A record has a known cost only if it is written in the call with no spread: the type of any other may hide fields.
 *
 * @example
 * ```ts
 * import { Mechanism, Query } from "epsilonic"
 *
 * const count = Query.rows<number>().pipe(Query.count(), Mechanism.laplace({ epsilon: 0.1 }))
 * console.log(Mechanism.cost(Mechanism.all({ first: count, second: count }))) // => { _tag: 'Pure', epsilon: 0.2 }
 * ```
 */
export const all = together as <const T extends Collection, Call = unknown>(
  ...args: Arguments<[mechanisms: T], Call>
) => Combined<T, MayHideFields<T, Call> extends true ? Unknown : SumOf<T>>
