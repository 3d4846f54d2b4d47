/**
 * Randomised response over k public answers (Warner; Kairouz, Oh and Viswanath, "Extremal Mechanisms for Local
 * Differential Privacy"). A user tells the truth with probability p, and otherwise answers uniformly at random.
 * Proof: a report has probability p + (1 − p)/k or (1 − p)/k, a ratio of 1 + kp/(1 − p). That is at most e^ε, since
 * p is (e^ε − 1)/(e^ε − 1 + k) rounded down. Having no listed answer is one more answer, null.
 */
import { opaque } from "../../accounting/Event.ts"
import { spendingPure } from "../../cost/Spending.ts"
import type { Pure } from "../../grades/Grade.ts"
import type { Matching } from "../../grades/Matching.ts"
import { invalid, requireInteger } from "../../numeric/InvalidParameter.ts"
import * as Rational from "../../numeric/Rational.ts"
import { PlanId } from "../mechanism/Plan.ts"
import { singleRelease } from "../mechanism/Primitive.ts"
import { guarded } from "../query/Callback.ts"
import { keys } from "../query/Keys.ts"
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
  const responses = singleRelease<Row, Array<Answer>>(opaque(label, cost), "replace", () => {
    const truths: Array<number> = []
    const answerOf = guarded("Local.randomisedResponse", answer)
    const add = (row: Row): void => void truths.push(positionOf(answerOf(row)) ?? standIn ?? own.length)
    return {
      sink: Object.assign(add, { probe: (row: Row) => answerOf(row) }),
      sample: (sampler) => {
        const isTruthful = sampler.bernoulli(truthful, truths.length)
        return truths.map((truth, user) => listed[isTruthful[user] ? truth : sampler.uniform(listed.length)])
      }
    }
  })
  return {
    ...makeRandomiser(responses[PlanId]),
    answers: own,
    reports: listed,
    truthfulness: Rational.toDouble(truthful, "down")
  }
}
