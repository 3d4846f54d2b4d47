/** The two kinds of `noise`, by name. */
import { dual } from "../../effects/Dual.ts"
import type { Approx, Budget, Gdp, OfBudget, Pure, Zcdp } from "../../grades/Grade.ts"
import { type Mechanism, noise } from "../../kernel/Mechanism.ts"
import type { Neighbours } from "../../kernel/Neighbours.ts"
import type { Aggregate } from "../../kernel/Query.ts"
import { requireProbability } from "../../numeric/InvalidParameter.ts"
import type { Accurate } from "../../reports/Accuracy.ts"

/**
 * Adds Laplace noise, on the query's grid, to a query that is bounded in L1.
 *
 * @example
 * ```ts
 * import { Mechanism, Query } from "epsilonic"
 *
 * const count = Query.rows<number>().pipe(Query.count(), Mechanism.laplace({ epsilon: 0.1 }))
 * console.log(Mechanism.accuracy(count)) // => 30
 * ```
 */
export const laplace = dual<
  <Row, Out, N extends Neighbours, const E extends number>(
    self: Aggregate<Row, Out, "L1", N>,
    budget: {
      readonly epsilon: E
    }
  ) => Mechanism<Row, Out, Pure<E>, N> & Accurate
>()(
  <const E extends number>(budget: {
    readonly epsilon: E
  }): (<Row, Out, N extends Neighbours>(
    query: Aggregate<Row, Out, "L1", N>
  ) => Mechanism<Row, Out, Pure<E>, N> & Accurate) => {
    return noise({ epsilon: budget?.epsilon }) as never
  }
)

/** The cost of Gaussian noise at a budget in each currency. */
interface Gaussian {
  <const E extends number, const D extends number>(budget: {
    readonly epsilon: E
    readonly delta: D
  }): Noisy<Approx<E, D>>
  <const R extends number>(budget: { readonly rho: R }): Noisy<Zcdp<R>>
  <const M extends number>(budget: { readonly mu: M }): Noisy<Gdp<M>>
}

type Noisy<C> = <Row, Out, N extends Neighbours>(
  query: Aggregate<Row, Out, "L1" | "L2", N>
) => Mechanism<Row, Out, C, N> & Accurate

type GaussianBudget =
  { readonly epsilon: number; readonly delta: number } | { readonly rho: number } | { readonly mu: number }

/**
 * Adds the least Gaussian noise that meets the budget, at any ε, to a query that is bounded in L2.
 *
 * @example
 * ```ts
 * import { Mechanism, Query } from "epsilonic"
 *
 * const count = Query.rows<number>().pipe(Query.count(), Mechanism.gaussian({ epsilon: 1, delta: 1e-6 }))
 * console.log(Mechanism.accuracy(count)) // => 8
 * ```
 */
export const gaussian = dual<
  <Row, Out, N extends Neighbours, const B extends GaussianBudget>(
    self: Aggregate<Row, Out, "L1" | "L2", N>,
    budget: B
  ) => Mechanism<Row, Out, OfBudget<B>, N> & Accurate
>()<Gaussian>((budget: Budget): Noisy<never> => {
  const noisy = noise(budget)
  if (budget.epsilon !== undefined) requireProbability("delta", budget.delta)
  return noisy as never
})
