/** A cap that the compiler checks too. */
import { dual } from "../../effects/Dual.ts"
import type { Overspend } from "../../grades/Fit.ts"
import type { Budget } from "../../grades/Grade.ts"
import type { Arguments, Spent } from "../../grades/Written.ts"
import { type Any, type CostOf, cap, type OutputOf } from "../../kernel/Mechanism.ts"
import type { Regraded } from "../../kernel/mechanism/Plan.ts"
import type { AccuracyOf } from "../../reports/Accuracy.ts"

/** `Arguments` that become a plain list once inferred, so that a refusal is one line. */
type Fitting<List extends [budget: Budget], Refusal, Call> = ([Refusal] extends [never] ? List : [budget: Refusal]) &
  ([Call] extends [unknown] ? unknown : Arguments<List, Call>)

/**
 * Checks at compile time that a mechanism fits a budget, and caps it there at run time. The result costs the whole
 * budget. The type error is the type of the parameter, which puts both numbers on one line.
 *
 * @example
 * ```ts
 * import { Mechanism, Query } from "epsilonic"
 *
 * const count = Query.rows<number>().pipe(Query.count(), Mechanism.laplace({ epsilon: 0.1 }))
 * count.pipe(Mechanism.within({ epsilon: 0.1 }))
 * // @ts-expect-error needs ε = 0.1, has ε = 0.05
 * count.pipe(Mechanism.within({ epsilon: 0.05 }))
 * ```
 */
export const within = dual<
  // The compiler first checks a call without a `self` that is itself an operator's call. `M` is then `never`, which must pass.
  <const List extends [budget: Budget], M extends Any = never, Call = unknown>(
    self: M,
    ...args: Fitting<List, [M] extends [never] ? never : Overspend<M, CostOf<M>, List[0]>, Call>
  ) => Regraded<M, OutputOf<M>, Spent<List[0], Call>> & AccuracyOf<M>
>()(
  <const List extends [budget: Budget], M extends Any, Call = unknown>(
    ...[budget]: Fitting<List, Overspend<M, CostOf<M>, List[0]>, Call>
  ): ((self: M) => Regraded<M, OutputOf<M>, Spent<List[0], Call>> & AccuracyOf<M>) => cap(budget as Budget) as never
)
