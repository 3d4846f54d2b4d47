import { isDeepStrictEqual } from "node:util"
import * as Cost from "../../budgets/Cost.ts"
import { invalid, requireInteger } from "../../numeric/InvalidParameter.ts"
import { defaultTimeout, makePulse, watch } from "../audit/Watchdog.ts"
import { requireKeys } from "../Keys.ts"
import { defaultRuns, replayOn } from "../replay/Replay.ts"
import { show, tally } from "../Show.ts"
import { type Program, subjectOf, type Target } from "../target/Target.ts"
import { type Check, scaled } from "../Trial.ts"
import { passed, vacuous } from "../Verdict.ts"

interface Options {
  readonly runs?: number
}

/** Without `testsClaim`, it asks only that a mechanism pays for what it releases. */
export const replayCheck =
  (target: object, options: Options, { testsClaim }: { readonly testsClaim: boolean }): Check =>
  async (trial) => {
    requireKeys("the options", options, ["runs"])
    const subject = await subjectOf(target)
    if ("command" in subject) throw invalid("the target of a replay", "a function or a mechanism", "another program")
    const runs = scaled(requireInteger("runs", options.runs ?? defaultRuns), trial)
    const pulse = makePulse()
    const request = { seed: trial.seed, alpha: trial.alpha, runs, pulse }
    const { leak, callbackFault, isMoved, share, unsteadyTotals, randomPlace } = await watch(
      replayOn(subject, request, trial),
      pulse,
      defaultTimeout,
      "the target"
    )
    if (leak) {
      const pair = subject.pairs[leak.pair]
      return {
        status: "refuted",
        message: `${leak.message}\n  on ${show(pair[0])} and ${show(pair[1])}`,
        counterexample: pair
      }
    }
    if (callbackFault) return vacuous(callbackFault)
    if (unsteadyTotals) return vacuous(unsteadyTotals)
    if (randomPlace) return vacuous(`${randomPlace} has coins or state of its own, so it cannot be compared: audit it`)
    if (isMoved === false || subject.pairs.every(([a, b]) => isDeepStrictEqual(a, b)))
      return vacuous("no pair moves any total, so no leak could show")
    const cost = testsClaim && "claim" in target && target.claim ? subject.library?.cost : undefined
    if (cost && !Cost.fits(cost, subject.claim))
      return vacuous(`a replay tests the cost, ${Cost.format(cost)}, and not ${Cost.format(subject.claim)}: audit it`)
    const spent = share > 0 ? `, and the dearest used ${Math.round(100 * share)}% of the budget` : ""
    if (isMoved) return passed(`no violation found in ${tally(runs)} replays of each pair${spent}`)
    const opaque = "a step is private for a reason that its draws do not show"
    return subject.form === "build"
      ? passed(`nothing closes over the rows; the totals were not priced, since ${opaque}`)
      : vacuous(`${opaque}: audit it`)
  }

/**
 * Replays each pair `runs` times, 8 unless told otherwise, and refutes a program whose rows reach its output other than
 * through noise that it pays for. A black box must hand its exact totals to `sampler`, and is held to its claim.
 *
 * Both neighbours' builds also run on the rows that they share, where nothing may differ. That is repeated with noise
 * of up to a million times its scale, or less if that slows the program, to reach seldom-taken branches. Every row of a
 * sample is kept.
 *
 * The coins of `Query.mapRandom`, and of `Math.random()` called in `build` itself, are held still. Other coins in the
 * totals let only a gross leak show, and otherwise make the check vacuous. It is also vacuous if no pair moves a total,
 * or if a row callback fails. A mechanism is held to its cost, so a `claim` below that is vacuous too.
 */
export const replay = <Input>(target: Exclude<Target<Input>, Program>, options: Options = {}): Check =>
  replayCheck(target, options, { testsClaim: true })
