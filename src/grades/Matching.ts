/** Whether keys can match, as far as the compiler can tell. At run time, one that matches none is left out. */

/** Whether some value has both types, as keys compare: members by position or name, and a bigint as a number. */
type Meets<A, B> = unknown extends A | B
  ? true
  : A extends string
    ? B extends string
      ? [A & B] extends [never]
        ? false
        : true
      : false
    : A extends number | bigint
      ? B extends number | bigint
        ? true
        : false
      : A extends object
        ? B extends object
          ? MembersMeet<A, B>
          : false
        : [A & B] extends [never]
          ? false
          : true

type AnyOf<Verdicts> = true extends Verdicts ? true : false

type MembersMeet<A, B> =
  A extends ReadonlyArray<infer First>
    ? B extends ReadonlyArray<infer Second>
      ? number extends A["length"] | B["length"]
        ? Meets<First, Second>
        : FieldsMeet<A, B, keyof (A | B) & `${number}`> & (A["length"] extends B["length"] ? true : false)
      : false
    : B extends ReadonlyArray<unknown>
      ? false
      : A extends Date
        ? B extends Date
          ? true
          : false
        : [keyof A, keyof B] extends [keyof B, keyof A]
          ? FieldsMeet<A, B, keyof A & keyof B>
          : string extends keyof A | keyof B
            ? true
            : false

type FieldsMeet<A, B, Names> = false extends (
  Names extends keyof A & keyof B
    ? AnyOf<Meets<A[Names], B[Names]>>
    : never
)
  ? false
  : true

/**
 * What a list of keys must also be for a callback that gives `Given`: a type that no list has, if the callback can give
 * none of them. The first member settles it for a function that is generic in its keys.
 */
export type Matching<Given, Key> =
  | ReadonlyArray<Given>
  | (true extends Meets<Given, Key> ? unknown : { readonly error: "the callback can give none of these keys" })

/** What the sides of a join must also be: a type that they do not have, if their keys can never be equal. */
export type Joinable<Left, Right> =
  | { readonly right: { readonly key: (value: never) => Left } }
  | (true extends Meets<Left, Right> ? unknown : { readonly error: "the keys of the two sides can never be equal" })
