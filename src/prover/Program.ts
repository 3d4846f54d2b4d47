/** A mechanism over a stream of queries, with the cost that its author claims for it. */
import type * as ExactCost from "../cost/ExactCost.ts"
import { spendingPure } from "../cost/Spending.ts"
import { requireOneOf } from "../numeric/InvalidParameter.ts"
import { accumulatorIn } from "../purity/Accumulators.ts"
import type { Adjacency, Syntax } from "../checker/Syntax.ts"
import { symbolicConditionIn } from "./language/Conditions.ts"
import type { Expression, Test } from "./language/Expression.ts"
import { misuse, wrongKind } from "./language/Scope.ts"
import type { Step, Updates } from "./language/Step.ts"
import { type Callbacks, type Laplace, trace } from "./language/Trace.ts"

/** A program's variables, by name. */
export type State<Name extends string> = { readonly [N in Name]: Expression }

/** A program as its author writes it. Its callbacks must be pure, and are called only while it is made. */
export interface Definition<Name extends string, A, B, E extends number> {
  /** What `explain` and receipts call it. */
  readonly name?: string
  /** The cost to be proved, which is also the cost that is charged. */
  readonly claim: { readonly epsilon: E }
  /** Which answers a neighbour may move: `"all"` (the default), only `"one"`, or all in one direction, `"monotone"`. */
  readonly queries?: Adjacency
  /** Declares the variables, with their first values. */
  readonly start?: (laplace: Laplace) => Updates<Name>
  /** What to do with each query's exact answer. */
  readonly step: (state: State<NoInfer<Name>>, query: Expression, laplace: Laplace) => Step<A, NoInfer<Name>>
  /** The program takes no more queries once this holds. */
  readonly until?: (state: State<NoInfer<Name>>) => Test
  /** What to emit at the end, after halting or after the last query. */
  readonly finish?: (state: State<NoInfer<Name>>, laplace: Laplace) => Step<B, NoInfer<Name>>
}

export interface Parts {
  readonly name: string
  readonly claim: ExactCost.ExactCost
  readonly syntax: Syntax
}

const ProgramId: unique symbol = Symbol.for("epsilonic/Program")
declare const TypesId: unique symbol

/** A program whose steps give an `A`, whose end gives a `B`, and which claims to cost `E`. It is not proved yet. */
export interface Program<out A = unknown, out B = unknown, out E extends number = number> {
  readonly [ProgramId]: Parts
  readonly [TypesId]?: { readonly step: () => A; readonly finish: () => B; readonly epsilon: () => E }
}

/**
 * Writes a mechanism over a stream of queries. `Proof.over` and `Proof.interactive` prove its claim and run it.
 *
 * A number is the decimal that it prints as. An expression, or `laplace`, may be used only in the callback that it came
 * from.
 *
 * @example
 * ```ts
 * import { Proof } from "epsilonic"
 *
 * const noisyAnswer = Proof.program({
 *   claim: { epsilon: 0.5 },
 *   step: (_, query, laplace) => Proof.halt(query.plus(laplace(2)))
 * })
 * console.log(Proof.prove(noisyAnswer).proved) // => true
 * ```
 */
export const program = <const E extends number, A, B = undefined, Name extends string = never>(
  definition: Definition<Name, A, B, E>
): Program<A, B, E> => {
  if (typeof definition !== "object" || definition === null) throw wrongKind("program", "{ claim, step }", definition)
  const { name = "a program", claim, queries = "all", ...callbacks } = definition
  for (const [key, callback] of Object.entries({ ...callbacks, step: definition.step })) {
    requireOneOf("a part of a program", key, ["name", "claim", "queries", "start", "step", "until", "finish"])
    if (typeof callback !== "function") throw wrongKind(key, "a function", callback)
    const outside = accumulatorIn(callback)
    if (outside) throw misuse(`${key} changes ${outside}, but is not called for each query: declare it in start`)
  }
  if (typeof name !== "string") throw wrongKind("name", "a string", name)
  if (typeof claim !== "object" || claim === null || Object.keys(claim).join() !== "epsilon") {
    throw misuse("claim must be { epsilon } and no more, since only pure privacy can be proved")
  }
  const adjacency = requireOneOf("queries", queries, ["all", "one", "monotone"])
  const parts = { name, claim: spendingPure(claim), syntax: trace(adjacency, callbacks as Callbacks) }
  for (const [key, callback] of Object.entries(callbacks)) {
    const condition = symbolicConditionIn(callback)
    if (condition) throw misuse(`${key} branches on ${condition}, which is always true: compare it, in Proof.when`)
  }
  return { [ProgramId]: parts }
}

/** Whether a value is a program, from this copy of the library or another. */
export const isProgram = (value: unknown): value is Program =>
  typeof value === "object" && value !== null && ProgramId in value

export const partsOf = (self: Program): Parts => {
  if (!isProgram(self)) throw wrongKind("program", "made by Proof.program", self)
  return self[ProgramId]
}
