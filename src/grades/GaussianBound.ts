/** The conversion from Gaussian DP to (ε, δ), as a type. */
import type { Add, Divide, Multiply, Round, Shorten, Subtract } from "./Decimal.ts"
import type { Below, Ln, Of, Over, Rough, RoughLn, RoughOver, RoughRoot, Times } from "../budgets/Directed.ts"

type AtLeastOne<X> = Below<X, Of<1>> extends true ? Of<1> : X
type Half<X> = Multiply<X, Of<0.5>>

/** The least z²/2 that meets δ, if the rest of the bound below is taken at `Z`. `Scale` is μ / (δ√(2π)). */
type NeededAt<Z, Mu, Scale> =
  Subtract<
    Add<Times<Z, Add<Z, Mu>, "down">, Of<3>>,
    Divide<Of<6>, Round<Add<Multiply<Z, Z>, Of<3>>, "down", "000">, "000", "up">
  > extends infer Bottom
    ? Ln<AtLeastOne<Shorten<Divide<Scale, Round<Bottom, "down", "0000">, "0000", "up">>>, "up">
    : never

type RoughlyNeededAt<Z, Mu, Scale> = RoughLn<AtLeastOne<RoughOver<Scale, Add<Multiply<Z, Rough<Add<Z, Mu>>>, Of<2.7>>>>>

/** From a first guess, one step of Newton's method. Then z is raised, if need be, until its half square is what is needed. */
type GaussianTail<Mu, Scale> =
  RoughRoot<AtLeastOne<Rough<Multiply<RoughlyNeededAt<Of<4>, Mu, Scale>, Of<2>>>>> extends infer Guess
    ? Add<Multiply<Guess, Guess>, Of<2>> extends infer Slope
      ? RoughOver<
          Multiply<Guess, Rough<Add<Add<Half<Slope>, Of<1>>, RoughlyNeededAt<Guess, Mu, Scale>>>>,
          Slope
        > extends infer Z
        ? Add<Z, Divide<Subtract<NeededAt<Z, Mu, Scale>, Half<Multiply<Z, Z>>>, Z, "00", "up">>
        : never
      : never
    : never

/**
 * A bound on the ε at `Delta` of μ-GDP. It has no twin, since at run time `GaussianCurve` gives the exact value.
 * With ε = μ(z + μ/2), the curve is δ = φ(z)(R(z) − R(z + μ)) for Mills' ratio R. Its continued fraction gives
 * −R′(x) = 1 − xR(x) ≤ 1 / (x² + c) for x ≥ z and c = 3 − 6 / (z² + 3). Integrating, with atan(y) ≤ y, gives
 * δ ≤ φ(z) μ / (z(z + μ) + c), whose second factor falls as z grows. One step of Heron's method bounds μ from above.
 */
export type GaussianBound<MuSquared, Delta> =
  Below<Of<0>, MuSquared> extends false
    ? Of<0>
    : RoughRoot<MuSquared> extends infer Root
      ? Half<Add<Root, Over<MuSquared, Root, "up">>> extends infer Mu
        ? Times<Mu, Add<GaussianTail<Mu, Over<Mu, Multiply<Delta, Of<2.5066>>, "up">>, Half<Mu>>, "up">
        : never
      : never
