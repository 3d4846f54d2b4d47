import * as Cost from "../../budgets/Cost.ts"
import type { Budget } from "../../grades/Grade.ts"
import type { Fault } from "../replay/Compare.ts"
import { figure, show, some, tally } from "../Show.ts"
import { amountOf } from "./Evidence.ts"

/** What an event's counts prove of the loss, at the audit's confidence. */
export interface Bounds {
  /** At the claim's δ, or at δ = 0 if the claim is of ρ. */
  readonly epsilonLowerBound: number
  /** Only if the claim is of ρ. */
  readonly rhoLowerBound?: number
  /** Only if the claim is of μ. */
  readonly muLowerBound?: number
}

/** Two inputs, and the event that best tells them apart. */
export interface Witness extends Bounds {
  /** The input that makes the event likelier comes first. */
  readonly pair: readonly [unknown, unknown]
  readonly event: string
  /** How often the event happened on each input, in that input's `runs`. A fair coin gave each run its input. */
  readonly counts: readonly [number, number]
  readonly runs: readonly [number, number]
}

/** What a replay found, and the neighbours that showed it. */
export interface Leak extends Fault {
  readonly pair: readonly [unknown, unknown]
}

/** What an audit found. */
export interface Report extends Bounds {
  /** The replay found a leak, or the bound is above the claim. */
  readonly violated: boolean
  /** No violation was found, and that is no evidence. The message says why. */
  readonly vacuous: boolean
  /** Null if the replay found none, or if the target is not a program of the library. */
  readonly leak: Leak | null
  readonly claim: Budget
  /** The strongest event found, whether or not it refutes the claim. Null if nothing told the inputs apart. */
  readonly witness: Witness | null
  /**
   * A smaller pair that refutes the claim too. It may be outside the target's domain: the verdict rests on `witness`.
   */
  readonly shrunk: Witness | null
  readonly alpha: number
  readonly seed: number | string
  /** The cap on runs for each input. */
  readonly samples: number
  /** The runs made, on all inputs together. */
  readonly runs: number
  readonly message: string
}

/** The lower bound in the claim's currency, in words. */
export const boundOf = ({ epsilonLowerBound, rhoLowerBound, muLowerBound }: Bounds): string =>
  muLowerBound !== undefined
    ? `μ ≥ ${figure(muLowerBound)}`
    : rhoLowerBound !== undefined
      ? `ρ ≥ ${figure(rhoLowerBound)}`
      : `ε ≥ ${figure(epsilonLowerBound)}`

const linesOf = ({ pair, event, counts, runs }: Witness): ReadonlyArray<string> => [
  `  event: ${event}`,
  ...pair.map((input, side) => `  ${tally(counts[side])} of ${tally(runs[side])} runs on ${show(input)}`)
]

const headlinesOf = (report: Omit<Report, "message">, emptiness: string | undefined): ReadonlyArray<string> => {
  const { violated, leak, claim } = report
  const claimed = `the claim is ${Cost.format(claim)}`
  if (leak) {
    const isConfirmed = (report.muLowerBound ?? report.rhoLowerBound ?? report.epsilonLowerBound) > amountOf(claim)
    return [
      `violation: ${leak.message}`,
      `  on ${show(leak.pair[0])} and ${show(leak.pair[1])}`,
      isConfirmed
        ? `sampling confirms it: ${claimed}, but ${boundOf(report)}`
        : `sampling alone does not show it in these runs: ${claimed}, and the bound reached is ${boundOf(report)}`
    ]
  }
  if (violated) return [`violation: ${claimed}, but ${boundOf(report)}`]
  const outcome = emptiness ? `no evidence, since ${emptiness}` : "no violation found"
  return [`${outcome}: ${claimed}, and the bound reached is ${boundOf(report)}`]
}

/** `emptiness` says why a vacuous report is so, and `leftOut` names the parts of the output that were not sampled. */
export const messageOf = (
  report: Omit<Report, "message">,
  emptiness: string | undefined,
  leftOut: ReadonlyArray<string>
): string => {
  const { witness, shrunk, alpha, seed, samples, runs } = report
  return [
    ...headlinesOf(report, emptiness),
    ...(witness ? linesOf(witness) : ["  nothing in the outputs told the inputs apart"]),
    ...(shrunk ? [`a smaller pair shows ${boundOf(shrunk)}`, ...linesOf(shrunk)] : []),
    ...(leftOut.length > 0 ? [`left out, for following the clock or the order of the runs: ${some(leftOut, 3)}`] : []),
    `${tally(runs)} runs in all, false-alarm rate ${figure(alpha)}, samples ${samples}, seed ${seed}`
  ].join("\n")
}
