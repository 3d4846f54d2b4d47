import { opaque } from "../../accounting/Event.ts"
import type { Budget } from "../../grades/Grade.ts"
import * as ExactCost from "../../cost/ExactCost.ts"
import type { Arguments, Spent } from "../../grades/Written.ts"
import type { Sampler } from "../../noise/Sampler.ts"
import { requireOneOf, requireReason } from "../../numeric/InvalidParameter.ts"
import { ReleaseRefused } from "../Errors.ts"
import type { Neighbours } from "../Neighbours.ts"
import { personSink } from "../query/Sink.ts"
import type { Mechanism } from "./Plan.ts"
import { singleRelease } from "./Primitive.ts"

/**
 * The escape hatch: any function of the raw rows, at a cost that nobody checks. All that it returns is trusted to meet
 * that cost, and so is whether it throws. The `reason` appears in `explain` and on every receipt.
 */
export const assumeUnsafe = <Row, A, const B extends Budget, const N extends Neighbours = "addRemove", Call = unknown>(
  ...[claim, compute]: Arguments<
    [
      claim: { readonly cost: B; readonly reason: string; readonly neighbours?: N },
      compute: (rows: ReadonlyArray<Row>, sampler: Sampler) => A
    ],
    Call
  >
): Mechanism<Row, A, Spent<B, Call>, NoInfer<N>> => {
  const reason = requireReason(claim.reason)
  const neighbours = requireOneOf("neighbours", claim.neighbours ?? "addRemove", ["addRemove", "replace", "person"])
  const release = opaque("assumed release", ExactCost.ofCost(claim.cost), [reason])
  return singleRelease<Row, A>(release, neighbours, () => {
    const rows: Array<Row> = []
    const add = (row: Row): void => void rows.push(row)
    const sample = (sampler: Sampler): A => {
      try {
        return compute(rows.slice(), sampler)
      } catch {
        // What it threw may quote a row.
        throw new ReleaseRefused({ reason: "threw", message: `the assumed release "${reason}" threw` })
      }
    }
    return { sink: neighbours === "person" ? personSink<Row>((own) => own.forEach(add)) : add, sample }
  })
}
