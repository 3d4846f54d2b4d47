import { expect, it } from "vitest"
import { LargeMap } from "../../src/numeric/LargeMap.ts"

it.each([1, 2, 3, 100])("counts as a Map does, with shards from %i keys on", (maxTogether) => {
  const [large, plain] = [new LargeMap<unknown, number>(maxTogether), new Map<unknown, number>()]
  for (const key of [1, "1", 1n, 1, -0, 2, 0, "a", 1n, "1", "b", 2, 1, "b"]) {
    for (const counts of [large, plain]) counts.set(key, (counts.get(key) ?? 0) + 1)
  }
  expect([...large]).toEqual([...plain])
  expect(large.get("c")).toBeUndefined()
})

it("keeps the order of keys that are spread over all its shards", () => {
  const [large, plain] = [new LargeMap<unknown, number>(10), new Map<unknown, number>()]
  for (let at = 0; at < 20_000; at++) {
    const key = [at % 3001, `${at % 1999}`, (at % 701) / 7, NaN, -0][at % 5]
    for (const counts of [large, plain]) counts.set(key, (counts.get(key) ?? 0) + 1)
  }
  expect([...large]).toEqual([...plain])
})
