import { Effect } from "effect"
import { Cost, Mechanism, Query, Source } from "epsilonic"
import { describe, expect, it } from "vitest"
import * as GaussianCurve from "../../src/cost/GaussianCurve.ts"
import { releaseOn, run } from "../support/release.ts"

const numbers = Query.rows<number>()
const counting = (epsilon: number) => numbers.pipe(Query.count(), Mechanism.laplace({ epsilon }))
const noiseOf = (mechanism): any => (Mechanism.event(mechanism) as any).noise
/** At this ε the noise is 0 but for once in e^1000 runs. */
const sharp = 1000

describe("parameters", () => {
  const count = numbers.pipe(Query.count())
  it.each([NaN, -1, 0, Infinity, undefined, "1"])("refuse ε = %s", (epsilon: any) => {
    for (const build of [Mechanism.laplace, Mechanism.exponential, Mechanism.permuteAndFlip] as Array<any>) {
      expect(() => build({ epsilon })(count)).toThrow(
        expect.objectContaining({ _tag: "InvalidParameter", parameter: "epsilon" })
      )
    }
  })

  it.each([
    ["delta", () => Mechanism.gaussian({ epsilon: 1, delta: 1 })],
    ["delta", () => Mechanism.gaussian({ epsilon: 1, delta: 0 })],
    ["delta", () => Mechanism.gaussian({ epsilon: 1, delta: -1e-6 })],
    ["rho", () => Mechanism.gaussian({ rho: NaN })],
    ["epsilon", () => Mechanism.gaussian({ rho: 1, epsilon: 1 } as any)],
    ["times", () => counting(1).pipe(Mechanism.repeat(2.5))],
    ["max", () => numbers.pipe(Query.sum((x) => x, { min: 2, max: 1 }))],
    [
      "query",
      () =>
        Mechanism.laplace({ epsilon: 1 })(
          numbers.pipe(Query.vectorSum((x) => [x], { dimension: 1, norm: "L2", bound: 1 })) as any
        )
    ],
    ["reason", () => Mechanism.assumeUnsafe({ cost: { epsilon: 1 }, reason: "" }, () => 0)],
    [
      "neighbours",
      () =>
        Mechanism.all([
          counting(1),
          Query.rows({ neighbours: "replace" }).pipe(Query.count(), Mechanism.laplace({ epsilon: 1 }))
        ])
    ]
  ])("name %s when it is wrong", (parameter, build) => {
    expect(build).toThrow(expect.objectContaining({ _tag: "InvalidParameter", parameter }))
  })
})

describe("noise", () => {
  it("is calibrated by the exact Gaussian curve, also where the classical formula fails", () => {
    const sigma = (epsilon) => noiseOf(numbers.pipe(Query.count(), Mechanism.gaussian({ epsilon, delta: 1e-5 }))).sigma
    expect([sigma(1), sigma(10)]).toEqual([expect.closeTo(3.7306, 4), expect.closeTo(0.4999, 4)])
    expect(Math.exp(GaussianCurve.logDelta(1 / sigma(10), 10))).toBeLessThanOrEqual(1e-5)
  })

  it("is calibrated to ρ and to ε exactly, or a rounding above", () => {
    expect(noiseOf(numbers.pipe(Query.count(), Mechanism.gaussian({ rho: 0.125 }))).sigma).toBe(2)
    expect(noiseOf(counting(0.1)).scale).toBe(10)
    expect(noiseOf(counting(3)).scale).toBe(0.33333333333333337)
  })

  it("leaves every output on the public grid, whatever the input", async () => {
    const sum = numbers.pipe(Query.sum((x) => x, { min: 0, max: 1 }))
    const { grid } = Query.sensitivity(sum)
    for (const noisy of [
      Mechanism.laplace({ epsilon: 1 })(sum),
      Mechanism.gaussian({ epsilon: 1, delta: 1e-6 })(sum)
    ] as Array<any>) {
      for (const rows of [[0], [1], [Math.PI / 4]]) {
        const outputs = await releaseOn(rows, noisy.pipe(Mechanism.repeat(500)))
        expect(outputs.filter((output) => !Number.isInteger(output / grid))).toEqual([])
      }
    }
  })

  it("selects among scores that would overflow or underflow an exponential", async () => {
    const pick = (utilities) =>
      numbers.pipe(
        Query.scores([0, 1], (_, index) => utilities[index], { min: -1, max: 1 }),
        Mechanism.exponential({ epsilon: 1 }),
        Mechanism.repeat(300)
      )
    expect(new Set(await releaseOn(Array(2000).fill(0), pick([0, 1])))).toEqual(new Set([1]))
    expect(new Set(await releaseOn(Array(2000).fill(0), pick([-1, -0.9995])))).toEqual(new Set([0, 1]))
  })
})

describe("composition", () => {
  it("runs a chain of 50,000 steps without a stack", async () => {
    let chain: any = Mechanism.succeed(0)
    for (let step = 0; step < 50_000; step++)
      chain = chain.pipe(Mechanism.flatMap((n: number) => Mechanism.succeed(n + 1)))
    expect(await releaseOn([], chain)).toBe(50_000)
  })

  it("threads answers through bind and iterate", async () => {
    const above = (least: number) =>
      numbers.pipe(
        Query.filter((x) => x > least),
        Query.count(),
        Mechanism.laplace({ epsilon: sharp })
      )
    const both = Mechanism.Do.pipe(
      Mechanism.bind("first", () => above(3)),
      Mechanism.bind("second", ({ first }) => above(first))
    )
    expect(await releaseOn([1, 2, 3, 4, 5], both)).toEqual({ first: 2, second: 3 })
    const loop = Mechanism.iterate({ times: 3, initial: 1 }, above)
    expect(await releaseOn([1, 2, 3, 4, 5], loop)).toBe(4)
    expect(Mechanism.cost(loop)).toEqual(Cost.pure(3000))
  })

  it("stops a loop whose rounds change their cost", async () => {
    const loop = Mechanism.iterate({ times: 2, initial: 0 }, (_, round) => counting(1 + round))
    await expect(releaseOn([1], loop)).rejects.toMatchObject({ _tag: "InvalidParameter", parameter: "step" })
  })

  it("charges a repeat as that many single releases, and ε²/8 only to the exponential mechanism", async () => {
    const counts = numbers.pipe(Query.countBy((x) => x, [1, 2]))
    const spentOn = (mechanism) =>
      run(
        Effect.gen(function* () {
          const source = yield* Source.fromRows([1], { rho: 100 })
          yield* Source.release(source, mechanism.pipe(Mechanism.repeat(10)) as any)
          return yield* Source.spent(source)
        }) as any
      )
    expect(await spentOn(counts.pipe(Mechanism.exponential({ epsilon: 1 })))).toEqual(Cost.zcdp(1.25))
    expect(await spentOn(counts.pipe(Mechanism.exponentialSamples({ epsilon: 1 }, 2)))).toEqual(Cost.zcdp(2.5))
    expect(await spentOn(counts.pipe(Mechanism.permuteAndFlip({ epsilon: 1 })))).toEqual(Cost.zcdp(5))
    expect(await spentOn(counting(1))).toEqual(Cost.zcdp(5))
  })

  it("explains a plan with each step's noise and cost", () => {
    const plan = Mechanism.all({ once: counting(0.1), more: counting(0.5).pipe(Mechanism.flatMap(() => counting(1))) })
    expect(Mechanism.explain(plan).split("\n")).toEqual([
      "all of [ε = 0.6 and more]",
      "├─ once: Laplace release of count, scale 10, L1 sensitivity 1 [ε = 0.1]",
      "└─ more: all of [ε = 0.5 and more]",
      "   ├─ Laplace release of count, scale 2, L1 sensitivity 1 [ε = 0.5]",
      "   └─ steps chosen from earlier answers [charged one by one]"
    ])
    expect(Mechanism.cost(plan)).toBeUndefined()
  })
})

describe("partitions", () => {
  const exactCount = Query.rows<any>().pipe(Query.count(), Mechanism.laplace({ epsilon: sharp }))

  it("charge the dearest cells that a person can be in", () => {
    const priced = (maxCells) =>
      Mechanism.cost(Mechanism.partition({ by: (x) => x, keys: [1, 3, 2], maxCells }, counting))
    expect([priced(1), priced(2), priced(9)]).toEqual([3, 5, 6].map(Cost.pure))
  })

  it("put a row in each cell once, and in no more cells than were paid for", async () => {
    const cells = Mechanism.partition({ by: (row) => row, keys: ["a", "b", "c"], maxCells: 2 }, () => exactCount)
    expect([...(await releaseOn([["a", "a", "x", "b", "c"], "c"], cells)).values()]).toEqual([1, 1, 1])
  })

  it("keep a person to their first cells, in later rounds too", async () => {
    const count = Query.people<any>({ maxRows: 9 }).pipe(Query.count(), Mechanism.laplace({ epsilon: 9 * sharp }))
    const later = Mechanism.succeed(0).pipe(
      Mechanism.flatMap(() => count),
      Mechanism.cap({ epsilon: 9 * sharp })
    )
    const cells = Mechanism.partition({ by: (row: string) => row[1], keys: ["a", "b"] }, () =>
      Mechanism.all([count, later])
    )
    expect([...(await releaseOn(["1a", "1b", "1a", "2b"], cells, { person: (row) => row[0] })).values()]).toEqual([
      [2, 2],
      [1, 1]
    ])
  })

  it("see an adaptive cell only as its cap", () => {
    const adaptive = counting(1).pipe(Mechanism.flatMap(() => counting(1)))
    expect(() => Mechanism.partition({ by: (x) => x, keys: [1] }, () => adaptive)).toThrow(/under Mechanism.within/)
  })

  it("refuse replace-one neighbours, also behind a filter", async () => {
    const count = Query.rows({ neighbours: "replace" }).pipe(Query.count(), Mechanism.laplace({ epsilon: 1 }))
    expect(() => Mechanism.partition({ by: (x) => x, keys: [1] }, () => count)).toThrow(/^neighbours/)
    const hidden = Mechanism.partition({ by: (x) => x, keys: [1] }, () =>
      Mechanism.adaptive({ epsilon: 1 }, (spend) => spend(count))
    )
    await expect(releaseOn([1], hidden, { neighbours: "replace" })).rejects.toMatchObject({
      _tag: expect.stringMatching(/Invalid|Refused/)
    })
  })
})

it("shows its event frozen at every depth, since ledgers price the same objects", () => {
  const count = Query.rows().pipe(Query.count(), Mechanism.laplace({ epsilon: 1 }))
  const both = Mechanism.all([count, count])
  const { steps }: any = Mechanism.event(both)
  expect(() => steps.pop()).toThrow(TypeError)
  expect(() => (steps[0].cost.amount.numerator = 0n)).toThrow(TypeError)
  expect(Mechanism.cost(both)).toMatchObject({ epsilon: 2 })
})
