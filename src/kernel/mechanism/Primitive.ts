/** What the mechanisms that read one query share: the plan of a single release, and its stated accuracy. */
import * as Effect from "effect/Effect"
import type { Release } from "../../accounting/Event.ts"
import { atOnce, type Steps } from "../../effects/Steps.ts"
import type { Integers } from "../../noise/Integers.ts"
import { selectionsPerStep } from "../../noise/Ranking.ts"
import type { Sampler } from "../../noise/Sampler.ts"
import { entriesPerStep } from "../../numeric/Ranges.ts"
import { AccuracyId, type AccuracyOf, type Accurate, type ErrorBound, errorOfAll } from "../../reports/Accuracy.ts"
import type { ReleaseError } from "../Errors.ts"
import type { Neighbours } from "../Neighbours.ts"
import { type AnyStatistic, assumptionsIn } from "../query/Aggregate.ts"
import type { Sink } from "../query/Sink.ts"
import { make, type Mechanism, type Session } from "./Plan.ts"
import { draw, drawInSteps } from "./Run.ts"

/** `self`, whose answer is made of `times` answers of each of `parts`. */
export const withAccuracy = <Self extends object, M>(
  self: Self,
  parts: ReadonlyArray<M>,
  times = 1
): Self & AccuracyOf<M> => {
  const error = errorOfAll(parts, times)
  return (error ? { ...self, [AccuracyId]: error } : self) as Self & AccuracyOf<M>
}

/** The sink of one pass, and the draw that follows it. A draw that may take long is given as steps. */
type Reading<Row, A> = { readonly sink: Sink<Row> } & (
  | { readonly sample: (sampler: Sampler) => A }
  | { readonly steps: (sampler: Sampler) => Steps<A> }
)

/** The mechanism that makes one release after one pass. */
export const singleRelease = <Row, A>(
  event: Release,
  neighbours: Neighbours,
  open: () => Reading<Row, A>
): Mechanism<Row, A, never, unknown> =>
  make<Row, A, never, never>({
    event,
    neighbours,
    open: () => {
      const reading = open()
      const { sink } = reading
      const finish = (session: Session<Row>): Effect.Effect<A, ReleaseError> =>
        "sample" in reading ? draw(session, reading.sample) : drawInSteps(session, reading.steps)
      const { flush, counts } = sink
      return {
        sinks: [sink],
        counts,
        finish: flush ? (session) => Effect.flatMap(drawInSteps(session, flush), () => finish(session)) : finish
      }
    }
  })

type Draw<A> = (totals: Integers, sampler: Sampler) => A

/** A release of a query's totals. */
export const primitive = <Row, A>(
  statistic: AnyStatistic<Row>,
  release: Pick<Release, "label" | "noise" | "cost" | "assumptions">,
  sample: Draw<A> | { readonly steps: Draw<Steps<A>>; readonly selections?: number },
  error: ErrorBound
): Mechanism<Row, A, never, unknown> & Accurate => {
  const label = `${release.label} of ${statistic.label}`
  const event: Release = {
    _tag: "Release",
    ...release,
    label,
    grid: statistic.grid,
    assumptions: assumptionsIn([statistic, release])
  }
  const mechanism = singleRelease<Row, A>(event, statistic.neighbours, () => {
    const { sink, totals } = statistic.open()
    if (typeof sample === "function") return { sink, sample: (sampler) => sample(totals(), sampler) }
    const steps = (sampler: Sampler): Steps<A> => sample.steps(totals(), sampler)
    const isLong =
      statistic.size > entriesPerStep || statistic.shapeInSteps || (sample.selections ?? 0) > selectionsPerStep
    return isLong ? { sink, steps } : { sink, sample: (sampler) => atOnce(steps(sampler)) }
  })
  return { ...mechanism, [AccuracyId]: error }
}
