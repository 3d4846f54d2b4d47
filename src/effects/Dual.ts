/** Operators in both forms: `operator(self, …)`, and `self.pipe(operator(…))`. */
import type { Pipeable } from "effect/Pipeable"

const isPipeable = (value: unknown): boolean => typeof (value as Partial<Pipeable> | undefined)?.pipe === "function"

/**
 * Adds the data-first form to an operator that is written data-last. The compiler cannot merge the two lists of type
 * parameters, so that form's signature is stated. The count of arguments tells `join(other, …)` from `join(self, other, …)`.
 * Data-last comes first, since after an error the compiler goes on with the first signature, and a pipe must not fail twice.
 */
export const dual =
  <DataFirst>() =>
  <DataLast extends (...args: never) => unknown>(operator: DataLast): DataLast & DataFirst => {
    const dataLast = operator as unknown as (...args: Array<unknown>) => (self: unknown) => unknown
    const either = (...args: Array<unknown>): unknown =>
      args.length > dataLast.length && isPipeable(args[0]) ? dataLast(...args.slice(1))(args[0]) : dataLast(...args)
    return either as DataLast & DataFirst
  }
