import type { RandomisedResponse } from "../../kernel/Local.ts"
import { keys } from "../../kernel/Query.ts"
import { invalid, requireProbability } from "../../numeric/InvalidParameter.ts"

/** What the reports say of the users' answers. */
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
    counts: keys(answers).toMap((position) => (seen[position] - reports.length * byChance) / truthfulness),
    error: deviation / truthfulness
  }
}
