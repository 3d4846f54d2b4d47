/** The two ways to write a learner: a fold, and a curator's script. */
import { Effect } from "effect"
import { Billboard, Cost, Query } from "epsilonic"
import { Curator, Environment, Learner, Policy, SeededRandom, simulate } from "epsilonic/learning"
import { describe, expect, it } from "vitest"
import { failure, run } from "../support/release.ts"

describe("a fold", () => {
  const environment = Environment.bandit({ means: [1, 0.5], noise: "none" })
  const play = (fold, rounds = 4) =>
    simulate({ environment, learner: { name: "fold", start: Learner.fold(fold) }, rounds })

  it.each([(memory) => memory, Effect.succeed, async (memory) => memory])(
    "may keep its episodes, and update at once, by an effect or by a promise: %#",
    async (give) => {
      const { counters, regret } = await run(
        play({
          initial: () => [],
          choose: (past, { problem }) => Policy.arm(past.length % problem.actions),
          update: (past, episode) => give([...past, episode]),
          counters: (past) => ({ ...past.map(({ rewards }) => rewards[0]) })
        })
      )
      expect([counters, regret]).toEqual([{ 0: 1, 1: 0.5, 2: 1, 3: 0.5 }, 1])
    }
  )

  const mixing = (...weights) => ({
    initial: () => 0,
    choose: () => weights.map((weight, arm) => [Policy.arm(arm), weight]),
    update: () => 0
  })

  it("plays the distribution that it forecasts", async () => {
    const visited = []
    const agent = Learner.fold(mixing(0.8, 0.2))({ random: new SeededRandom(1) })
    Learner.forecast(agent, (policy, probability) => visited.push([policy.act(0, 0), probability]))
    expect(visited.flat()).toEqual([0, 0.8, 1, 0.2])
    expect((await run(play(mixing(0.8, 0.2), 20_000))).regret / 20_000).toBeCloseTo(0.1, 2)
  })

  it.each([[[0.5, 0.4]], [[1.5, -0.5]], [[Number.NaN, 1]], [[]]])("refuses the probabilities %j", async (weights) => {
    expect((await failure(play(mixing(...weights)))).message).toMatch(/sum of a choice's probabilities/)
  })
})

describe("a script", () => {
  const exact = { epsilon: 1e6 }
  const total = Query.rows<number>({ neighbours: "replace" }).pipe(Query.sum((row) => row, { min: 0, max: 9, step: 1 }))
  const open = (body) => Billboard.central(Billboard.make(exact, Curator.script(body))).open

  it("waits for the users of each posting, pays once for all batches, and leaves its last posting up", async () => {
    const running = await run(
      open(function* (board) {
        const batches = yield* Curator.batches(board, total, exact)
        const first = yield* batches.run("first", 2)
        const second = yield* batches.run(`after ${first}`, 3)
        yield* Curator.post(`after ${second}`, 1)
      })
    )
    const shown = []
    for (const row of [1, 2, 3, 4, 5, 6, 7, 8]) {
      shown.push(running.view())
      if (running.append(row)) await run(running.update)
    }
    expect(shown.join()).toBe("first,first,after 3,after 3,after 3,after 12,after 12,after 12")
    expect(running.receipt().spent).toEqual(Cost.pure(1e6))
  })

  it("takes up again at the effect that was interrupted", async () => {
    const answers = [Effect.never, Effect.succeed("the answer")]
    const running = await run(
      open(function* () {
        yield* Curator.post("none yet", 1)
        yield* Curator.post(yield* Effect.suspend(() => answers.shift()), 1)
      })
    )
    running.append(0)
    await failure(Effect.timeout(running.update, 1))
    await run(running.update)
    expect(running.view()).toBe("the answer")
  })

  it.each([
    [function* () {}, /posts a state before it ends/],
    [
      function* () {
        yield* Curator.post(0, 0)
      },
      /users must be 1 or more/
    ],
    [
      function* (board) {
        yield* Curator.batches(board, total, { epsilon: 2e6 })
      },
      /needs ε = 2000000/
    ]
  ])("fails with the cause: %#", async (body, message) => {
    expect((await failure(open(body))).message).toMatch(message)
  })

  it("can spend every share of a budget", async () => {
    const spent = (amounts) =>
      Billboard.central(
        Billboard.make(
          { rho: 0.07 },
          Curator.script(function* (board) {
            for (const rho of amounts) yield* board.router({ rho })
            yield* Curator.post(board.remaining().rho, 1)
          })
        )
      ).open
    const thirds = Array.from({ length: 3 }, () => Curator.share(0.07, 0.9, 3))
    expect((await run(spent([Curator.share(0.07, 0.1), ...thirds]))).view()).toBeLessThan(1e-12)
  })
})
