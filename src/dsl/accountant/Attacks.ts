import { eventIn, methodIn, type Options, type Subject } from "../../kernel/Accountant.ts"
import { invalid } from "../../numeric/InvalidParameter.ts"
import { attackOn, missRate } from "../../reports/Attack.ts"

const requireRate = (parameter: string, rate: number): number => {
  if (typeof rate === "number" && rate >= 0 && rate <= 1) return rate
  throw invalid(parameter, "from 0 to 1", rate)
}

/**
 * The trade-off curve of any attack that guesses whether a person is in the data: from its false-positive rate to a
 * lower bound on its false-negative rate (Dong, Roth and Su, "Gaussian Differential Privacy").
 */
export const tradeOff = (subject: Subject, options: Options = {}): ((falsePositiveRate: number) => number) => {
  const { power } = attackOn(eventIn(subject), { method: methodIn(options) })
  return (falsePositiveRate) => missRate(power(requireRate("falsePositiveRate", falsePositiveRate)))
}

/** A bound on the true-positive rate less the false-positive rate of any attack that guesses whether a person is in the data. */
export const advantage = (subject: Subject, options: Options = {}): number =>
  attackOn(eventIn(subject), { method: methodIn(options) }).advantage
