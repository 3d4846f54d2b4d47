/** The privacy loss of a small discrete mechanism on given pairs, with no statistics. */
import { isDeepStrictEqual } from "node:util"
import * as Cost from "../../budgets/Cost.ts"
import { invalid, requireInteger, requireProbability } from "../../numeric/InvalidParameter.ts"
import { requireKeys } from "../Keys.ts"
import { callbackFaultIn, isReusable } from "../replay/Callbacks.ts"
import { figure, show, some } from "../Show.ts"
import { type Pair, type Program, subjectOf, type Target } from "../target/Target.ts"
import { type Check, requireAnswer, type Sabotage } from "../Trial.ts"
import { type Divergence, divergence, type Interval } from "./Divergence.ts"
import { type Distribution, walk } from "./Walk.ts"

/** How far the exact checker explores. */
export interface Options {
  /** Stop when no more than this probability is unexplored: 1e-12 unless told otherwise. */
  readonly tolerance?: number
  /** The most sequences of choices to walk on one input: 200,000 unless told otherwise. */
  readonly maxPaths?: number
}

/** Each figure is the worst over the pairs, in both orders. */
export interface ExactLoss {
  readonly violated: boolean
  /** No violation was found, and that is no evidence: the message says why. */
  readonly vacuous: boolean
  /** The true ε at the claim's δ. The upper end is Infinity if more than δ is unexplored: anything could hide there. */
  readonly epsilon: Interval
  /** An upper bound on ε with `slack` more δ than the claim has. */
  readonly epsilonWithSlack: number
  /** The true δ at the claim's ε. Its upper end is what the check proves. */
  readonly delta: Interval
  readonly rhoLowerBound: number
  /** The pair with the greatest loss, the input that makes `outputs` likelier first. */
  readonly pair: Pair<unknown>
  readonly outputs: ReadonlyArray<string>
  readonly unexplored: number
  /** 1,000 times what is unexplored. */
  readonly slack: number
  readonly message: string
}

type Walkable<Input> = Exclude<Target<Input>, Program>

/** A pass must have seen all but this much probability, and must bound δ to within as much of its claim. */
const mostUnseen = 0.01

const lossOf = async (target: unknown, options: Options, sabotage: Sabotage = {}): Promise<ExactLoss> => {
  requireKeys("the options", options, ["tolerance", "maxPaths"])
  const subject = await subjectOf(target)
  if ("command" in subject)
    throw invalid("the target of an exact check", "a function or a mechanism", "another program")
  const limits = {
    tolerance: requireProbability("tolerance", options.tolerance ?? 1e-12),
    maxPaths: requireInteger("maxPaths", options.maxPaths ?? 200_000, 1, 1e7)
  }
  const { claim } = subject
  if (claim.mu !== undefined) throw invalid("the claim of an exact check", "in ε or ρ: audit one in μ", "in μ")
  const callbackFault = await callbackFaultIn(subject, { seed: "exact" })
  // Coins in `build` would otherwise fall once for each input, and tell the inputs apart.
  const rebuilds = !(await isReusable(subject, { seed: "exact" }))
  const walked = new Map<unknown, Distribution>()
  for (const input of new Set(subject.pairs.flat()))
    walked.set(input, await walk(subject.open(input, rebuilds), limits, sabotage))
  const unexplored = Math.max(...[...walked.values()].map((side) => side.unexplored))
  const slack = 1000 * unexplored
  const at = { epsilon: claim.epsilon ?? 0, delta: claim.delta ?? 0, slack }
  const orders = subject.pairs
    .flatMap(
      ([a, b]): ReadonlyArray<Pair<unknown>> => [
        [a, b],
        [b, a]
      ]
    )
    .map((pair) => {
      const [first, second] = pair.flatMap((input) => walked.get(input) ?? [])
      return { pair, isMoved: !isDeepStrictEqual(first.masses, second.masses), ...divergence(first, second, at) }
    })
  const seen = new Set([...walked.values()].flatMap(({ masses }) => [...masses.keys()]))
  if (seen.size === 1) requireAnswer([...seen][0])
  const greatest = (intervals: ReadonlyArray<Interval>): Interval => ({
    lower: Math.max(...intervals.map(({ lower }) => lower)),
    upper: Math.max(...intervals.map(({ upper }) => upper))
  })
  const [epsilon, delta] = [
    greatest(orders.map((order) => order.epsilon)),
    greatest(orders.map((order) => order.delta))
  ]
  const amountOf = (order: Divergence): number => (claim.rho === undefined ? order.epsilon.lower : order.rhoLower)
  const top = orders.reduce((a, b) => (amountOf(b) > amountOf(a) ? b : a))
  const violated = amountOf(top) > (claim.rho ?? claim.epsilon)
  const epsilonWithSlack = Math.max(...orders.map((order) => order.epsilonWithSlack))
  const isUnseen = unexplored > mostUnseen || (claim.rho === undefined && delta.upper > at.delta + mostUnseen)
  const emptiness = [
    callbackFault,
    isUnseen && "there are too many random choices to walk (use a coarser step, or audit it)",
    !orders.some(({ isMoved }) => isMoved) && "no pair's inputs give different outputs"
  ].find(Boolean)
  const headline = violated ? "violation" : emptiness ? `no evidence, since ${emptiness}` : "no violation found"
  const range =
    epsilon.upper < Infinity
      ? `from ${figure(epsilon.lower)} to ${figure(epsilon.upper)}`
      : `at least ${figure(epsilon.lower)}`
  const found =
    claim.rho === undefined
      ? `ε is ${range}, and at the claimed ε, δ is from ${figure(delta.lower)} to ${figure(delta.upper)}`
      : `ρ ≥ ${figure(top.rhoLower)}`
  const event =
    claim.rho === undefined && top.outputs.length > 0 ? `the output is ${some(top.outputs, 3, " or ")}, ` : ""
  const message = [
    `${headline}: the claim is ${Cost.format(claim)}; exactly, ${found}`,
    `  ${event}on ${show(top.pair[0])} against ${show(top.pair[1])}`,
    `probability ${figure(unexplored)} is unexplored`
  ].join("\n")
  const rhoLowerBound = Math.max(...orders.map(({ rhoLower }) => rhoLower))
  return {
    violated,
    vacuous: !violated && emptiness !== undefined,
    epsilon,
    epsilonWithSlack,
    delta,
    rhoLowerBound,
    pair: top.pair,
    outputs: top.outputs,
    unexplored,
    slack,
    message
  }
}

/**
 * Walks a target's random choices. All of them must come from `run.sampler`, or from `Entropy`.
 *
 * The intervals are proved, given the stated error of their arithmetic.
 */
export const exactLoss = <Input>(target: Walkable<Input>, options: Options = {}): Promise<ExactLoss> =>
  lossOf(target, options)

/**
 * `exactLoss` as a check. It raises no false alarms.
 *
 * It is vacuous if no pair moves the output, if over 1% of the probability is unexplored, if δ is not bounded to within
 * 0.01 of its claim, or if a row callback fails.
 */
export const exactPrivacy =
  <Input>(target: Walkable<Input>, options: Options = {}): Check =>
  async (trial) => {
    const { violated, vacuous, message, pair } = await lossOf(target, options, trial)
    if (violated) return { status: "refuted", message, counterexample: pair }
    return { status: vacuous ? "vacuous" : "passed", message }
  }
