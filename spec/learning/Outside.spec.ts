import { Effect, Stream } from "effect"
import {
  Attack,
  Base,
  Environment,
  Learner,
  lsviUcb,
  Policy,
  privateLsviUcb,
  privateUcbvi,
  progress,
  simulate,
  told,
  ucb
} from "epsilonic/learning"
import { Suite, Suites } from "epsilonic/laws"
import { describe, expect, it, vi } from "vitest"
import { epsilonic, runScript, scratch } from "../support/cli.ts"
import { failure, run } from "../support/release.ts"

const clinic = Environment.clinic()
const coins = Environment.bandit({ means: [0.3, 0.7] })

/** The environment, with some of its world's functions answering by promises. */
const promising = (environment, names: ReadonlyArray<string>, more = {}) => ({
  ...environment,
  start: async (random) => {
    const world = environment.start(random)
    return {
      ...world,
      ...Object.fromEntries(names.map((name) => [name, async (...args) => world[name](...args)])),
      ...more
    }
  }
})

describe("an asynchronous environment", () => {
  it.each(["arrive", "reward", "next", "arrive reward next"])(
    "gives the very run of its synchronous twin: %s",
    async (names) => {
      const rest = { learner: privateLsviUcb({ epsilon: 20, delta: 1e-5 }), rounds: 600 }
      const { curve } = await run(simulate({ environment: promising(clinic, names.split(" ")), ...rest }))
      expect(curve).toEqual((await run(simulate({ environment: clinic, ...rest }))).curve)
    }
  )

  it("may promise only some of its answers, and none in the first round", async () => {
    const start = (random) => {
      const world = clinic.start(random)
      let calls = 0
      const sometimes =
        (name) =>
        (...args) =>
          ++calls > 20 && calls % 5 === 0 ? Promise.resolve(world[name](...args)) : world[name](...args)
      return { ...world, arrive: sometimes("arrive"), reward: sometimes("reward"), next: sometimes("next") }
    }
    const rest = { learner: privateLsviUcb({ epsilon: 20, delta: 1e-5 }), rounds: 600 }
    const { curve } = await run(simulate({ environment: { ...clinic, start }, ...rest }))
    expect(curve).toEqual((await run(simulate({ environment: clinic, ...rest }))).curve)
  })

  it("can check a learner's contract", async () => {
    const environment = promising(clinic, ["arrive", "reward", "next"])
    const verdicts = await Suite.run(Suites.learner(lsviUcb(), { environment, rounds: 20 }))
    expect(JSON.stringify(verdicts).match(/"passed"/g)).toHaveLength(6)
  })

  it("faces an adversary as its twin does", async () => {
    const rest = { learner: ucb(), adversary: Attack.targeted(Attack.mirror(), { budget: 20 }), rounds: 500 }
    const { curve } = await run(simulate({ environment: promising(coins, ["reward"]), ...rest }))
    expect(curve.at(-1).corruption.sum).toBeGreaterThan(0)
    expect(curve).toEqual((await run(simulate({ environment: coins, ...rest }))).curve)
  })

  it.each([
    [() => "1", /a reward must be a number/],
    [() => Effect.succeed(1), /a reward must be a number/]
  ])("is refused if a reward cannot be read: %#", async (reward, message) => {
    const environment = promising(coins, [], { reward })
    expect((await failure(simulate({ environment, learner: ucb(), rounds: 9 }))).message).toMatch(message)
  })

  it("is closed after its last round, a rejection, a timeout, or a stream that is left", async () => {
    const close = vi.fn()
    const under = (more = {}) => ({ environment: promising(coins, [], { close, ...more }), learner: ucb(), rounds: 9 })
    await run(simulate(under()))
    await expect(run(simulate(under({ reward: () => Promise.reject(new Error("lost")) })))).rejects.toThrow("lost")
    await failure(Effect.timeout(simulate(under({ reward: () => new Promise(() => {}) })), 5))
    await run(Stream.runHead(progress(under())))
    expect(close).toHaveBeenCalledTimes(4)
  })
})

it("learns when to stop in a simulator that ends early and knows no regret", async () => {
  // Stopping pays 0.6 and going on 0.5, so the best policy stops at the last step.
  const environment = Environment.stepped({
    name: "cashing out",
    problem: { states: 1, actions: 2, steps: 4, rewards: { min: 0, max: 1 } },
    start: () => ({ reset: () => 0, step: (action) => ({ state: 0, reward: [0.6, 0.5][action], done: action === 0 }) })
  })
  const learner = told(Base.ucbvi(), { corruption: 0 })
  const { regret, reward, policy } = await run(simulate({ environment, learner, rounds: 3000 }))
  expect(regret).toBeUndefined()
  expect(reward / 3000).toBeGreaterThan(1.9)
  expect([0, 1, 2, 3].map((step) => policy.act(0, step))).toEqual([1, 1, 1, 0])
})

/** The last episode that a learner is shown. */
const shownIn = async (environment) => {
  let shown
  const observe = ({ states, rewards }) => void (shown = { states: [...states], rewards: [...rewards] })
  const learner = { name: "spy", start: () => ({ policy: () => ({ act: () => 0 }), observe }) }
  await run(simulate({ environment, learner, rounds: 2 }))
  return shown
}
const problem = { states: 3, actions: 1, steps: 3, rewards: { min: -5, max: -1 } }
const own = (world, more = {}) => ({
  problem: { ...problem, ...more },
  start: () => ({ arrive: () => 0, reward: () => -2, next: () => 0, ...world })
})
const stepping = (result) =>
  Environment.stepped({ name: "", problem, start: () => ({ reset: () => 0, step: () => result }) })

describe("a world's answers", () => {
  it("are clipped where they show rounding or unbounded noise", async () => {
    const paying = (rewards, more?) => shownIn(own({ reward: (_state, _action, step) => rewards[step] }, more))
    expect((await paying([-1 + 1e-7, -5 - 1e-7, -2])).rewards).toEqual([-1, -5, -2])
    expect((await paying([0, -99, 7], { isUnbounded: true })).rewards).toEqual([0, -17, 7])
  })

  it("are clipped for a private learner, and raise no error", async () => {
    const environment = own({ reward: (_state, _action, step) => [Number.NaN, -Infinity, 7][step] })
    const simulation = simulate({ environment, learner: privateUcbvi({ epsilon: 1 }), rounds: 1 })
    expect((await run(simulation)).reward).toBe(-7)
  })

  it.each([
    own({ next: () => null }, { endsEarly: true }),
    ...["done", "terminated", "truncated"].map((flag) => stepping({ state: 1, reward: -2, done: false, [flag]: true }))
  ])("may end an episode: %#", async (environment) => {
    expect(await shownIn(environment)).toEqual({ states: [0], rewards: [-2] })
  })

  it("may leave the states after the last step", async () => {
    expect((await shownIn(own({ next: (state) => state + 1 }))).states).toEqual([0, 1, 2])
  })

  it.each([
    [own({ arrive: () => 3 }), /state must be a whole number from 0 to 2, but is 3/],
    [own({ reward: () => 7 }), /reward must be from -5 to -1.*, but is 7/],
    [own({ reward: async () => Number.NaN }), /reward must be from -5 to -1.*, but is NaN/],
    [own({ reward: () => Infinity }, { isUnbounded: true }), /reward must be finite/],
    [own({ next: () => 0.5 }), /state must be a whole number from 0 to 2, but is 0.5/],
    [own({ next: () => null }), /endsEarly must be true/],
    [stepping({ observation: 1, reward: -2 }), /the result of `step` must be/],
    [stepping([1, -2, false, false, {}]), /the result of `step` must be/]
  ])("are refused by their cause: %#", async (environment, message) => {
    await expect(shownIn(environment)).rejects.toThrow(message)
  })
})

const python = process.env.EPSILONIC_TEST_PYTHON

describe.skipIf(!python)("Gymnasium's frozen lake", () => {
  if (python) process.env.PYTHON = python

  it("is crossed by the example", async () => {
    const { stdout } = await runScript("examples/gymnasium/train.ts")
    expect(stdout).toMatch(/2000 episodes: (4\d\d|500) of the last 500.*\n.*going (down|right)/)
  })

  it("runs as an experiment, which reports reward in place of regret", async () => {
    const { stdout } = await epsilonic("run", "examples/gymnasium/lake.json", "--out", scratch().path("out"), "--json")
    const { uniform, ucbvi } = JSON.parse(stdout).results
    expect(ucbvi).not.toHaveProperty("regret")
    expect(ucbvi.reward).toBeGreaterThan(10 * uniform.reward + 100)
  })
})

/** Plays its two arms in turn, learns slowly, and lists the arms that it is shown. */
const slow = (shown: Array<number>) => ({
  name: "slow",
  start: () => ({
    policy: () => Policy.arm(shown.length % 2),
    observe: async ({ actions: [action] }: any) => {
      await new Promise((resolve) => setTimeout(resolve, 2))
      shown.push(action)
    }
  })
})

it("waits for an agent that learns asynchronously", async () => {
  const shown = []
  await run(simulate({ environment: coins, learner: slow(shown), rounds: 4 }))
  expect(shown).toEqual([0, 1, 0, 1])
})

it("does not teach an episode that an interruption left with the policy before", async () => {
  const shown = []
  const service = await run(Learner.serve(slow(shown), { problem: coins.problem, rounds: 9 }))
  service.act(0)
  await failure(Effect.timeout(service.observe({ rewards: [1] }), 0))
  for (let user = 0; user < 2; user++) {
    service.act(0)
    await run(service.observe({ rewards: [1] }))
  }
  expect([shown, service.counters()]).toEqual([[0, 1], { skipped: 1 }])
})

it("refuses contexts whose features are too long for a learner to read", async () => {
  const features = (_context, action) => [action ? 9 : 2]
  const environment = Environment.contextual({ actions: 2, weights: [0.1], context: () => 0, features })
  expect((await failure(simulate({ environment, learner: lsviUcb(), rounds: 9 }))).message).toMatch("norm of features")
})
