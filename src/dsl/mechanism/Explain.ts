import { type Any, event } from "../../kernel/Mechanism.ts"
import * as Explain from "../../reports/Explain.ts"

/**
 * The plan as a tree of text, with each step's noise and cost.
 *
 * @example
 * ```ts
 * import { Mechanism, Query } from "epsilonic"
 *
 * const count = Query.rows<number>().pipe(Query.count(), Mechanism.laplace({ epsilon: 0.1 }))
 * console.log(Mechanism.explain(Mechanism.all([count, count])))
 * ```
 */
export const explain = (self: Any): string => Explain.explain(event(self))
