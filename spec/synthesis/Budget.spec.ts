import { Effect } from "effect"
import { Query, Source } from "epsilonic"
import { aim, Domain, mst } from "epsilonic/synthesis"
import { expect, it } from "vitest"
import { run } from "../support/release.ts"

const domain = Domain.make({ a: 4, b: 2, c: 10 })

it.each([mst, aim])("runs at the least budget, and refuses a smaller one before any charge: %#", async (method) => {
  for (const budget of [{ epsilon: 1e-6 }, { rho: 1e-16 }]) {
    const source = Source.fromRows([{ a: 1, b: 0, c: 3 }], budget)
    const copy = await run(Effect.flatMap(source, (rows) => Source.release(rows, method(domain, budget)(Query.rows()))))
    expect(copy.codes({ count: 5 })[0]).toHaveLength(5)
  }
  expect(() => method(domain, { epsilon: 1e-13 })(Query.rows())).toThrow("at least ε = 1e-6")
})
