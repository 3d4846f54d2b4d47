import { Effect, Fiber } from "effect"
import { Entropy, Mechanism, Query, Source } from "epsilonic"
import { afterEach, expect, it, vi } from "vitest"
import { atOnce } from "../../src/effects/Steps.ts"
import { sortedPositions } from "../../src/numeric/Sort.ts"
import { releaseOn, run } from "../support/release.ts"

const rows = Query.rows<number>()
const size = 2 ** 21 + 5
const cells = Query.countByIndex(rows, (x) => x, { size })

afterEach(() => vi.restoreAllMocks())

it("puts the noise of a long release on the right cells", async () => {
  const held = [0, 2 ** 17 - 1, 2 ** 17, 2 ** 20, size - 1]
  const counts = await releaseOn(held, Mechanism.laplace(cells, { epsilon: 50 }))
  expect([counts.length, counts.reduce((a, b) => a + b), ...held.map((cell) => counts[cell])]).toEqual([
    size,
    5,
    1,
    1,
    1,
    1,
    1
  ])
})

it.each<[string, string, any]>([
  ["noise", "discreteLaplace", Mechanism.laplace(cells, { epsilon: 1 })],
  ["unknown keys", "discreteLaplace", Mechanism.frequentKeys(rows, (x) => x, { epsilon: 1, delta: 1e-6 })]
])("stops in the middle of %s when it is interrupted", async (_, kind, mechanism) => {
  // Every look at the clock ends a turn.
  let now = 0
  vi.spyOn(performance, "now").mockImplementation(() => (now += 100))
  const draws = await run(
    Effect.gen(function* () {
      const { sampler } = yield* Entropy
      const draw = vi.spyOn(sampler, kind as "discreteLaplace")
      const source = yield* Source.fromRows([...Array(90_000).keys()], { epsilon: 1, delta: 1e-6 })
      const release = yield* Effect.forkChild(Source.release(source, mechanism))
      while (draw.mock.calls.length === 0 && !release.pollUnsafe()) yield* Effect.yieldNow
      yield* Fiber.interrupt(release)
      expect(release.pollUnsafe()?._tag).toBe("Failure")
      return draw.mock.calls.length
    })
  )
  expect(draws).toBeLessThan(5)
})

const few = Query.countByIndex(rows, (x) => x, { size: 4000 })

it.each<[string, any]>([
  ["one of many", Mechanism.exponential(cells, { epsilon: 1 })],
  ["a few of many", Mechanism.topK(cells, { epsilon: 1 }, 2)],
  ["a ranking", Mechanism.topK(few, { epsilon: 1 }, 4000)],
  ["many samples", Mechanism.exponentialSamples(few, { epsilon: 1e-4 }, 4000)]
])("lets other fibers run while it selects %s", async (_, mechanism) => {
  let now = 0
  vi.spyOn(performance, "now").mockImplementation(() => (now += 100))
  const turns = await run(
    Effect.gen(function* () {
      const release = yield* Effect.forkChild(Source.release(yield* Source.fromRows([1], { epsilon: 1 }), mechanism))
      let count = 0
      for (; !release.pollUnsafe(); count++) yield* Effect.yieldNow
      expect(release.pollUnsafe()?._tag).toBe("Success")
      return count
    })
  )
  expect(turns).toBeGreaterThan(6)
})

it.each([0, 1, 2, 7, 1000, 2 ** 17 + 3])("orders %i scores as a stable sort does", (length) => {
  const scores = Float64Array.from({ length }, (_, at) => ((at * at * 7919) % 1009) - 500)
  const sorted = Uint32Array.from(scores.keys()).sort((a, b) => scores[b] - scores[a])
  expect(atOnce(sortedPositions(length, (a, b) => scores[a] < scores[b])).join()).toBe(sorted.join())
})

it("lets other fibers run while it files the counts of many keys", async () => {
  const keys = [...Array(2 ** 16).keys()]
  const byKey = Mechanism.laplace(
    Query.countBy(rows, (x) => x, keys),
    { epsilon: 50 }
  )
  let now = 0
  vi.spyOn(performance, "now").mockImplementation(() => (now += 100))
  const [turns, counts] = await run(
    Effect.gen(function* () {
      const release = yield* Effect.forkChild(Source.release(yield* Source.fromRows([7], { epsilon: 50 }), byKey))
      let count = 0
      for (; !release.pollUnsafe(); count++) yield* Effect.yieldNow
      return [count, yield* Fiber.join(release)] as const
    })
  )
  expect(turns).toBeGreaterThan(6)
  expect([...counts]).toEqual(keys.map((key) => [key, Number(key === 7)]))
})
