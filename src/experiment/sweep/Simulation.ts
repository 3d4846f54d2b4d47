/** Runs a trial through `simulate`, and names its figures. */
import * as Effect from "effect/Effect"
import type { Adversary } from "../../learning/Adversary.ts"
import type { Learner } from "../../learning/protocol/Agent.ts"
import type { Outside } from "../../learning/protocol/World.ts"
import type { Problem } from "../../learning/Problem.ts"
import { simulate } from "../../learning/protocol/Simulate.ts"
import type { ReleaseError } from "../../kernel/Errors.ts"
import type { Entropy } from "../../noise/Entropy.ts"
import type { Measurement, Trial } from "../Catalog.ts"

type AnyEnvironment = Outside<Problem, unknown>

type AnyTrial = Trial<AnyEnvironment, Learner<Problem, unknown, Entropy>, Adversary<AnyEnvironment, unknown>>

export const run = (trial: AnyTrial): Effect.Effect<Measurement, ReleaseError, Entropy> =>
  Effect.map(simulate({ ...trial, rounds: trial.horizon }), ({ curve }) => {
    const { learner, adversary } = trial
    const last = curve[curve.length - 1]
    const curves: Record<string, ReadonlyArray<number>> = {
      ...(last.regret === undefined
        ? { reward: curve.map(({ reward }) => reward) }
        : { regret: curve.map(({ regret }) => regret ?? Number.NaN) }),
      switches: curve.map(({ switches }) => switches),
      ...(adversary && { corruption: curve.map(({ corruption }) => corruption.sum) })
    }
    // The simulator's figures come first, and a learner's own counters cannot replace them.
    for (const name of Object.keys(last.counters)) {
      if (!Object.hasOwn(curves, name)) curves[name] = curve.map(({ counters }) => counters[name] ?? Number.NaN)
    }
    const metrics = Object.fromEntries(Object.entries(curves).map(([name, values]) => [name, values[curve.length - 1]]))
    metrics.reward = last.reward
    if (adversary) metrics.corruptionRoot = last.corruption.root
    if (learner.regretBound) curves.bound = curve.map(({ bound }) => bound ?? Infinity)
    return { metrics, curves }
  })
