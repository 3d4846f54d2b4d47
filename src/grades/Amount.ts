/** Operators on one amount of a cost. They give literals, and stay readable while an operand is generic. */
import type * as Decimal from "./Decimal.ts"
import type { Of, RoughRoot } from "../budgets/Directed.ts"
import type { OperandOf, Operator } from "./Generic.ts"
import type * as Literal from "./Literal.ts"

export type Sum<A, B> = [Operator<"sum">, A, B, 1] extends [unknown, unknown, unknown, unknown]
  ? Literal.Add<Literal.Greatest<A>, Literal.Greatest<B>> & number
  : never

export type Multiple<A, N> = [Operator<"scale">, A, N, 1] extends [unknown, unknown, unknown, unknown]
  ? Literal.Multiply<Literal.Greatest<A>, Literal.Greatest<N>> & number
  : never

/** A share is spent as well as received, so a union, which could be rounded neither way, has no known share. */
type Single<N> = [N] extends [Literal.Least<N>] ? Literal.Least<N> : number

/** `Weight / Total` of an amount, rounded down. */
export type Share<A, Weight, Total> = [Operator<"scale">, A, Weight, Total] extends [unknown, unknown, unknown, unknown]
  ? Literal.Share<Single<A>, Single<Weight>, Single<Total>> & number
  : never

/** The field `Key` of a generic budget, or 0 if it has none. */
export type Field<B, Key> = [Operator<"field">, B, Key, 1] extends [unknown, unknown, unknown, unknown]
  ? FieldOfMember<B, Key> & number
  : never

type FieldOfMember<B, Key> = B extends unknown ? (Key extends keyof B ? Literal.Valid<B[Key]> : 0) : never

/** The square root of the literal `S`. Gaussian DP composes in squares, and this keeps their sums exact. */
export type Root<S> = number & { readonly squared: S }

type SquareOfMember<M> = M extends Root<infer S> ? S : Literal.ScaledSquare<Literal.Greatest<M>, 1>

type Square<M> = [Operator<"square">, M, 1, 1] extends [unknown, unknown, unknown, unknown]
  ? SquareOfMember<M> & number
  : never

type ShortestRoot<S> = number extends S
  ? number
  : S extends 0
    ? 0
    : RoughRoot<Of<S>> extends infer Short
      ? Decimal.Compare<Decimal.Multiply<Short, Short>, Of<S>> extends "equal"
        ? Decimal.ToLiteral<Short>
        : Root<S>
      : never

type SquareRoot<S> = [Operator<"root">, S, 1, 1] extends [unknown, unknown, unknown, unknown]
  ? ShortestRoot<Literal.Greatest<S>> & number
  : never

/** μ², rounded up. */
export type SquareOf<Gate, M> = OperandOf<Gate, M, "root", Square<M>>

/** The μ of a μ²: a literal if it has three digits or fewer, and otherwise a `Root`. */
export type RootOf<Gate, S> = OperandOf<Gate, S, "square", SquareRoot<S>>
