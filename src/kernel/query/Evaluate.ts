import { onGrid } from "../../noise/Integers.ts"
import * as Sampler from "../../noise/Sampler.ts"
import { seededFill } from "../../noise/Words.ts"
import { InvalidParameter } from "../../numeric/InvalidParameter.ts"
import type { Neighbours, PersonKey } from "../Neighbours.ts"
import { type Aggregate, type Metric, StatisticId } from "./Aggregate.ts"
import { type CallbackFault, watchCallbacks } from "./Callback.ts"
import { borrowedPass, rowsOfPerson } from "./Sink.ts"

/**
 * The noiseless answer on rows that the caller already holds, for tests and laws. It is not private. Unless `quiet`, it
 * throws for a callback that throws or gives the wrong shape, where a release goes on in silence. Its coins are seeded.
 */
export const evaluateUnsafe = <Row, Out>(
  self: Aggregate<Row, Out, Metric, Neighbours>,
  rows: Iterable<Row>,
  options?: ((row: Row) => PersonKey) | { readonly person?: (row: Row) => PersonKey; readonly quiet?: boolean }
): Out => {
  const { person, quiet } = typeof options === "function" ? { person: options, quiet: false } : { ...options }
  const { open, shape, grid, neighbours } = self[StatisticId]
  const fold = open()
  const pass = borrowedPass(Sampler.make(seededFill(0)))
  const people = new Map<unknown, Array<Row>>()
  let first: CallbackFault | undefined
  const totals = watchCallbacks(
    (fault) => (first ??= fault),
    () => {
      for (const row of rows) {
        if (neighbours !== "person") fold.sink(row, pass)
        else if (!people.get(person?.(row))?.push(row)) people.set(person?.(row), [row])
      }
      for (const own of people.values()) fold.sink(rowsOfPerson(own), pass)
      return fold.totals()
    }
  )
  if (first && !quiet) {
    const message = `the callback of ${first.step} ${first.problem}${"cause" in first ? ` ${String(first.cause)}` : ""}`
    throw new InvalidParameter({ parameter: "callback", message })
  }
  return shape(onGrid(totals, grid))
}
