/**
 * Private selection with random stopping (Liu and Talwar, "Private Selection from Private Candidates"; Papernot and
 * Steinke, "Hyperparameter Tuning with Renyi Differential Privacy"). The proof is in `accounting/loss/BestRun.ts`.
 * It needs runs that are independent and alike, a fixed order of their answers, and a secret number of runs. The first
 * of equal runs is kept, which is as good as a uniform one. A run that fails ends the selection: it beats all others.
 */
import * as Effect from "effect/Effect"
import { costIn } from "../../accounting/BasicComposition.ts"
import type { Event, Stopping } from "../../accounting/Event.ts"
import { bestRunCost, type RunLaw } from "../../cost/BestRun.ts"
import * as ExactCost from "../../cost/ExactCost.ts"
import type { BestRun } from "../../grades/BestRun.ts"
import type { Sampler } from "../../noise/Sampler.ts"
import { InvalidParameter, invalid, requireInteger, requireOneOf } from "../../numeric/InvalidParameter.ts"
import * as Rational from "../../numeric/Rational.ts"
import { leastSatisfying } from "../../numeric/Search.ts"
import type { ReleaseError } from "../Errors.ts"
import { drawsCoins } from "../query/Rows.ts"
import { countsInAny } from "../query/Sink.ts"
import type { Any, CostOf, OutputOf, Regraded, Session } from "./Plan.ts"
import { commonNeighbours, isMechanism, make, planOf, requireBounded } from "./Plan.ts"
import { draw, finishing, firstOpened } from "./Run.ts"
import { sharedState, unchanged } from "./Unchanged.ts"

const maxMeanRuns = 1e5

/** The law whose mean is a hair below `mean`. */
const stoppingFor = (law: RunLaw, mean: number): Stopping => {
  if (law === "geometric") return { shape: 1, chance: (1 + 2 ** -50) / mean, mean }
  const odds = leastSatisfying((x) => x / Math.log1p(x) >= mean) * (1 - 1e-9)
  return { shape: 0, chance: 1 / (1 + odds), mean }
}

/** A geometric count, which for a logarithmic law starts again unless it passes each k with chance k / (k + 1). */
const runsUnder = ({ shape, chance }: Stopping, sampler: Sampler): number => {
  const stop = Rational.fromDouble(chance)
  let runs = 1
  while (sampler.bernoulli(stop, 1)[0] === 0) runs = shape === 1 || sampler.uniform(runs + 1) > 0 ? runs + 1 : 1
  return runs
}

/**
 * With t = √(ln m / ρ) and u = √(ln(1/γ) / ρ), Papernot and Steinke's Theorem 2 bounds the divergence of order 1 + t by
 * this. It then bounds all lower orders, and over their own order all higher ones.
 */
const rhoOfBest = (run: ExactCost.ExactCost, { shape, chance, mean }: Stopping): ExactCost.ExactCost => {
  const rho = Rational.toDouble(run.amount, "up")
  const bound = rho + 2 * Math.sqrt(rho * Math.log(mean)) + 2 * (1 + shape) * Math.sqrt(-rho * Math.log(chance))
  return ExactCost.ofCost({ rho: Rational.toDecimal(Rational.fromDouble(bound * (1 + 1e-12)), "up", 6) })
}

const costOf = (cells: ReadonlyArray<Event>, stopping: Stopping, law: RunLaw): ExactCost.ExactCost => {
  const dearest: Event = { _tag: "Parallel", maxCells: 1, cells, names: [] }
  requireBounded("bestOf", dearest)
  const run = costIn(dearest, "epsilon") ?? costIn(dearest, "rho")
  if (run === undefined) throw invalid("candidates", "in one currency", "a mix of ρ and δ")
  const cost = run.currency === "rho" ? rhoOfBest(run, stopping) : bestRunCost(run, stopping.mean, law)
  if (Rational.compare(cost.delta, Rational.one) < 0) return cost
  throw new InvalidParameter({ parameter: "meanRuns", message: "under bestOf δ reaches 1, which promises nothing" })
}

interface Run<A> {
  readonly answer: A
  readonly score: number
  readonly isIntact: () => boolean
  readonly disclose: Effect.Effect<void, ReleaseError>
}

/** A session that writes no receipt until `disclose` has run. Those of losing runs would show them. */
const withholding = <Row>(session: Session<Row>): Pick<Run<never>, "disclose"> & { readonly secret: Session<Row> } => {
  let steps: Array<Event> | undefined = session.isAudited ? undefined : []
  const hold = (event: Event) => Effect.suspend(() => (steps?.push(event) ? Effect.void : session.disclose(event)))
  const disclose = Effect.suspend(() => {
    const held = steps ?? []
    steps = undefined
    return Effect.forEach(held, session.disclose, { discard: true })
  })
  return { secret: { ...session, disclose: hold, isOneOfRuns: true }, disclose }
}

/** How many runs to make, and how to rank their answers. */
export interface BestOfOptions<A, Mean, Law> {
  /** The mean number of runs, above 1. A pure cost does not grow with it. */
  readonly meanRuns: Mean
  /** Higher is better, and NaN is worst. It sees only what the run released, so a run must release its own score. */
  readonly score: (answer: A) => number
  /** "geometric" by default, which costs 3ε. "logarithmic" costs 2ε, but makes only a few runs more often. */
  readonly stopping?: Law
}

/**
 * Runs a uniform random one of the `candidates` a random number of times, and gives the answer with the highest score.
 * It costs two or three times the dearest candidate's ε, however many runs there are, and `meanRuns` times its δ.
 * For candidates that are priced in ρ, use `certify` on the result. The other runs must stay secret: do not log them.
 */
export const bestOf = <M extends Any, const Mean extends number, const Law extends RunLaw = "geometric">(
  candidates: ReadonlyArray<M>,
  options: BestOfOptions<OutputOf<M>, Mean, Law>
): Regraded<M, OutputOf<M>, BestRun<CostOf<M>, Mean, Law>> => {
  if (isMechanism(candidates) || !Array.isArray(candidates)) {
    throw invalid("candidates", "a list of mechanisms", isMechanism(candidates) ? "one mechanism" : typeof candidates)
  }
  requireInteger("the number of candidates", candidates.length)
  const { meanRuns, score } = options
  if (!(typeof meanRuns === "number" && meanRuns >= 1.001 && meanRuns <= maxMeanRuns)) {
    throw invalid("meanRuns", `from 1.001 to ${maxMeanRuns}`, meanRuns)
  }
  if (typeof score !== "function") throw invalid("score", "a function", score)
  const law = requireOneOf("stopping", options.stopping ?? "geometric", ["geometric", "logarithmic"])
  const stopping = stoppingFor(law, meanRuns)
  const plans = Array.from(candidates, (candidate: M) => planOf(candidate))
  const events = plans.map((plan) => plan.event)
  return make({
    event: { _tag: "BestRun", stopping, candidates: events, cost: costOf(events, stopping, law) },
    neighbours: commonNeighbours(plans),
    open: () => {
      const [openers, isRandom] = drawsCoins(() => plans.map((plan) => firstOpened(plan)))
      return {
        sinks: [],
        counts: countsInAny(openers),
        finish: Effect.fnUntraced(function* (session) {
          // As in `repeat`, the runs of one candidate share its first pass.
          const passed = new Map<number, ReturnType<(typeof openers)[number]>>()
          const isLastIntact = new Map<number, () => boolean>()
          let best: Run<OutputOf<M>> | undefined
          for (let left = yield* draw(session, (sampler) => runsUnder(stopping, sampler)); ; ) {
            const chosen = yield* draw(session, (sampler) => sampler.uniform(plans.length))
            const round = passed.get(chosen) ?? openers[chosen]()
            if (!isRandom) passed.set(chosen, { ...round, sinks: [] })
            const { secret, disclose } = withholding(session)
            const answer = yield* Effect.tapError(finishing(round, secret), () => disclose)
            if (best?.isIntact() === false || isLastIntact.get(chosen)?.() === false)
              return yield* sharedState("an earlier run's answer")
            const own: unknown = score(answer)
            if (typeof own !== "number") return yield* invalid("a run's score", "a number", `of type ${typeof own}`)
            const ranked = Number.isNaN(own) ? -Infinity : own
            const isIntact = unchanged(answer)
            isLastIntact.set(chosen, isIntact)
            if (best === undefined || ranked > best.score) best = { answer, score: ranked, isIntact, disclose }
            if (--left === 0) return yield* Effect.as(best.disclose, best.answer)
          }
        })
      }
    }
  })
}
