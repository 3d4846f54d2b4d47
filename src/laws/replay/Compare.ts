/** The ways in which the rows reached the second of two runs other than through noise that was paid for. */
import * as Cost from "../../budgets/Cost.ts"
import type { Budget } from "../../grades/Grade.ts"
import { amountOf, symbolOf } from "../audit/Evidence.ts"
import { figure } from "../Show.ts"
import { inWords } from "../Trial.ts"
import { type Difference, nameOfPlace, outputDifferences, planDifference } from "./Difference.ts"
import { budgetOf, distanceBetween, type Move, priceOf, rhoOf, tolerance } from "./Price.ts"
import type { Step } from "./Steps.ts"
import { type Draw, drawsOf, type Entry, type Trace } from "./Trace.ts"

/** A way in which the rows reach the output that the mechanism's cost does not cover. */
export interface Fault {
  /** What depends on the rows: the steps that run, the totals before noise, or what is done after the noise. */
  readonly kind: "plan" | "totals" | "postProcessing"
  /** As in `step 2 (mean: Laplace release of sum in [0, 1])`. */
  readonly step: string
  readonly message: string
}

/** A fault, with the exact totals that it rests on. Coins that the replay does not control would not repeat them. */
export interface Finding extends Fault {
  readonly totals?: unknown
}

export interface Comparison {
  readonly findings: ReadonlyArray<Finding>
  /** Whether the draws were compared to the end, which an opaque step prevents. */
  readonly isWhole: boolean
  readonly moves: ReadonlyArray<Move>
  /** The part of the budget that the moves cost, if there is a budget to hold them to. */
  readonly share?: number
}

/** What two runs are. */
export type Terms =
  /** They read the same rows, so nothing may differ. */
  | { readonly _tag: "SameRows" }
  /** They read rows `distance` steps apart. A black box's draws are held to `claim`, and any other's to its charges. */
  | { readonly _tag: "Neighbours"; readonly distance: number; readonly claim?: Budget }

const noiseNames = { discreteLaplace: "Laplace noise", roundedGaussian: "Gaussian noise", softmax: "a selection" }

const callOf = (entry: Entry | undefined, { output }: Trace): string => {
  if (entry === undefined) return `the end of the run, with ${inWords(output).slice(0, 200)}`
  if (entry._tag === "Charge") return entry.steps[0]?.name ?? "a free step"
  if (entry._tag === "Coins") return `the coins ${entry.call}`
  return `${noiseNames[entry.kind]} of scale ${entry.scale} on a vector of ${entry.totals.length}`
}

const isSameCall = (a: Draw, b: Draw): boolean =>
  a.kind === b.kind && a.scale === b.scale && a.count === b.count && a.totals.length === b.totals.length

const contrast = ({ sides }: Pick<Difference<unknown>, "sides">): string =>
  `${sides[0]} on one input and ${sides[1]} on the other`

/** The fault of totals that differ on the same rows. */
export const closureIn = (step: string): Fault => ({
  kind: "totals",
  step,
  message: `the totals of ${step} depend on rows that it did not read: a callback or a setting closes over the data`
})

/** Walks two traces in step. The second was handed the noisy values of the first. */
export const compare = (first: Trace, second: Trace, terms: Terms): Comparison => {
  const findings: Array<Finding> = []
  const moves: Array<Move> = []
  const passed: Array<Step> = []
  const draws = drawsOf(first)
  const nameOf = (draw: Draw): string => draw.step?.name ?? `draw ${draws.indexOf(draw) + 1} (${noiseNames[draw.kind]})`
  const changedPlan = (step: string, sides: Difference<unknown>["sides"]): Comparison => {
    const message = `the plan depends on the rows: ${step} is ${contrast({ sides })}`
    return { findings: [...findings, { kind: "plan", step, message }], isWhole: false, moves }
  }

  for (let index = 0; index < Math.max(first.entries.length, second.entries.length); index++) {
    const [own, other] = [first.entries.at(index), second.entries.at(index)]
    if (own?._tag === "Charge" && other?._tag === "Charge") {
      const difference = planDifference(own.event, other.event)
      const step = difference && (own.steps[difference.place] ?? other.steps[difference.place])
      if (difference) return changedPlan(step?.name ?? "the plan", difference.sides)
      const isUncoupled = own.isOpaque || first.hasLooseCoins || second.hasLooseCoins
      if (isUncoupled && terms._tag === "Neighbours") return { findings, isWhole: false, moves }
      for (const charged of own.steps) passed.push(charged)
    } else if (own?._tag === "Draw" && other?._tag === "Draw" && isSameCall(own, other)) {
      const distance = distanceBetween(own, other)
      if (distance === 0) continue
      moves.push({ draw: own, distance })
      const limit = terms._tag === "SameRows" ? 0 : (own.limit ?? Infinity) * terms.distance
      if (distance <= limit * tolerance) continue
      const step = nameOf(own)
      const message =
        terms._tag === "SameRows"
          ? closureIn(step).message
          : `the totals of ${step} move ${figure(distance / limit)} times as far as its noise allows`
      findings.push({ kind: "totals", step, message, totals: [own.totals, other.totals] })
    } else if (!(own?._tag === "Coins" && other?._tag === "Coins" && own.call === other.call)) {
      const named = [own, other].flatMap((entry) =>
        entry?._tag === "Charge" ? entry.steps : entry?._tag === "Draw" ? (entry.step ?? []) : []
      )
      return changedPlan(named[0]?.name ?? `call ${index + 1} of the sampler`, [
        callOf(own, first),
        callOf(other, second)
      ])
    }
  }

  for (const difference of outputDifferences(first.output, second.output)) {
    const { place } = difference
    const owner =
      passed.findLast(({ path }) => path.length > 0 && path.every((key, at) => key === place[at])) ?? passed.at(-1)
    const last = draws.at(-1)
    const step = owner?.name ?? (last ? nameOf(last) : "a run with no noise")
    const message = `the post-processing of ${step} depends on the rows: from the same noisy values, ${nameOfPlace(difference)} is ${contrast(difference)}`
    findings.push({ kind: "postProcessing", step, message })
  }

  const events = first.entries.flatMap((entry) => (entry._tag === "Charge" ? [entry.event] : []))
  const isPriced = terms._tag === "Neighbours" && terms.distance === 1 && moves.length > 0
  const budget = isPriced ? (terms.claim ?? budgetOf(events)) : undefined
  if (!budget) return { findings, isWhole: true, moves }
  const price = priceOf(moves, budget)
  if (price > amountOf(budget) * tolerance) {
    const step = nameOf(moves.reduce((a, b) => (rhoOf(b) > rhoOf(a) ? b : a)).draw)
    const message = `the totals move so far that their noise costs ${symbolOf(budget)} = ${figure(price)} where ${Cost.format(budget)} is allowed, most of all in ${step}`
    const totals = [first, second].map(({ entries }) => entries.map((entry) => entry._tag === "Draw" && entry.totals))
    findings.push({ kind: "totals", step, message, totals })
  }
  return { findings, isWhole: true, moves, share: price / amountOf(budget) }
}
