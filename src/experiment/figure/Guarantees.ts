/** Figures of what is certified: an equilibrium's gap, a plan's privacy, and an audit's evidence. */
import * as Cost from "../../budgets/Cost.ts"
import { boundOf, type Report } from "../../laws/audit/Report.ts"
import { show, tally } from "../../laws/Show.ts"
import { lowerBound, upperBound } from "../../maths/Binomial.ts"
import { invalid, requireProbability } from "../../numeric/InvalidParameter.ts"
import type { Figure } from "./Chart.ts"

interface Traced {
  readonly trace: ReadonlyArray<{ readonly round: number; readonly gap: number }>
}

/** The duality gap against rounds, for matches of `play` by their labels. */
export const dualityGap = (matches: Readonly<Record<string, Traced>>): Figure => ({
  title: "Duality gap of the average strategies",
  x: { title: "Round" },
  y: { title: "Duality gap" },
  series: Object.entries(matches).map(([name, { trace }]) => ({
    name,
    points: trace.map(({ round, gap }) => ({ x: round, y: gap }))
  }))
})

/** ε against δ, for labelled ways to get ε from δ. */
export const privacyCurve = (
  curves: Readonly<Record<string, (delta: number) => number>>,
  { from = 1e-10, to = 1e-2 }: { readonly from?: number; readonly to?: number } = {}
): Figure => {
  const ratio = requireProbability("to", to) / requireProbability("from", from)
  const steps = 32
  const deltas = Array.from({ length: steps + 1 }, (_, step) => Number((from * ratio ** (step / steps)).toPrecision(6)))
  return {
    title: "Privacy: ε against δ",
    x: { title: "δ", scale: "log" },
    y: { title: "ε" },
    series: Object.entries(curves).map(([name, epsilonAt]) => ({
      name,
      points: deltas.map((delta) => ({ x: delta, y: epsilonAt(delta) }))
    }))
  }
}

/** How often an audit's strongest event happened on each of two neighbours, beside the most that the claim allows. */
export const witness = (report: Pick<Report, "violated" | "claim" | "witness">): Figure => {
  const { violated, claim } = report
  if (report.witness === null) throw invalid("the audit's witness", "an event that told two inputs apart", null)
  const { event, pair, counts, runs } = report.witness
  const [likelier, rarer] = counts.map((hits, side) => ({
    y: hits / runs[side],
    low: lowerBound(hits, runs[side], 0.025),
    high: upperBound(hits, runs[side], 0.025)
  }))
  const most = (chance: number): number => Math.min(1, Math.exp(claim.epsilon ?? 0) * chance + (claim.delta ?? 0))
  const allowed = {
    name: "the most that the claim allows on A",
    points: [{ x: "", y: most(rarer.y), low: most(rarer.low), high: most(rarer.high) }]
  }
  return {
    title: `${violated ? "Violation" : "No violation found"}: ${boundOf(report.witness)}, against a claim of ${Cost.format(claim)}`,
    note: `Event: ${event.slice(0, 300)}. It happened in ${tally(counts[0])} of ${tally(runs[0])} fresh runs on A, and ${tally(counts[1])} of ${tally(runs[1])} on B. Error bars: 95% Clopper–Pearson intervals.`,
    x: { title: "" },
    y: { title: "Probability of the event", scale: "linear" },
    series: [
      { name: `A = ${show(pair[0])}`, points: [{ x: "", ...likelier }] },
      { name: `B = ${show(pair[1])}`, points: [{ x: "", ...rarer }] },
      ...(claim.epsilon === undefined ? [] : [allowed])
    ]
  }
}
