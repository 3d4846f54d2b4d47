import { Attack, Base, cobe, Environment, lsviUcb, Policy, SeededRandom, told } from "epsilonic/learning"
import { expect, test } from "vitest"
import { shrinking, twoStates } from "../../../examples/experiments/corrupted-parts.ts"
import { gramOf, optimalDesign } from "../../../src/learning/linear/OptimalDesign.ts"
import { bandit, chain, play, refusal } from "./support.ts"

test("a design keeps every variance within twice the rank, also for arms in a subspace", () => {
  const random = new SeededRandom(1)
  for (const rank of [1, 3, 8]) {
    const arms = Array.from({ length: 200 }, () => {
      const free = Array.from({ length: rank }, () => random.normal() ** 3)
      return [...free, free[0], 0]
    })
    const design = optimalDesign(arms)
    const gram = gramOf(design, design.weights)
    expect(design.rank).toBe(rank)
    expect(design.weights.reduce((sum, weight) => sum + weight)).toBeCloseTo(1)
    expect(Math.max(...design.vectors.map((vector) => gram.inverseForm(vector)))).toBeLessThanOrEqual(2 * rank)
  }
})

test("phased elimination copes with arms that are equal or zero", () => {
  const learner = told(Base.phasedElimination(), { corruption: 0 })
  const run = (arms) =>
    play({ environment: Environment.linearBandit({ arms, weights: [0.9, 0.1] }), learner, rounds: 5000 }).regret
  expect(
    run([
      [0, 0],
      [0, 0]
    ])
  ).toBe(0)
  expect(
    run([
      [0, 0],
      [1, 0],
      [1, 0],
      [0, 1]
    ])
  ).toBeLessThan(300)
})

test("on the paper's hard case no widening saves OFUL, and weights do", () => {
  const environment = shrinking({ early: 100 }, { horizon: 10_000 })
  const adversary = Attack.prefix(Attack.mirror(), { budget: 200 })
  const run = (learner) => play({ environment, learner, adversary, rounds: 10_000 }).regret
  expect(run(told(Base.oful(), { corruption: 2000 }))).toBeGreaterThan(2000)
  expect(run(told(Base.cwOful(), { corruption: 200 }))).toBeLessThan(400)
  expect(run(cobe(Base.cwOful()))).toBeLessThan(450)
})

test("UCBVI without a policy learns the second best, and not a copy that differs where it never goes", () => {
  const learner = told(Base.ucbvi().without(chain.optimal), { corruption: 0 })
  const { curve } = play({ environment: chain, learner, rounds: 20_000, checkpoints: [10_000] })
  expect((curve[1].regret - curve[0].regret) / 10_000).toBeCloseTo(chain.gap, 1)
})

test("UCBVI without a policy finds a better one that starts the same way", () => {
  const learner = told(Base.ucbvi().without(Policy.table([0, 0, 0, 0], 2)), { corruption: 0 })
  for (let seed = 0; seed < 10; seed++)
    expect(play({ environment: chain, learner, rounds: 3000, seed }).regret).toBeLessThan(100)
})

test("only a proved bound is claimed, and only while the corruption is what the learner was told", () => {
  const adversary = Attack.prefix(Attack.hideBest(), { budget: 90 })
  const boundOf = (base, options) =>
    play({ environment: bandit, learner: told(base, options), adversary, rounds: 2000 }).bound
  expect(boundOf(Base.ucb(), { corruption: 100, preset: "theory" })).toBeGreaterThan(0)
  expect(boundOf(Base.ucb(), { corruption: 50, preset: "theory" })).toBeUndefined()
  expect(boundOf(Base.ucb(), { corruption: 100 })).toBeUndefined()
  expect(boundOf(Base.ucbvi(), { corruption: 100, preset: "theory" })).toBeUndefined()
})

const circle = Environment.linearBandit({
  arms: [
    [0, 1],
    [1, 0]
  ],
  weights: [0.9, 0.1]
})
const mdp = twoStates({ weights: [0.9, 0.1] })

test.each([
  [Base.phasedElimination(), circle],
  [Base.oful(), circle],
  [Base.cwOful(), circle],
  [Base.ucbvi(), mdp],
  [Base.lsviUcb(), mdp]
])("under the paper's constants, $name explores more than when tuned", (base, environment) => {
  const run = (preset) => play({ environment, learner: told(base, { corruption: 0, preset }), rounds: 3000 }).regret
  expect(run("theory")).toBeGreaterThan(run("practical"))
})

test("the inefficient bases refuse what they could not finish", () => {
  const refuse = (base, environment, rounds = 100) => refusal({ environment, learner: cobe(base), rounds })
  const many = (length) => Base.golf({ functions: Array.from({ length }, () => () => 0) })
  expect(refuse(Base.varLin(), Environment.riverSwim())).toContain("dimension")
  expect(refuse(Base.varLin({ spacing: 0.01 }), mdp)).toContain("2^27")
  expect(refuse(Base.voful({ spacing: 0.001 }), circle)).toContain("raise spacing")
  expect(refuse(Base.voful(), circle, 1e9)).toContain("1e11")
  expect(refuse(many(1000), mdp)).toContain("2^20")
  expect(refuse(many(500), mdp, 1e6)).toContain("1e11")
  expect(refuse(Base.golf({ functions: [() => Number.NaN] }), mdp)).toContain("functions[0]")
  expect(() => many(0)).toThrow("functions")
})

test.each([1e-7, 1e-11])("features that are as small as %d, or differ by as little, are told apart", (size) => {
  const regretsAt = (unit) =>
    [
      {
        arms: [
          [unit, 0],
          [0, unit]
        ],
        weights: [0.3 / unit, 0.7 / unit]
      },
      {
        arms: [
          [0.5, 0],
          [0.5, -unit],
          [0.5, unit]
        ],
        weights: [1, 0.3 / unit]
      }
    ].flatMap((given) =>
      [told(Base.phasedElimination(), { corruption: 0 }), lsviUcb()].map(
        (learner) => play({ environment: Environment.linearBandit(given), learner, rounds: 5000 }).regret
      )
    )
  for (const regret of regretsAt(size)) expect(regret).toBeLessThan(100)
})
