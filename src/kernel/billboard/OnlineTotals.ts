/** Running totals of rows that arrive. They go through the first query at once, and copies wait for one that `next` may bring. */
import * as Effect from "effect/Effect"
import type { Sampler } from "../../noise/Sampler.ts"
import { invalid } from "../../numeric/InvalidParameter.ts"
import type { ReleaseError } from "../Errors.ts"
import { validating } from "../../effects/Invalid.ts"
import { draw } from "../mechanism/Run.ts"
import { admit, type RunningDesign } from "../mechanism/RunningDesign.ts"
import { type AnyStatistic, type Fold, StatisticId } from "../query/Aggregate.ts"
import { missing } from "../query/Callback.ts"
import { probePositions, recheck } from "../query/Recheck.ts"
import { borrowedPass } from "../query/Sink.ts"
import { copyOf, snapshotOr } from "../table/Copy.ts"
import type { Totals } from "./Board.ts"

export const onlineTotals = <Row, Out, Facts>(
  own: AnyStatistic<Row, Out>,
  design: RunningDesign<Out, Facts>,
  maxKept: number,
  sampler: Sampler
): { readonly add: (row: Row) => void; readonly totals: Totals<Row, Out> & Facts } => {
  const close = design.instantiate(sampler)
  const pass = borrowedPass(sampler)
  let fold = own.open()
  let kept: Array<Row> = []
  let users = 0
  const closeOn = (leaf: Fold<Row>): Out => {
    const total = close(leaf.totals())
    if (fold.clear) fold.clear()
    else fold = own.open()
    kept = []
    users = 0
    return total
  }
  const next = draw({ sampler }, () => closeOn(fold))
  const nextWith = (other: typeof own): Effect.Effect<Out, ReleaseError> =>
    users > maxKept
      ? Effect.fail(invalid("maxKept", `at least the ${users} users of the leaf, for next to take a query`, maxKept))
      : draw({ sampler }, () => {
          const leaf = other.open()
          const probes = probePositions(kept.length).map((position) => copyOf(kept[position]))
          const check = kept.length > 1 && leaf.sink.probe && recheck(leaf.sink.probe, probes, copyOf)
          for (const row of kept) leaf.sink(row, pass)
          if (check) check()
          return closeOn(leaf)
        })
  return {
    add: (row) => {
      if (++users <= maxKept) kept.push(snapshotOr(row, missing as Row))
      fold.sink(row, pass)
    },
    totals: {
      ...design.noise,
      next: (query) => (query ? Effect.flatten(validating(() => nextWith(admit(own, query[StatisticId])))) : next)
    }
  }
}
