/** Chains that name their answers. */
import { dual } from "../../effects/Dual.ts"
import type { Free } from "../../grades/Grade.ts"
import { type Any, flatMap, isMechanism, type Mechanism, map, type OutputOf, succeed } from "../../kernel/Mechanism.ts"
import type { Chained } from "../../kernel/mechanism/Chain.ts"
import type { Neighbours } from "../../kernel/Neighbours.ts"

/** The start of a chain of `bind`. */
export const Do: Mechanism<unknown, Record<never, never>, Free, Neighbours> = succeed({})

/** `flatMap` that keeps the earlier answers, and adds the new one under `name`. */
export const bind = dual<
  <Row, C, N, E, R, const Name extends string, A extends object, Next extends Any>(
    self: Mechanism<Row, A, C, N, E, R>,
    name: Exclude<Name, keyof A>,
    choose: (answers: A) => Next
  ) => Chained<Row, A & { readonly [K in Name]: OutputOf<Next> }, C, N, E, R, Next>
>()(
  <const Name extends string, A extends object, Next extends Any>(
    name: Exclude<Name, keyof A>,
    choose: (answers: A) => Next
  ) =>
    <Row, C, N, E, R>(
      self: Mechanism<Row, A, C, N, E, R>
    ): Chained<Row, A & { readonly [K in Name]: OutputOf<Next> }, C, N, E, R, Next> =>
      flatMap((answers: A): Any => {
        const next = choose(answers)
        // Anything else is left for `flatMap` to refuse.
        return isMechanism(next) ? map((value: unknown) => ({ ...answers, [name]: value }))(next) : next
      })(self) as never
)
