/**
 * Randomised response over k public answers (Warner; Kairouz, Oh and Viswanath, "Extremal Mechanisms for Local
 * Differential Privacy"). A user tells the truth with probability p, and otherwise answers uniformly at random.
 * Proof: a report has probability p + (1 − p)/k or (1 − p)/k, a ratio of 1 + kp/(1 − p). That is at most e^ε, since
 * p is (e^ε − 1)/(e^ε − 1 + k) rounded down. Having no listed answer is one more answer, null.
 */
import { spendingPure } from "../../cost/Spending.ts"
import type { Pure } from "../../grades/Grade.ts"
import { invalid, requireInteger, requireProbability } from "../../numeric/InvalidParameter.ts"
import * as Rational from "../../numeric/Rational.ts"
import { draw } from "../mechanism/Run.ts"
import { guarded } from "../query/Callback.ts"
import { byKey, keys, type Matching } from "../query/Keys.ts"
import { makeRandomiser, type Randomiser } from "./Randomiser.ts"

/** A randomiser that reports one of some public answers, or `Other` for none of them. */
export interface RandomisedResponse<in Row, out Answer, out C, out Other = null>
  extends Randomiser<Row, Answer | Other, C> {
  readonly answers: ReadonlyArray<Answer>
  /** Every report that can be given. */
  readonly reports: ReadonlyArray<Answer | Other>
  /** The probability of answering truthfully and not at random. */
  readonly truthfulness: number
}

/**
 * Reports a row's answer, one of the public `answers`, truthfully as often as ε allows. Any other answer is reported as
 * null, which is then among the lies too. With a `fallback`, it counts as that answer instead, and no report is null.
 *
 * A `fallback` also makes the estimates a little sharper.
 */
export const randomisedResponse = <
  Row,
  const Answer,
  const E extends number,
  const Fallback extends Answer = never,
  const Given = unknown
>(
  answer: (row: Row) => Given,
  answers: ReadonlyArray<Answer> & NoInfer<Matching<Given, Answer>>,
  budget: { readonly epsilon: E; readonly fallback?: Fallback }
): RandomisedResponse<Row, Answer, Pure<E>, [Fallback] extends [never] ? null : never> => {
  const { listed: own, positionOf } = keys<Answer>(answers, "answers")
  requireInteger("the number of answers", own.length)
  const standIn = positionOf(budget.fallback ?? null)
  if (standIn === undefined && budget.fallback !== undefined)
    throw invalid("fallback", "one of the answers", budget.fallback)
  const listed = standIn === undefined ? [...own, null as never] : own
  const cost = spendingPure(budget)
  const odds = Math.expm1(Math.min(Rational.toDouble(cost.amount, "down"), 700)) * (1 - 2 ** -48)
  const truthful = Rational.divide(
    Rational.fromDouble(odds),
    Rational.add(Rational.fromDouble(odds), Rational.make(BigInt(listed.length)))
  )
  const label = `randomised response among ${own.length} answers`
  return {
    ...makeRandomiser<Row, Answer>({
      event: { _tag: "Release", label, noise: { _tag: "Opaque" }, grid: 1, cost },
      neighbours: "replace",
      open: () => {
        const truths: Array<number> = []
        const answerOf = guarded("Local.randomisedResponse", answer)
        return {
          sinks: [
            Object.assign((row: Row) => void truths.push(positionOf(answerOf(row)) ?? standIn ?? own.length), {
              probe: (row: Row) => answerOf(row)
            })
          ],
          finish: (session) =>
            draw(session, (sampler) => {
              const isTruthful = sampler.bernoulli(truthful, truths.length)
              return truths.map((truth, user) => listed[isTruthful[user] ? truth : sampler.uniform(listed.length)])
            })
        }
      }
    }),
    answers: own,
    reports: listed,
    truthfulness: Rational.toDouble(truthful, "down")
  }
}

export interface Frequencies<Answer> {
  /** Unbiased estimates of how many users have each answer. They can be negative. */
  readonly counts: ReadonlyMap<Answer, number>
  /** With the stated confidence, no estimate is further than this from the truth. */
  readonly error: number
}

/** Estimates the answers' counts from the reports. This is post-processing, and free. */
export const frequencies = <Answer, Other>(
  self: RandomisedResponse<never, Answer, unknown, Other>,
  reports: ReadonlyArray<NoInfer<Answer | Other>>,
  options: { readonly confidence: number } = { confidence: 0.95 }
): Frequencies<Answer> => {
  const { answers, truthfulness } = self
  const odds = Math.log((2 * answers.length) / (1 - requireProbability("confidence", options.confidence)))
  const { positionOf } = keys(self.reports)
  const seen = new Float64Array(self.reports.length)
  for (const report of reports) {
    const position = positionOf(report)
    if (position === undefined) throw invalid("reports", "among the randomiser's answers", report)
    seen[position]++
  }
  const byChance = (1 - truthfulness) / self.reports.length
  // Each user gives an answer with one of two probabilities. Bernstein's inequality is the tighter at a large ε.
  const variance =
    reports.length * Math.max(...[byChance, byChance + truthfulness].map((chance) => chance * (1 - chance)))
  const deviation = Math.min(
    Math.sqrt((reports.length * odds) / 2),
    odds / 3 + Math.sqrt(odds ** 2 / 9 + 2 * variance * odds)
  )
  return {
    counts: byKey(answers, (position) => (seen[position] - reports.length * byChance) / truthfulness),
    error: deviation / truthfulness
  }
}
