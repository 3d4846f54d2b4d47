/** Conversions of costs, as types. `budgets/Conversions.ts` holds the run-time twin of each. */
import type * as Decimal from "./Decimal.ts"
import type { Below, Min, Of } from "../budgets/Directed.ts"
import type { GaussianBound } from "./GaussianBound.ts"
import type {
  Approx,
  Gdp,
  IsLiteral,
  Join,
  MakeApprox,
  MakeGdp,
  MakePure,
  MakeZcdp,
  MuSquaredOf,
  Pure,
  RhoOf,
  Unknown,
  Zcdp
} from "./Grade.ts"
import type * as Literal from "./Literal.ts"
import type * as Theorems from "../budgets/Theorems.ts"

type Six = "000000"

/** A bound from a theorem is shown to 6 digits, unless an exact bound is less. */
type Shown<Bound, Ceiling> = Decimal.ToLiteral<Min<Decimal.Round<Bound, "up", Six>, Ceiling>>
type RoundedUp<Bound> = Decimal.ToLiteral<Bound, "up", Six>

/** One literal above 0 and at most 1, or else `number`. A union is unknown: less δ means more ε. */
type Fraction<N> =
  Literal.Least<N> extends infer Least
    ? number extends Least
      ? number
      : [N] extends [Least]
        ? [Below<Of<0>, Of<N>>, Below<Of<1>, Of<N>>] extends [true, false]
          ? N
          : number
        : number
    : never

type Count<N> = Literal.Greatest<Literal.Whole<N>>

type AdvancedEpsilon<E, K, D> = Shown<Theorems.Advanced<Of<E>, Of<K>, Of<D>>, Decimal.Multiply<Of<E>, Of<K>>>

type AdvancedJoined<C, K, D> = number extends K | D
  ? Unknown
  : C extends Zcdp<infer R>
    ? Decimal.Multiply<Of<R>, Of<K>> extends infer Rho
      ? MakeApprox<RoundedUp<Theorems.Concentrated<Rho, Rho, Of<D>>>, D>
      : never
    : C extends Approx<infer E, infer Own>
      ? MakeApprox<AdvancedEpsilon<E, K, D>, Decimal.ToLiteral<Decimal.Add<Decimal.Multiply<Of<Own>, Of<K>>, Of<D>>>>
      : C extends Pure<infer E>
        ? MakeApprox<AdvancedEpsilon<E, K, D>, D>
        : C extends Gdp<unknown>
          ? MakeApprox<RoundedUp<GaussianBound<Decimal.Multiply<Of<MuSquaredOf<C>>, Of<K>>, Of<D>>>, D>
          : Unknown

/** `K` runs by advanced composition, for `D` more δ. */
export type Advanced<C, K, D> = [Join<C>, Count<K>, Fraction<D>] extends [infer Joined, infer Times, infer Delta]
  ? AdvancedJoined<Joined, Times, Delta>
  : never

/** The cost in (ε, δ), for `D` more δ. */
export type ToApprox<C, D> = Advanced<C, 1, D>

type InRho<C, IsBoundedRange> = [C, IsBoundedRange] extends [Pure<infer E>, true]
  ? Literal.ScaledSquare<E, 0.125>
  : RhoOf<C>

/** The cost in ρ: ε²/2, or ε²/8 if `IsBoundedRange`. */
export type ToZcdp<C, IsBoundedRange = false> =
  IsLiteral<C> extends true ? MakeZcdp<InRho<Join<C>, IsBoundedRange>> : Zcdp<InRho<Join<C>, IsBoundedRange> & number>

type GroupJoined<C, K> = number extends K
  ? Unknown
  : C extends Zcdp<infer R>
    ? MakeZcdp<Literal.ScaledSquare<K, R>>
    : C extends Approx<infer E, infer D>
      ? MakeApprox<
          Literal.Multiply<E, K>,
          K extends 1 ? D : RoundedUp<Min<Theorems.GroupDelta<Of<E>, Of<D>, Of<K>>, Of<1>>>
        >
      : C extends Pure<infer E>
        ? MakePure<Literal.Multiply<E, K>>
        : MakeGdp<Literal.ScaledSquare<K, MuSquaredOf<C>>>

/** The cost for data sets that are `K` neighbouring steps apart. */
export type Group<C, K> = [Join<C>, Count<K>] extends [infer Joined, infer Size] ? GroupJoined<Joined, Size> : never

type SampledEpsilon<E, Rate> = Shown<Theorems.Amplified<Of<E>, Of<Rate>>, Of<E>>

type SampledJoined<C, Rate> = C extends Zcdp<unknown> | Gdp<unknown>
  ? C
  : number extends Rate
    ? Unknown
    : C extends Approx<infer E, infer D>
      ? MakeApprox<SampledEpsilon<E, Rate>, Literal.Multiply<D, Rate>>
      : C extends Pure<infer E>
        ? MakePure<SampledEpsilon<E, Rate>>
        : Unknown

/** The cost on a Poisson sample. ρ and μ stay as they are: only an accountant can see what they gain. */
export type Sampled<C, Rate> = [Join<C>, Fraction<Literal.Greatest<Rate>>] extends [infer Joined, infer Q]
  ? SampledJoined<Joined, Q>
  : never
