import { Effect } from "effect"
import { Entropy, Query, Source } from "epsilonic"
import { Domain, mwem, Workload } from "epsilonic/synthesis"
import { expect, it } from "vitest"

const domain = Domain.make({ a: 3, b: 1, c: 200, d: 2, e: 5 })

it.each([
  ["marginals", Workload.marginals(domain)],
  ["thresholds", Workload.thresholds(domain, ["e", "a", "b"])],
  ["tests", Workload.queries(domain, [({ a, e }) => a < e, ({ c }) => c % 7 === 0])]
])("answers %s on a histogram as it tallies its rows", (_, workload: Workload.Workload) => {
  const histogram = new Float64Array(6000).map((_weight, cell) => (cell * cell) % 11)
  const tallied = new Float64Array(workload.size)
  Workload.enumerate(domain, (point, cell) => workload.tally(point, histogram[cell], tallied))
  expect(workload.answers(histogram)).toEqual(tallied)
})

it("lets MWEM be interrupted within a pass over the domain", async () => {
  const stop = new AbortController()
  let visits = 0
  const wide = Workload.queries(Domain.make({ a: 2048, b: 2048 }), [({ a, b }) => a < b])
  const test = (row: { a: number; b: number }): boolean => {
    if (++visits === 1000) setImmediate(() => stop.abort())
    return row.a < row.b
  }
  const workload = { ...wide, answering: Workload.queries(wide.domain, [test]).answering }
  const mechanism = Query.rows<{ a: number; b: number }>().pipe(mwem(workload, { epsilon: 1 }))
  const release = Effect.flatMap(Source.fromRows([{ a: 1, b: 2 }], { epsilon: 1 }), (source) =>
    Source.release(source, mechanism)
  )
  const exit = await Effect.runPromiseExit(Effect.provide(release, Entropy.seededUnsafe(1)), { signal: stop.signal })
  expect([exit._tag, visits >= 1000, visits < 2048 ** 2]).toEqual(["Failure", true, true])
})
