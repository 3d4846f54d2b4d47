/** Costs as types. `budgets/Cost.ts` holds the run-time twin of each operator. */
import type * as Amount from "./Amount.ts"
import type { IsKnown, IsNothing, Operator, Simplest } from "./Generic.ts"
import type * as Literal from "./Literal.ts"

/** ε-differential privacy. */
export interface Pure<out Epsilon = number> {
  readonly _tag: "Pure"
  readonly epsilon: Epsilon
}

/** (ε, δ)-differential privacy. */
export interface Approx<out Epsilon = number, out Delta = number> {
  readonly _tag: "Approx"
  readonly epsilon: Epsilon
  readonly delta: Delta
}

/** ρ-zero-concentrated differential privacy. A ρ budget pays for a pure cost at ρ = ε²/2, and for μ at ρ = μ²/2. */
export interface Zcdp<out Rho = number> {
  readonly _tag: "Zcdp"
  readonly rho: Rho
}

/**
 * μ-Gaussian differential privacy: neighbours are as hard to tell apart as two unit normals that lie μ apart.
 *
 * It adds up in squares, so two releases at μ = 0.5 cost `Gdp<Root<0.5>>`, which is √0.5. A μ budget pays for a pure
 * cost at μ² = 1.5708 ε², and cannot pay for ρ.
 */
export interface Gdp<out Mu = number> {
  readonly _tag: "Gdp"
  readonly mu: Mu
}

/**
 * A cost that the compiler cannot work out. It absorbs every cost that it meets.
 *
 * A `number`, a branded number, `any`, a negative literal and `all` over an array are unknown. A union of literals is
 * not: as a cost it counts as its maximum, and as a budget as its minimum.
 *
 * The type of a named object can hide a field: `flag ? { epsilon, delta } : { epsilon }` may have the type of its
 * second branch. So a named budget of ε alone is unknown where a δ is allowed, unless it is a `Cost.pure`. Three cases
 * are taken at their word, though a δ in them is still charged when they run: constant options of a statistic that hold
 * the bounds together with ε, the `budget` of a learner's recipe, and the budget that is given to your own generic
 * function, unless you type its parameters with `Cost.Arguments` and its cost with `Cost.Spent`.
 */
export interface Unknown {
  readonly _tag: "Unknown"
}

/** A privacy cost, in any currency. */
export type Cost = Pure | Approx | Zcdp | Gdp

/** What may be spent: `{ epsilon }`, `{ epsilon, delta }`, `{ rho }` or `{ mu }`. Every cost is also a budget. */
export type Budget<N = number> =
  | { readonly epsilon: N; readonly delta?: N; readonly rho?: never; readonly mu?: never }
  | { readonly rho: N; readonly epsilon?: never; readonly delta?: never; readonly mu?: never }
  | { readonly mu: N; readonly epsilon?: never; readonly delta?: never; readonly rho?: never }

/** The cost of a mechanism that reads no row. */
export type Free = Pure<0>

export type MakePure<E> = number extends E ? Unknown : Pure<E>
export type MakeApprox<E, D> = number extends E | D ? Unknown : Approx<E, D>
export type MakeZcdp<R> = number extends R ? Unknown : Zcdp<R>
/** From μ². */
export type MakeGdp<S> = number extends S ? Unknown : Gdp<Amount.RootOf<S, S>>

export type EpsilonOf<C> = C extends { readonly epsilon: infer E } ? Literal.Valid<E> : never
export type DeltaOf<C> = C extends { readonly delta: infer D } ? Literal.Valid<D> : 0

/** These two follow `convert` in `ExactCost.ts`, which has the arguments. */
export type RhoOf<C> = C extends { readonly rho: infer R }
  ? Literal.Valid<R>
  : C extends Pure<infer E>
    ? Literal.ScaledSquare<Literal.Greatest<E>, 0.5>
    : Literal.Multiply<Literal.Greatest<MuSquaredOf<C>>, 0.5>

export type MuSquaredOf<C> =
  C extends Gdp<infer M>
    ? Amount.SquareOf<C, M>
    : C extends Pure<infer E>
      ? Literal.ScaledSquare<Literal.Greatest<E>, 1.5708>
      : number

type TagOf<C> =
  Literal.IsAny<C> extends true
    ? "Unknown"
    : [C] extends [never]
      ? "Unknown"
      : C extends { readonly _tag: infer Tag extends Cost["_tag"] }
        ? Tag
        : "Unknown"

/** The dearest member of a union of costs, with single literals in it, or `Unknown`. */
export type Join<C> =
  "Unknown" extends TagOf<C>
    ? Unknown
    : "Zcdp" extends TagOf<C>
      ? MakeZcdp<Literal.Greatest<RhoOf<C>>>
      : "Gdp" extends TagOf<C>
        ? MakeGdp<Literal.Greatest<MuSquaredOf<C>>>
        : "Approx" extends TagOf<C>
          ? MakeApprox<Literal.Greatest<EpsilonOf<C>>, Literal.Greatest<DeltaOf<C>>>
          : MakePure<Literal.Greatest<EpsilonOf<C>>>

/** The dearer of two costs. Adding nothing rounds it to 15 digits, as every operator does. */
export type Max<A, B> = Add<Join<A> | Join<B>, Free>

// A cost with a generic amount is taken apart and put together without a test on that amount, which would have to wait.

/** The one tag of all the members of `C`. */
export type KindOf<C> = [TagOf<C>] extends [Literal.OneOf<TagOf<C>>] ? TagOf<C> : "Unknown"

/** The amount that adds up: ε, ρ or μ². */
export type AmountIn<C> = C extends { readonly mu: infer M } ? Amount.SquareOf<C, M> : FieldIn<C>
export type DeltaIn<C> = C extends { readonly delta: infer D } ? D : 0

type FieldIn<C> = C extends { readonly epsilon: infer E }
  ? E
  : C extends { readonly rho: infer R }
    ? R
    : C extends { readonly mu: infer M }
      ? M
      : number

/** Whether no amount of a cost or a budget is generic. */
export type IsLiteral<C> = IsKnown<C, FieldIn<C> | DeltaIn<C>>

export type OfKind<Gate, Kind, A, D> = Kind extends "Pure"
  ? Pure<Simplest<Gate, A>>
  : Kind extends "Approx"
    ? Approx<Simplest<Gate, A>, Simplest<Gate, D>>
    : Kind extends "Zcdp"
      ? Zcdp<Simplest<Gate, A>>
      : Gdp<Amount.RootOf<Gate, Simplest<Gate, A>>>

/** A generic budget, read as a cost in the currency of `Kind`. */
export type Viewed<B, Kind> = Kind extends "Zcdp"
  ? Zcdp<Amount.Field<B, "rho">>
  : Kind extends "Gdp"
    ? Gdp<Amount.Field<B, "mu">>
    : Approx<Amount.Field<B, "epsilon">, Amount.Field<B, "delta">>

type AddJoined<A, B> = Unknown extends A | B
  ? Unknown
  : "Zcdp" extends TagOf<A | B>
    ? MakeZcdp<Literal.Add<RhoOf<A>, RhoOf<B>>>
    : "Gdp" extends TagOf<A | B>
      ? MakeGdp<Literal.Add<MuSquaredOf<A>, MuSquaredOf<B>>>
      : "Approx" extends TagOf<A | B>
        ? MakeApprox<Literal.Add<EpsilonOf<A>, EpsilonOf<B>>, Literal.Add<DeltaOf<A>, DeltaOf<B>>>
        : MakePure<Literal.Add<EpsilonOf<A>, EpsilonOf<B>>>

type KindOfSum<A, B> =
  IsNothing<A, A> extends true
    ? KindOf<B>
    : IsNothing<B, B> extends true
      ? KindOf<A>
      : KindOf<A> | KindOf<B> extends "Pure" | "Approx"
        ? KindOf<A | B> extends "Pure"
          ? "Pure"
          : "Approx"
        : KindOf<A | B>

/** Sequential composition. `Approx` has no sum with `Zcdp` or `Gdp` until that is converted. */
export type Add<A, B> = [Operator<"sum">, A, B, 1] extends [unknown, unknown, unknown, unknown]
  ? IsLiteral<A | B> extends true
    ? AddJoined<Join<A>, Join<B>>
    : KindOfSum<A, B> extends "Unknown"
      ? AddJoined<Join<A>, Join<B>>
      : OfKind<A, KindOfSum<A, B>, Amount.Sum<AmountIn<A>, AmountIn<B>>, Amount.Sum<DeltaIn<A>, DeltaIn<B>>>
  : never

type TimesJoined<C, N> =
  C extends Pure<infer E>
    ? MakePure<Literal.Multiply<E, N>>
    : C extends Approx<infer E, infer D>
      ? MakeApprox<Literal.Multiply<E, N>, Literal.Multiply<D, N>>
      : C extends Zcdp<infer R>
        ? MakeZcdp<Literal.Multiply<R, N>>
        : MakeGdp<Literal.Multiply<MuSquaredOf<C>, N>>

type TimesWhole<C, N> = [Operator<"scale">, C, N, 1] extends [unknown, unknown, unknown, unknown]
  ? IsLiteral<C> extends true
    ? TimesJoined<Join<C>, N>
    : KindOf<C> extends "Unknown"
      ? TimesJoined<Join<C>, N>
      : OfKind<C, KindOf<C>, Amount.Multiple<AmountIn<C>, N>, Amount.Multiple<DeltaIn<C>, N>>
  : never

/** `N` runs in sequence. */
export type Times<C, N> = TimesWhole<C, Literal.Greatest<Literal.Whole<N>>>

type CostOfMember<B> = B extends { readonly rho: infer R }
  ? Zcdp<R>
  : B extends { readonly mu: infer M }
    ? Gdp<M>
    : B extends { readonly epsilon: infer E; readonly delta: infer D }
      ? IsNothing<B, Literal.Valid<D>> extends true
        ? Pure<E>
        : Approx<E, D>
      : B extends { readonly epsilon: infer E; readonly delta?: undefined }
        ? Pure<E>
        : Unknown

/** The cost of spending all of a budget. */
export type OfBudget<B> = [Operator<"cost">, B, 1, 1] extends [unknown, unknown, unknown, unknown]
  ? Literal.IsAny<B> extends true
    ? Unknown
    : CostOfMember<B>
  : never
