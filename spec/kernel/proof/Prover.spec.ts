import { readdirSync } from "node:fs"
import { join } from "node:path"
import { Effect } from "effect"
import { Proof } from "epsilonic"
import { audit, exactLoss } from "epsilonic/laws"
import { describe, expect, it } from "vitest"
import { command } from "../../../src/cli/commands/prove.ts"
import { partsOf } from "../../../src/prover/Program.ts"
import { findingOf } from "../../../src/prover/Finding.ts"
import { check } from "../../../src/checker/Checker.ts"
import { epsilonic, root, scratch } from "../../support/cli.ts"

const { emit, update, when } = Proof
const pathOf = (name) => join(root, "examples/proofs", name)
const example = async (name): Promise<Proof.Program> => (await import(pathOf(name))).default
const examplesIn = (folder) => readdirSync(pathOf(folder)).map((file) => `${folder}/${file}`)
const prove = (path, flags = {}): Promise<any> =>
  Effect.runPromise(Effect.suspend(() => command.run({ operands: [path], flags, progress: () => {} })))

/** Dwork and Roth's Sparse, which draws a new threshold after each hit. */
const resampling = (epsilon, maxHits, claim = epsilon) =>
  Proof.program({
    claim: { epsilon: claim },
    start: (laplace) => ({ bar: laplace((2 * maxHits) / epsilon), left: maxHits }),
    step: ({ bar, left }, query, laplace) =>
      when(
        query.plus(laplace((4 * maxHits) / epsilon)).atLeast(bar),
        emit(true, { left: left.minus(1), bar: laplace((2 * maxHits) / epsilon) }),
        emit(false)
      ),
    until: ({ left }) => left.atMost(0)
  })

describe("a sound program", () => {
  it.each(examplesIn("sound"))("%s is proved at its published cost", async (name) => {
    const epsilon = name.includes("smart-sum") ? 2 : 1
    expect(Proof.prove(await example(name))).toMatchObject({ proved: true, epsilon, claim: epsilon })
  })

  it.each(["gap-sparse-vector", "noisy-max"])("%s survives an audit of its hardest inputs", async (name) => {
    const report = await audit(Proof.auditTarget(await example(`sound/${name}.ts`)), { samples: 15_000 })
    expect([report.violated, report.epsilonLowerBound > 0]).toEqual([false, true])
  })

  it("is proved at any ε and any number of hits, and not at a hair less", () => {
    for (const epsilon of [1e-7, 0.07, 0.3, 1 / 3, 11]) {
      for (const maxHits of [1, 7, 1e9]) expect(Proof.prove(resampling(epsilon, maxHits)).proved).toBe(true)
    }
    expect(Proof.prove(resampling(0.3, 7, 0.2999999999))).toMatchObject({ proved: false, epsilon: 0.3 })
  })

  it("may give each hit noise of its own", () => {
    const halving = Proof.program({
      claim: { epsilon: 1 },
      start: (laplace) => ({ bar: laplace(2), hits: 0 }),
      step: ({ bar, hits }, query, laplace) => {
        const test = (scale) => when(query.plus(laplace(scale)).above(bar), emit(1, { hits: hits.plus(1) }), emit(0))
        return when(hits.below(1), test(8), test(16))
      },
      until: ({ hits }) => hits.atLeast(3)
    })
    expect(Proof.prove(halving)).toMatchObject({ proved: true, epsilon: 1 })
  })

  it("may need large shifts", () => {
    const sumOfTen = Proof.program({
      claim: { epsilon: 2 },
      start: () => ({ sum: 0, seen: 0 }),
      step: ({ sum, seen }, query) => update({ sum: sum.plus(query), seen: seen.plus(1) }),
      until: ({ seen }) => seen.atLeast(10),
      finish: ({ sum }, laplace) => emit(sum.plus(laplace(8)))
    })
    expect(Proof.prove(sumOfTen)).toMatchObject({ proved: true, epsilon: 1.25 })
  })

  it("has a proof that says which draw moves, where, by how much and at what cost", async () => {
    const messageOf = async (name) => Proof.prove(await example(`sound/${name}.ts`)).message
    expect(await messageOf("gap-sparse-vector")).toContain(
      "At a step where query + noise2 − bar ≥ 0 and hits < 1:\n  noise2 (scale 8) moves by 1 − Δquery, which costs up to 0.25"
    )
    expect(await messageOf("monotone-sparse-vector")).toContain("if the answers move down, no draw moves")
    expect(await messageOf("smart-sum")).toContain("moves by −Δblock − Δquery")
    expect(await messageOf("noisy-max")).toContain("No draw moves before the last step that takes one of these")
  })
})

describe("a broken program", () => {
  it.each(examplesIn("broken"))("%s is not proved", async (name) => {
    expect(Proof.prove(await example(name)).proved).toBe(false)
  })

  it("is told what cannot be aligned", async () => {
    const conflictsOf = async (name) => Proof.prove(await example(`broken/${name}.ts`)).message.split(/aligned.*:\n/)[1]
    expect(await conflictsOf("smart-sum")).toBe("  the output query + blocks + block")
    expect(await conflictsOf("no-query-noise")).toBe("  the test query − bar ≥ 0\n  the test query − bar < 0")
    expect(await conflictsOf("gap-sparse-vector")).toContain("the output query + noise2")
  })

  /** These two leak only in rare events, which take an audit too many runs for a test. So the event is summed. */
  it.each([
    ["gap-sparse-vector", 0],
    ["adaptive-sparse-vector", 16]
  ])("%s loses more than its claim on inputs that the prover found", async (name, margin) => {
    const ratioOf = (scale) => Math.exp(-1 / scale)
    const mass = (scale, k) => ((1 - ratioOf(scale)) / (1 + ratioOf(scale))) * ratioOf(scale) ** Math.abs(k)
    const below = (scale, k) => (k <= 0 ? ratioOf(scale) ** (1 - k) / (1 + ratioOf(scale)) : 1 - below(scale, 1 - k))
    // Every answer but the last misses, and the last emits `value`.
    const chanceOn = (answers, value) => {
      const last = answers.at(-1)
      let chance = 0
      for (let bar = -90; bar <= 110; bar++) {
        const notFar = (answer) => (margin ? below(8, bar + margin - answer) : 1)
        const misses = answers.slice(0, -1).reduce((p, answer) => p * notFar(answer) * below(4, bar - answer), 1)
        const asValue = value >= bar + margin ? mass(margin ? 8 : 4, value - last) : 0
        const asGap = margin ? notFar(last) * mass(4, value + bar - last) : 0
        chance += mass(2, bar - 10) * misses * (asValue + asGap)
      }
      return chance
    }
    const { pairs } = Proof.auditTarget(await example(`broken/${name}.ts`))
    const values = [10, 11, 12].map((value) => value + margin)
    const losses = pairs.flatMap(([a, b]) => values.map((value) => Math.log(chanceOn(a, value) / chanceOn(b, value))))
    expect(Math.max(...losses)).toBeGreaterThan(1)
  })

  it.each(["no-query-noise", "unlimited-hits", "unscaled-noise", "partial-sum", "smart-sum", "noisy-max"])(
    "%s is refuted on inputs that the prover found",
    async (name) => {
      const { json, refuted } = await prove(pathOf(`broken/${name}.ts`))
      expect([refuted, json.proved, json.refuted]).toEqual([true, false, true])
      const [first, second] = json.audit.witness.pair
      const sizes = first.map((answer, index) => Math.abs(answer - second[index]))
      expect(name.includes("sum") ? sizes.reduce((a, b) => a + b) : Math.max(...sizes)).toBe(1)
    }
  )

  const seen = (_, query) => emit("seen", { last: query })
  it.each<[string, object]>([
    ["until", { step: seen, until: ({ last }) => last.atLeast(10) }],
    ["a silent halt", { queries: "one", step: (_, query) => when(query.below(-3), Proof.halt(), update()) }],
    ["finish", { step: seen, finish: ({ last }) => when(last.above(10), emit(1), emit(0)) }],
    [
      "until, a step late",
      { step: ({ last }, query) => update({ last: query, older: last }), until: ({ older }) => older.atMost(-7) }
    ],
    [
      "a flag that later steps show",
      {
        step: ({ last, older }, query) =>
          when(query.atLeast(5), emit(older, { last: 1, older: last }), emit(older, { last: 0, older: last }))
      }
    ],
    ["an outer test", { step: (_, query) => when(query.atLeast(5), when(query.above(0), emit(1), emit(2)), emit(3)) }]
  ])("that leaks with no noise through %s is refuted", async (_, parts) => {
    const leaky = Proof.program({ claim: { epsilon: 1 }, start: () => ({ last: 0, older: 0 }), ...parts } as any)
    expect((await audit(Proof.auditTarget(leaky), { samples: 300, shrink: false })).violated).toBe(true)
  })

  it("may be noisy max with gap, which ties make false on whole-number noise", async () => {
    const withGap = Proof.program({
      claim: { epsilon: 4 },
      start: () => ({ best: 0, second: -1e9, winner: 0, index: 0 }),
      step: ({ best, second, index }, query, laplace) => {
        const noisy = query.plus(laplace(2 / 4))
        const next = { index: index.plus(1) }
        const behind = when(noisy.above(second), update({ ...next, second: noisy }), update(next))
        const lead = { ...next, best: noisy, winner: index }
        return when(index.atMost(0), update(lead), when(noisy.above(best), update({ ...lead, second: best }), behind))
      },
      finish: ({ winner, best, second }) => emit({ winner, gap: best.minus(second) })
    })
    expect(Proof.prove(withGap).proved).toBe(false)
    const pairs = [
      [
        [0, 0, 1, 1],
        [1, 1, 0, 0]
      ] as const
    ]
    const loss = await exactLoss<ReadonlyArray<number>>({ ...Proof.auditTarget(withGap), pairs }, { tolerance: 1e-5 })
    expect(loss.epsilon.lower).toBeGreaterThan(5)
    expect(loss.outputs.join()).toContain("winner: 2, gap: 0")
  })
})

it("says when it gave up, and when a counter is not whole", () => {
  const wide = Proof.program({
    claim: { epsilon: 30 },
    step: (_, query, laplace) => Proof.halt(Array.from({ length: 30 }, () => query.plus(laplace(1))))
  })
  expect(Proof.prove(wide).message).toContain("reached its limit of work")
  const quarters = Proof.program({
    claim: { epsilon: 2 },
    start: () => ({ spent: 0 }),
    step: ({ spent }, query, laplace) => emit(query.plus(laplace(1)), { spent: spent.plus(0.25) }),
    until: ({ spent }) => spent.atLeast(0.5)
  })
  expect(Proof.prove(quarters).message).toContain("rescale spent")
})

describe("the checker turns down", () => {
  const proofOf = async (name) => {
    const parts = partsOf(await example(`sound/${name}.ts`))
    const certificate = findingOf(parts).certificate as any
    expect(check(parts.syntax, certificate)).toEqual({ numerator: 1n, denominator: 1n })
    return { syntax: parts.syntax, certificate }
  }
  it("a program whose scales are not positive", async () => {
    const { syntax, certificate } = await proofOf("sparse-vector")
    const scales = syntax.step.scales.map((scale) => ({ ...scale, numerator: -scale.numerator }))
    expect(check({ ...syntax, step: { ...syntax.step, scales } }, certificate)).toBeUndefined()
  })

  const mapReplies = (certificate, change) => ({
    ...certificate,
    nodes: certificate.nodes.map((node) => ({ ...node, replies: change(node.replies) }))
  })

  it("a shift that leaves the grid, and a move with no reply", async () => {
    const { syntax, certificate } = await proofOf("sparse-vector")
    const halved = (replies) => replies.map((reply) => ({ ...reply, shifts: reply.shifts.map((shift) => shift / 2) }))
    expect(check(syntax, mapReplies(certificate, halved))).toBeUndefined()
    expect(() =>
      check(
        syntax,
        mapReplies(certificate, (replies) => replies.slice(0, 1))
      )
    ).toThrow(TypeError)
  })

  it("a negative price, and a price beside marks", async () => {
    const { syntax, certificate } = await proofOf("noisy-max")
    const countdown = { constant: { numerator: 0n, denominator: 1n }, variables: [] }
    expect(check(syntax, { ...certificate, reserve: { countdown, price: 0n } })).toBeUndefined()
    const sum = await proofOf("partial-sum")
    expect(check(sum.syntax, { ...sum.certificate, reserve: { countdown, price: 1n } })).toBeDefined()
    expect(check(sum.syntax, { ...sum.certificate, reserve: { countdown, price: -1n } })).toBeUndefined()
  })

  it("marks in a program that may halt before the last of them", async () => {
    const { syntax, certificate } = await proofOf("noisy-max")
    const { tree } = syntax.step as any
    // This branch is never taken, so nothing but its halting stands against the certificate.
    const never = {
      form: { constant: { numerator: -1n, denominator: 1n }, query: 0, variables: [], draws: [] },
      isStrict: false
    }
    const withBranch = (halts) => {
      const trail = { test: never, passed: { ...tree.failed.failed, halts }, failed: tree.failed.failed }
      return { ...syntax, step: { ...syntax.step, tree: { ...tree, failed: { ...tree.failed, failed: trail } } } }
    }
    expect([false, true].map((halts) => check(withBranch(halts), certificate) !== undefined)).toEqual([true, false])
  })
})

describe("the command", () => {
  it("gives the proved cost, also when it is above the claim", async () => {
    const { code, stdout } = await epsilonic("prove", pathOf("sound/smart-sum.ts"), "--json")
    expect([code, JSON.parse(stdout)]).toMatchObject([0, { proved: true, epsilon: 2, audit: null }])
    expect((await prove(pathOf("broken/partial-sum.ts"))).json).toMatchObject({ proved: false, epsilon: 2, claim: 1 })
  })

  it("does not call a true claim refuted when it cannot prove it", async () => {
    const greatest = scratch().write(
      "greatest.mjs",
      `import { Proof } from ${JSON.stringify(join(root, "src/index.ts"))}
      const { emit, update, when } = Proof
      export default Proof.program({
        claim: { epsilon: 1 },
        start: () => ({ best: 0 }),
        step: ({ best }, query) => when(query.above(best), update({ best: query }), update()),
        finish: ({ best }, laplace) => emit(best.plus(laplace(1)))
      })`
    )
    const { json, text, refuted, inconclusive } = await prove(greatest, { samples: "3000" })
    expect([refuted, inconclusive]).toEqual([false, true])
    expect(json).toMatchObject({ proved: false, epsilon: null, refuted: false })
    expect(text).toMatch(/neither proved nor refuted/)
  })

  it("refuses a module that is no program, and a bad number of samples", async () => {
    await expect(prove(scratch().write("other.mjs", "export default 3"))).rejects.toThrow(/made by Proof.program/)
    await expect(prove(pathOf("sound/alarm.ts"), { samples: "0.5" })).rejects.toThrow(/--samples must be/)
  })
})
