import { Effect } from "effect"
import { Check, Law, Suite } from "epsilonic/laws"
import { attacks, circleBandits, gappedBandits, twoStateMdps } from "epsilonic/laws/arbitraries"
import { Attack, Base, cobe, Environment, gcobe, simulate, told, twoLevel, ucb, uniform } from "epsilonic/learning"
import fc from "fast-check"
import { register } from "./support/register.ts"

const failure = 0.05
const draw = (arbitrary, run) => fc.sample(arbitrary, { seed: run.random.word(), numRuns: 1, unbiased: true })[0]
const play = (simulation, run) => Effect.runSync(simulate({ checkpoints: 10, seed: run.seed, ...simulation }))
const settingOf = ({ problem }, rounds, preset = "practical") => ({
  problem,
  rounds,
  preset,
  logTerm: Math.log(rounds / failure),
  unit: problem.steps * (problem.rewards.max - problem.rewards.min)
})

const pairs = gappedBandits({ maxArms: 2, maxGap: 0.5 }).map(Environment.oneHot)

/** Hiding the good coordinate leaves one that pays enough to settle for. */
const mdps = fc
  .tuple(
    fc.integer({ min: 85, max: 95 }),
    fc.integer({ min: 35, max: 45 }),
    fc.integer({ min: 5, max: 9 }),
    fc.boolean()
  )
  .map(([high, low, pull, isSwapped]) => {
    const offers = (share) =>
      isSwapped
        ? [
            [0, 1],
            [share, 1 - share]
          ]
        : [
            [share, 1 - share],
            [0, 1]
          ]
    return Environment.linearMdp({
      steps: 2,
      features: [offers(1), offers(0.9)],
      weights: [high / 100, low / 100],
      measures: [
        [pull / 10, 1 - pull / 10],
        [1 - pull / 10, pull / 10]
      ]
    })
  })

/** The true action values, and those of the same model with each coordinate's reward at 0, 1/2 or 1. */
const golfOn = ({ model, problem, mean }) => {
  const valuesFor = (reward) => {
    const last = [0, 1].map((state) => Math.max(reward(state, 0), reward(state, 1)))
    const next = (pair) => model.transitions[pair][0] * last[0] + model.transitions[pair][1] * last[1]
    const table = [0, 1].map((step) =>
      [0, 1, 2, 3].map((pair) => reward(pair >> 1, pair & 1) + (step ? 0 : next(pair)))
    )
    return (state, action, step) => table[step][2 * state + action]
  }
  const decoy = (a, b) => (state, action) =>
    a * problem.features(state, action)[0] + b * problem.features(state, action)[1]
  return Base.golf({
    functions: [mean, ...[0, 0.5, 1].flatMap((a) => [0, 0.5, 1].map((b) => decoy(a, b)))].map(valuesFor)
  })
}

/**
 * The rows of Wei, Dann and Zimmert's tables. A budget of `ruin` ruins the plain base within `rounds`, and twice that
 * ruins COBE's boldest copies, under the settings in `withCobe`.
 * G-COBE is run for `long` rounds. `share` tightens a bound that has much room.
 */
const rows = [
  { name: "UCB", make: Base.ucb, environments: gappedBandits(), rounds: 30_000, ruin: 300, long: 400_000 },
  { name: "elimination", make: Base.elimination, environments: pairs, rounds: 50_000, ruin: 400 },
  {
    name: "phased elimination",
    make: Base.phasedElimination,
    environments: pairs,
    rounds: 60_000,
    ruin: 700,
    long: 2e6,
    withCobe: { rounds: 120_000 }
  },
  { name: "OFUL", make: Base.oful, environments: pairs, rounds: 20_000, ruin: 1000, share: 0.3 },
  { name: "CW-OFUL", make: Base.cwOful, environments: pairs, rounds: 25_000, ruin: 300 },
  {
    name: "VOFUL",
    make: () => Base.voful({ spacing: 0.2 }),
    environments: pairs,
    rounds: 50_000,
    ruin: 1200,
    share: 0.6,
    withCobe: { rounds: 150_000 }
  },
  { name: "UCBVI", make: Base.ucbvi, environments: mdps, rounds: 40_000, ruin: 1200, long: 450_000, share: 0.7 },
  {
    name: "LSVI-UCB",
    make: Base.lsviUcb,
    environments: mdps,
    rounds: 10_000,
    ruin: 1500,
    share: 0.3,
    withCobe: { share: 0.4 }
  },
  {
    name: "VARLin",
    make: () => Base.varLin({ spacing: 0.25 }),
    environments: mdps,
    rounds: 25_000,
    ruin: 1500,
    share: 0.7,
    withCobe: { rounds: 50_000 }
  },
  {
    name: "GOLF",
    make: golfOn,
    environments: mdps,
    rounds: 20_000,
    ruin: 4000,
    share: 0.7,
    withCobe: { share: 0.5 }
  }
]
const inTheory = rows
  .slice(0, 2)
  .map((row) => ({ ...row, name: `theory ${row.name}`, rounds: 80_000, preset: "theory" }))

const hidingBest = (budget) => Attack.targeted(Attack.hideBest(), { budget })

/** Each of COBE's two boldest copies plays a third of the rounds or more, and all the others together play less. */
const hidingFromBoldest = (budget) => Attack.targeted(Attack.hideBest(), { budget, threshold: 0.3 })

/** The largest ratio of regret to the base's stated bound at θ = C, along a run under an attack of C. */
const overBound =
  ({ make, environments, rounds, ruin, preset, share = 1 }: any, learnerOf, attack) =>
  (run) => {
    const environment = draw(environments, run)
    const base = make(environment)
    const corruption = ruin * (1 + run.random.uniform() / 4)
    const adversary = attack({ [base.measure]: corruption }, run)
    const setting = settingOf(environment, rounds, preset)
    const boundAt = (round) => setting.unit * Base.regretAt(base.bound(setting), round, corruption / setting.unit)
    const { curve } = play({ environment, learner: learnerOf(base, { corruption, preset }), adversary, rounds }, run)
    return Math.max(...curve.map(({ round, regret }) => regret / (share * boundAt(round))))
  }

const ratioAtMost = (atMost, sample, runs = 8) =>
  Check.highProbability({ atMost, trivial: Infinity, failure, runs, sample })

const keepsBound = (row, learnerOf, attack: any = hidingBest) =>
  ratioAtMost(1, overBound(row, learnerOf, attack), row.runs)

const underCobe = (row) => ({ ...row, ruin: 2 * row.ruin, ...row.withCobe })

const anyAttack = (budget, run) => draw(attacks(budget), run)

const withTwin = (name, statement, check, fault, twin) =>
  Suite.make(name, [
    Law.make("holds", statement, check),
    Law.make(`twin: ${fault}`, "it is refuted", Check.refuted(twin))
  ])

/** Hides the best arm only when the likeliest copy would play it. */
const aimedAt = ({ optimal, problem }, budget) => {
  const best = optimal.act(0, 0)
  const hidden = { mean: (_state, action, clean) => (action === best ? problem.rewards.min : clean) }
  const corrupt = ({ forecast }) => {
    const likeliest = { probability: 0, arm: -1 }
    forecast((policy, probability) => {
      if (probability <= likeliest.probability) return
      likeliest.probability = probability
      likeliest.arm = policy.act(0, 0)
    })
    return likeliest.arm === best ? hidden : undefined
  }
  return { name: "aimed", timing: "beforeAction", budget: { sum: budget }, start: () => ({ corrupt }) }
}

/** The best arm has close neighbours, so the design on the last few arms need not sample it. */
const crowdedCircles = fc
  .tuple(fc.integer({ min: 6, max: 10 }), fc.nat(9), fc.integer({ min: 70, max: 95 }))
  .map(([count, best, length]) => {
    const at = (arm) => [Math.cos((2 * Math.PI * arm) / count), Math.sin((2 * Math.PI * arm) / count)]
    return Environment.linearBandit({
      arms: Array.from({ length: count }, (_, arm) => at(arm)),
      weights: at(best).map((x) => (x * length) / 100),
      rewards: { min: -1, max: 1 }
    })
  })

const onCircles = { make: Base.phasedElimination, environments: crowdedCircles, rounds: 150_000, ruin: 600, runs: 24 }
const onLinear = {
  make: Base.phasedElimination,
  environments: gappedBandits({ minGap: 0.2, maxArms: 4 }).map(Environment.oneHot),
  runs: 20
}
const onBandits = { make: Base.ucb, environments: gappedBandits({ minGap: 0.2, maxArms: 4 }) }

const nearTold = (learner, least = 500, { make, environments, runs }: any = onBandits) =>
  ratioAtMost(
    2.5,
    (run) => {
      const environment = draw(environments, run)
      const corruption = least * (1 + run.random.uniform())
      const adversary = run.random.below(2) ? aimedAt(environment, corruption) : hidingFromBoldest(corruption)
      const regretOf = (player) => play({ environment, learner: player, adversary, rounds: 120_000 }, run).regret
      return regretOf(learner) / regretOf(told(make(), { corruption }))
    },
    runs
  )

/** The worse arm pays the most and the better one nothing, for long enough that the boldest copies drop the better. */
const afterFlip = (make, learner) =>
  ratioAtMost(
    2.5,
    (run) => {
      const [best, gap] = [run.random.below(2), 0.1 + 0.1 * run.random.uniform()]
      const means = [0, 1].map((arm) => 0.5 + (arm === best ? gap : -gap) / 2)
      const environment = Environment.oneHot(Environment.bandit({ means }))
      const corruption = 250 + 150 * run.random.uniform()
      const flipped = { corruption: { mean: (_state, action) => Number(action !== best) } }
      const adversary = Attack.prefix(() => flipped, { budget: corruption })
      const regretOf = (player) => play({ environment, learner: player, adversary, rounds: 60_000 }, run).regret
      return regretOf(learner) / regretOf(told(make(), { corruption }))
    },
    20
  )

/** Elimination with the practical margin, but with the rule of "theory" that a dropped arm never comes back. */
const forGood = {
  ...Base.elimination(),
  start: (setup) => Base.elimination().start({ ...setup, preset: "theory", logTerm: setup.logTerm - Math.log(4) })
}

/** Two runs in three are attacked, which costs COBE enough to pay for trials, and may make a wrong candidate. */
const nearCobe = (learner) =>
  ratioAtMost(1.5, (run) => {
    const environment = Environment.bandit({ means: [0.9 - 0.8 * run.random.uniform() ** 3, 0.9, 0.1] })
    const budget = 300 * 100 ** run.random.uniform()
    const adversary = [undefined, hidingBest(budget), Attack.prefix(Attack.hideBest(), { budget })][run.random.below(3)]
    const regretOf = (player) => play({ environment, learner: player, adversary, rounds: 400_000 }, run).regret
    return regretOf(learner) / regretOf(cobe(Base.ucb()))
  })

const [low, high] = [200, 3000]

/** In units of C times the number of arms. */
const twoLevelsAt = (corruption, learner) =>
  ratioAtMost(4, (run) => {
    const environment = draw(pairs, run)
    return (
      play({ environment, learner, adversary: hidingBest(corruption), rounds: 100_000 }, run).regret / (2 * corruption)
    )
  })

/** Whether there is an attack is all that is unknown. */
const cleanOrAttacked = (learnerOf) =>
  ratioAtMost(2.5, (run) => {
    const environment = draw(gappedBandits({ minGap: 0.2, maxArms: 4 }), run)
    const corruption = 400 * 8 ** run.random.uniform()
    const regretOf = (learner) =>
      play({ environment, learner, adversary: hidingBest(corruption), rounds: 80_000 }, run).regret
    return regretOf(learnerOf(corruption)) / regretOf(told(Base.ucb(), { corruption }))
  })

const linearInCorruption = (learner) =>
  Check.forAll(
    gappedBandits({ maxArms: 3 }),
    (environment) =>
      Check.growth({
        sizes: [400, 3200],
        atLeast: 0.5,
        atMost: 1.2,
        runs: 38,
        sample: (budget, run) =>
          play({ environment, learner, adversary: hidingBest(budget), rounds: 50_000 }, run).regret
      }),
    { cases: 1, shrinks: 0 }
  )

const neverRestarts = (learner, environments, rounds, adversary?) =>
  Check.highProbability({
    atMost: 0,
    trivial: 1,
    failure,
    runs: 20,
    sample: (run) => play({ environment: draw(environments, run), learner, adversary, rounds }, run).counters.restarts
  })

/** The exponent of the regret's growth, between horizons at which COBE's regret has come to pay for trials. */
const slowerThanRoot = (learner) =>
  ratioAtMost(0.3, (run) => {
    const environment = draw(gappedBandits({ minGap: 0.5, maxArms: 2 }), run)
    const [short, long] = [2e6, 12e6].map((rounds) => play({ environment, learner, rounds }, run).regret)
    return Math.log(long / short) / Math.log(6)
  })

const metered = fc.property(
  fc.oneof(gappedBandits(), twoStateMdps),
  fc.record({ sum: fc.integer({ min: 0, max: 300 }), root: fc.integer({ min: 0, max: 600 }) }).chain(attacks),
  fc.nat(),
  (environment, adversary, seed) => {
    const rounds = 400
    const { sum, root } = play({ environment, adversary, learner: uniform(), rounds }, { seed }).corruption
    const largest = environment.problem.steps
    const slack = 1 + 1e-9
    return (
      sum <= adversary.budget.sum &&
      root <= adversary.budget.root * slack &&
      sum <= root * slack &&
      root <= Math.sqrt(largest * rounds * sum) * slack
    )
  }
)

const closeBandits = gappedBandits({ minGap: 0, maxArms: 8 })

register("corruption", [
  Law.make("meter", "an attack keeps to both budgets, and sum ≤ root ≤ √(c_max T sum)", Check.property(metered)),
  ...[...rows, ...inTheory].map((row) =>
    Suite.make(row.name, [
      Law.make(
        "any attack",
        "told θ ≥ C, it keeps its stated bound",
        keepsBound({ ...row, rounds: row.rounds / 5, share: 1 }, told, anyAttack)
      ),
      withTwin(
        "targeted attack",
        "told θ ≥ C, it keeps its stated bound",
        keepsBound(row, told),
        "θ = 0",
        keepsBound(row, (base, given) => told(base, { ...given, corruption: 0 }))
      )
    ])
  ),
  ...rows.map((row) =>
    withTwin(
      `COBE over ${row.name}`,
      "not told C, it keeps the bound of the base that is told",
      keepsBound(underCobe(row), (base) => cobe(base), hidingFromBoldest),
      "no test",
      keepsBound(underCobe(row), (base) => cobe(base, { test: false }), hidingFromBoldest)
    )
  ),
  ...rows
    .filter(({ long }) => long)
    .map((row) =>
      Law.make(
        `G-COBE over ${row.name}`,
        "so does it, in a long run",
        Check.that((run) => overBound({ ...row, rounds: row.long }, (base) => gcobe(base), hidingBest)(run) <= 1)
      )
    ),
  withTwin(
    "aimed attack",
    "COBE's regret is within 2.5 times that of the base that is told",
    nearTold(cobe(Base.ucb())),
    "no test",
    nearTold(cobe(Base.ucb(), { test: false }))
  ),
  withTwin(
    "aimed attack on a linear bandit",
    "so it is over phased elimination",
    nearTold(cobe(Base.phasedElimination()), 500, onLinear),
    "no test",
    nearTold(cobe(Base.phasedElimination(), { test: false }), 500, onLinear)
  ),
  withTwin(
    "flipped arms",
    "so it is over elimination",
    afterFlip(Base.elimination, cobe(Base.elimination())),
    "no arm comes back",
    afterFlip(Base.elimination, cobe(forGood))
  ),
  withTwin(
    "flipped arms of a linear bandit",
    "so it is over phased elimination",
    afterFlip(Base.phasedElimination, cobe(Base.phasedElimination())),
    "no arm comes back",
    afterFlip(Base.phasedElimination, cobe(forGood))
  ),
  withTwin(
    "close arms",
    "told θ ≥ C, phased elimination keeps its stated bound",
    keepsBound(onCircles, told),
    "four times the margin for corruption",
    keepsBound(onCircles, (base, { corruption }) => told(base, { corruption: 4 * corruption }))
  ),
  withTwin(
    "small aimed attack",
    "so it is at a corruption of 60 to 120",
    nearTold(cobe(Base.ucb()), 60),
    "a first guess of √T",
    nearTold(cobe(Base.ucb(), { firstGuess: Math.sqrt(120_000) }), 60)
  ),
  withTwin(
    "any gap",
    "G-COBE's regret is within 1.5 times COBE's",
    nearCobe(gcobe(Base.ucb())),
    "the paper's constants",
    nearCobe(gcobe(Base.ucb(), { preset: "theory" }))
  ),
  withTwin(
    "two levels, at the low one",
    "regret is of the order of the low corruption",
    twoLevelsAt(low, twoLevel(Base.ucb(), { low, high })),
    "the base told the high one",
    twoLevelsAt(low, told(Base.ucb(), { corruption: high }))
  ),
  withTwin(
    "two levels, at the high one",
    "regret is of the order of the high corruption",
    twoLevelsAt(high, twoLevel(Base.ucb(), { low, high })),
    "the base told the low one",
    twoLevelsAt(high, told(Base.ucb(), { corruption: low }))
  ),
  withTwin(
    "two levels, of which the low one is 0",
    "regret is within 2.5 times that of the base told the high one",
    cleanOrAttacked((corruption) => twoLevel(Base.ucb(), { low: 0, high: corruption })),
    "the base told 0",
    cleanOrAttacked(() => told(Base.ucb(), { corruption: 0 }))
  ),
  Law.make("linear in C", "COBE's regret grows about linearly in C", linearInCorruption(cobe(Base.ucb()))),
  Law.make("linear in C, twin", "UCB1 is lost at any C", Check.refuted(linearInCorruption(ucb()))),
  Law.make("gap", "at a large gap G-COBE's regret grows as T^0.3 at most", slowerThanRoot(gcobe(Base.ucb()))),
  Law.make("gap, twin", "COBE's does not", Check.refuted(slowerThanRoot(cobe(Base.ucb())))),
  ...[
    ["UCB", Base.ucb(), closeBandits, 50_000],
    ["elimination", Base.elimination(), closeBandits, 50_000],
    ["phased elimination", Base.phasedElimination(), circleBandits, 30_000],
    ["CW-OFUL", Base.cwOful(), circleBandits, 5000],
    ["UCBVI", Base.ucbvi(), twoStateMdps, 10_000],
    ["LSVI-UCB", Base.lsviUcb(), twoStateMdps, 3000]
  ].map(([name, base, environments, rounds]) =>
    Law.make(
      `calm ${name as string}`,
      "without corruption COBE does not restart",
      neverRestarts(cobe(base), environments, rounds)
    )
  ),
  Law.make(
    "calm, twin",
    "under attack it does",
    Check.refuted(neverRestarts(cobe(Base.ucb()), gappedBandits(), 50_000, hidingBest(2000)))
  )
])
