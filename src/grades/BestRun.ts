/** The cost of the best of several runs, as a type. `cost/BestRun.ts` holds its run-time twin, and the proof. */
import type { Approx, Join, MakeApprox, MakePure, Pure, Unknown } from "./Grade.ts"
import type { Add, Greatest, Multiply } from "./Literal.ts"

type Under<C, Mean, Factor> =
  C extends Approx<infer E, infer D>
    ? Multiply<D, Mean> extends infer Delta
      ? MakeApprox<Add<E, Multiply<Greatest<E | Multiply<Delta, Mean>>, Factor>>, Delta>
      : never
    : C extends Pure<infer E>
      ? MakePure<Add<E, Multiply<E, Factor>>>
      : Unknown

/** The cost of the best of `Mean` runs on average. One in ρ is known only at run time. */
export type BestRun<C, Mean, Law> = Under<Join<C>, Greatest<Mean>, [Law] extends ["logarithmic"] ? 1 : 2>
