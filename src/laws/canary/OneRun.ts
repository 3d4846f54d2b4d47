/** An audit of a target that is too slow to run twice: many canaries in one run stand in for many runs with one. */
import * as Effect from "effect/Effect"
import * as Cost from "../../budgets/Cost.ts"
import { logDelta } from "../../cost/GaussianCurve.ts"
import type { Budget } from "../../grades/Grade.ts"
import * as Accountant from "../../dsl/Accountant.ts"
import { isMechanism, type Mechanism, neighbours } from "../../dsl/Mechanism.ts"
import type { Entropy } from "../../noise/Entropy.ts"
import { invalid, requireFinite, requireInteger, requireProbability } from "../../numeric/InvalidParameter.ts"
import { SeededRandom } from "../../maths/SeededRandom.ts"
import { AuditError } from "../audit/AuditError.ts"
import { collect } from "../audit/Program.ts"
import { requireKeys } from "../Keys.ts"
import { figure, tally } from "../Show.ts"
import { faultInWords, watching } from "../target/Library.ts"
import { type Subject, subjectOf } from "../target/Target.ts"
import {
  type Check,
  type Outcome,
  observe,
  type Run,
  requireEvidence,
  runsOf,
  type Sabotage,
  Thrown
} from "../Trial.ts"
import {
  type Curve,
  curveOfProfile,
  curveOfRho,
  epsilonRefuted,
  type Guesses,
  looksAboveCurve,
  refutesCurve,
  withHalfNoise
} from "./Guesses.ts"

interface Canaries<Row, Output> {
  /** Rows that each leave a trace of their own. A fair coin decides whether each is in the data. */
  readonly canaries: ReadonlyArray<Row>
  /** Higher if the output suggests that this canary was in. It may use the output and public values alone. */
  readonly score: (output: Output, canary: Row, index: number) => number
  /** The rows that are always in: none unless given. */
  readonly rows?: ReadonlyArray<Row>
  /** A δ for every ε, if more is claimed than `claim`. A mechanism with no `claim` is held to its accountant's. */
  readonly curve?: (epsilon: number) => number
}

/** A mechanism, a function or another program, whose claim is about one row more or less. */
export type CanaryTarget<Row, Output> = Canaries<Row, Output> &
  (
    | {
        readonly mechanism: Mechanism<Row, Output, unknown, "addRemove", unknown, Entropy>
        readonly claim?: Budget
        /** The rows are meant to make a row callback throw or give the wrong shape, so that is not reported. */
        readonly quiet?: boolean
      }
    | { readonly run: (rows: ReadonlyArray<Row>, run: Run) => Outcome<Output>; readonly claim: Budget }
    | { readonly command: ReadonlyArray<string>; readonly cwd?: string; readonly claim: Budget }
  )

/** The settings of an audit in one run. */
export interface Options {
  /** The chance of refuting a true claim: 0.001 unless told otherwise. */
  readonly alpha?: number | undefined
  /** 1 unless told otherwise. */
  readonly seed?: number | string | undefined
  /** How many canaries to guess about. By default all are tried, then half, and so on, and these share `alpha`. */
  readonly guesses?: number | undefined
}

/** What an audit in one run found. The counts are those of its strongest attack. */
export interface OneRunReport extends Guesses {
  readonly violated: boolean
  /** No violation was found, and that is no evidence. The message says why. */
  readonly vacuous: boolean
  /** At the claim's δ, or at δ = 0 if the claim is of ρ. A curve can be refuted while this is within the claim. */
  readonly epsilonLowerBound: number
  readonly claim: Budget
  readonly alpha: number
  readonly seed: number | string
  readonly message: string
}

const leastGuesses = 16
const targetKeys = ["canaries", "score", "rows", "curve", "claim", "mechanism", "quiet", "run", "command", "cwd"]

const outputOf = async (
  subject: Subject,
  rows: ReadonlyArray<unknown>,
  seed: string,
  sabotage: Sabotage
): Promise<{ readonly output: unknown; readonly callbackFault: string | undefined }> => {
  let output: unknown
  let callbackFault: string | undefined
  if ("command" in subject) {
    const request = { input: rows, count: 1, seed: new SeededRandom(seed).word() >>> 1 }
    await collect(subject, request, (line) => (output = line), undefined)
  } else {
    const tracer = watching((fault) => (callbackFault ??= faultInWords(fault)))
    const watched = (outcome: Outcome<unknown>): Outcome<unknown> =>
      subject.library?.isQuiet === false && Effect.isEffect(outcome) ? Effect.withTracer(outcome, tracer) : outcome
    const once = subject.open(rows)
    output = await observe((run) => watched(once(run)), runsOf({ seed, twin: sabotage.twin })())
  }
  requireEvidence(output, sabotage)
  if (output instanceof Thrown) throw new AuditError({ reason: "threw", message: `the target threw: ${output.error}` })
  return { output, callbackFault }
}

/** Guesses "in" for the highest scores and "out" for the lowest. Ties keep the canaries' order, which hides the coins. */
const attacksOn = (
  scores: ReadonlyArray<number>,
  isIn: ReadonlyArray<boolean>,
  given: number | undefined
): ReadonlyArray<Guesses> => {
  const canaries = scores.length
  const ranked = [...scores.keys()].sort((a, b) => scores[b] - scores[a]).map((index) => isIn[index])
  const halvings = Math.floor(Math.log2(canaries / leastGuesses))
  const sizes = given ? [given] : Array.from({ length: halvings + 1 }, (_, index) => canaries >> index)
  return sizes.map((guesses) => {
    const [top, bottom] = [ranked.slice(0, guesses - (guesses >> 1)), ranked.slice(canaries - (guesses >> 1))]
    return { canaries, guesses, correct: top.filter((is) => is).length + bottom.filter((is) => !is).length }
  })
}

const curveOf = <Row, Output>(target: CanaryTarget<Row, Output>, { rho, mu }: Budget): Curve | undefined => {
  if (target.curve) return curveOfProfile(target.curve)
  if ("mechanism" in target && !target.claim)
    return curveOfProfile((epsilon) => Accountant.delta(target.mechanism, { epsilon }))
  if (mu !== undefined) return curveOfProfile((epsilon) => (mu > 0 ? Math.exp(logDelta(mu, epsilon)) : 0))
  return rho === undefined ? undefined : curveOfRho(rho)
}

const auditOnce = async <Row, Output>(
  target: CanaryTarget<Row, Output>,
  options: Options,
  sabotage: Sabotage = {}
): Promise<OneRunReport & { readonly isDoubtful: boolean }> => {
  requireKeys("the options", options, ["alpha", "seed", "guesses"])
  requireKeys("the target", target, targetKeys)
  const { canaries, score, rows = [], curve: profile, ...code } = target
  for (const [name, list] of Object.entries({ canaries, rows }))
    if (!Array.isArray(list)) throw invalid(name, "a list of rows", list)
  for (const [name, given] of Object.entries({ score, ...(profile && { curve: profile }) }))
    if (typeof given !== "function") throw invalid(name, "a function", given)
  requireInteger("the number of canaries", canaries.length, leastGuesses)
  const { seed = 1 } = options
  const alpha = requireProbability("alpha", options.alpha ?? 0.001)
  const given =
    options.guesses === undefined ? undefined : requireInteger("guesses", options.guesses, 1, canaries.length)
  if ("mechanism" in code && isMechanism(code.mechanism) && (neighbours(code.mechanism) as string) === "replace")
    throw invalid("the neighbours of the mechanism", '"addRemove", since a canary is added or left out', "replace")
  const subject = await subjectOf({ ...code, pairs: [[[], [canaries[0]]]] })
  const { claim } = subject
  const curve = curveOf(target, claim)

  const coins = new SeededRandom(`${seed}/canaries`)
  const isIn = canaries.map(() => coins.word() < 0)
  const data = [...rows, ...canaries.filter((_, index) => isIn[index])]
  const { output, callbackFault } = await outputOf(subject, data, `${seed}`, sabotage)
  const scores = canaries.map((canary, index) => requireFinite("each score", score(output as Output, canary, index)))
  const attacks = attacksOn(scores, isIn, given)

  const share = (chance: number): number => chance / attacks.length / (curve ? 2 : 1)
  const boundOf = (attack: Guesses, chance: number): number => epsilonRefuted(attack, claim.delta ?? 0, share(chance))
  const refutes = (attack: Guesses, chance: number): boolean =>
    boundOf(attack, chance) > (claim.epsilon ?? Infinity) ||
    (curve !== undefined && refutesCurve(attack, curve, share(chance)))
  const bounds = attacks.map((attack) => boundOf(attack, alpha))
  const epsilonLowerBound = Math.max(...bounds)
  const refuting = attacks.find((attack) => refutes(attack, alpha))
  const strongest = refuting ?? attacks[bounds.indexOf(epsilonLowerBound)]
  const limits = [
    ...(curve ?? []),
    ...(claim.epsilon === undefined ? [] : [{ epsilon: claim.epsilon, delta: claim.delta ?? 0 }])
  ]
  const looksAbove = (attack: Guesses): boolean => looksAboveCurve(attack, limits, 0.001 / attacks.length)
  const isDoubtful = !refuting && attacks.some(looksAbove)
  const emptiness = refuting
    ? undefined
    : [
        callbackFault,
        !attacks.some((attack) => refutes({ ...attack, correct: attack.guesses }, alpha)) &&
          "even right guesses about all these canaries could not refute the claim",
        !attacks.some((attack) => epsilonRefuted(attack, 0, 0.01 / attacks.length) > 0) &&
          "the scores do no better than chance",
        isDoubtful && "the estimate is above the claim, and more canaries may refute it",
        !attacks.map(withHalfNoise).some(looksAbove) && "these canaries and scores would not show even half the noise"
      ].find(Boolean)

  const claimed = `the claim is ${Cost.format(claim)}${curve ? " with a whole curve" : ""}`
  const bound = `ε ≥ ${figure(epsilonLowerBound)}`
  const headline = !refuting
    ? `${emptiness ? `no evidence, since ${emptiness}` : "no violation found"}: ${claimed}, and the bound reached is ${bound}`
    : `violation: ${claimed}, but ${epsilonLowerBound > (claim.epsilon ?? Infinity) ? bound : "more guesses are right than that curve allows"}`
  const message = [
    headline,
    `  ${tally(strongest.correct)} of ${tally(strongest.guesses)} guesses about ${tally(canaries.length)} canaries are right`,
    `1 run, false-alarm rate ${figure(alpha)}, seed ${seed}`
  ].join("\n")
  return {
    violated: refuting !== undefined,
    vacuous: Boolean(emptiness),
    isDoubtful,
    epsilonLowerBound,
    ...strongest,
    claim,
    alpha,
    seed,
    message
  }
}

/**
 * Audits a privacy claim from a single run, by guessing which canaries were in its data.
 *
 * A pure ε is tested by the bound of Steinke, Nasr and Jagielski, and any other claim by that of Mahloujifar, Melis and
 * Chaudhuri, which assumes no Gaussian curve. The audit is vacuous if the canaries do not move the output, if half the
 * noise could go unnoticed, if the estimate is above the claim at 99.9% confidence, or if a row callback fails.
 * In the command, `--timeout` limits only the loading of such a target.
 */
export const auditOneRun = async <Row, Output>(
  target: CanaryTarget<Row, Output>,
  options: Options = {}
): Promise<OneRunReport> => {
  const { isDoubtful: _, ...report } = await auditOnce(target, options)
  return report
}

/** `auditOneRun` as a check. */
export const oneRunPrivacy =
  <Row, Output>(target: CanaryTarget<Row, Output>, options: Pick<Options, "guesses"> = {}): Check =>
  async (trial) => {
    requireKeys("the options", options, ["guesses"])
    const { seed, alpha } = trial
    const { violated, vacuous, isDoubtful, message } = await auditOnce(target, { ...options, seed, alpha }, trial)
    return vacuous ? { status: "vacuous", message, isDoubtful } : { status: violated ? "refuted" : "passed", message }
  }
