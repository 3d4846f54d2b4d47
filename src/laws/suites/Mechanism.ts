/** The laws that every mechanism should have, each beside a twin that shows it can fail. */
import { childrenOf, type Event } from "../../accounting/Event.ts"
import * as Mechanism from "../../dsl/Mechanism.ts"
import type { Entropy } from "../../noise/Entropy.ts"
import { privacy } from "../audit/Audit.ts"
import { refuted } from "../check/Property.ts"
import { highProbability } from "../check/Statistical.ts"
import { requireKeys } from "../Keys.ts"
import * as Law from "../Law.ts"
import { replayCheck } from "../check/Replay.ts"
import { isOpaque } from "../replay/Steps.ts"
import * as Suite from "../Suite.ts"
import { type BuildTarget, type Callable, type LibraryTarget, subjectOf } from "../target/Target.ts"
import { type Check, settle } from "../Trial.ts"
import { scaledNoise, type Twin } from "../Twin.ts"

type Giving<Row, Output> = Mechanism.Mechanism<Row, Output, unknown, never, unknown, Entropy>

/** On `rows`, the error of an output is above `atMost` with probability at most `failure`. */
export interface Accuracy<Row, Output> {
  readonly rows: ReadonlyArray<Row>
  readonly error: (output: Output) => number
  readonly atMost: number
  /** 0.05 unless told otherwise. */
  readonly failure?: number
  /** What must break the bound: 50 times the noise unless told otherwise. */
  readonly twin?: Twin
}

/** What a mechanism's suite holds besides its privacy, and how hard it looks. */
export interface MechanismOptions<Row, Output> {
  readonly accuracy?: Accuracy<Row, Output>
  /** The most runs on one input in each audit: 20,000 unless told otherwise. */
  readonly samples?: number
  /** What must break privacy: a quarter of the noise unless told otherwise. If it does not, the pairs are too mild. */
  readonly twin?: Twin
}

const accuracyLaws = <Row, Output>(target: unknown, accuracy: Accuracy<Row, Output>): ReadonlyArray<Law.Law> => {
  requireKeys("accuracy", accuracy, ["rows", "error", "atMost", "failure", "twin"])
  const { rows, error, atMost, failure = 0.05, twin = scaledNoise(50) } = accuracy
  const check: Check = async (trial) => {
    const release = ((await subjectOf(target)) as Callable).open(rows, true)
    return highProbability({
      sample: async (run) => error((await settle(release(run), run.sampler)) as Output),
      atMost,
      failure,
      trivial: Infinity,
      // Enough that a bound which fails half as often as it may is not estimated to fail too often.
      runs: Math.min(20_000, Math.ceil(50 / (failure || 0.05)))
    })(trial)
  }
  return [
    Law.make("accuracy", `its error is above ${atMost} with probability at most ${failure}`, check),
    Law.make("accuracy twin", "too much noise is caught", refuted(check, twin))
  ]
}

const hasOpaqueStep = (event: Event): boolean =>
  event._tag === "Release" ? isOpaque(event) : childrenOf(event).some(hasOpaqueStep)

/**
 * Replay, privacy and, if it is stated, accuracy, with their twins.
 *
 * @example
 * ```ts
 * import { Mechanism, Query } from "epsilonic"
 * import { Suite, Suites } from "epsilonic/laws"
 *
 * const build = () => Query.rows<number>().pipe(Query.count(), Mechanism.laplace({ epsilon: 1 }))
 * const results = await Suite.run(Suites.mechanism({ build, pairs: [[[], [7]]] }, { samples: 3000 }))
 * console.log(results.every(({ status }) => status === "passed")) // => true
 * ```
 */
export const mechanism = <Row, Output>(
  target:
    | (Omit<BuildTarget<Row>, "build"> & { readonly build: (rows: Array<Row>) => Giving<Row, Output> })
    | (Omit<LibraryTarget<Row>, "mechanism"> & { readonly mechanism: Giving<Row, Output> }),
  options: MechanismOptions<NoInfer<Row>, NoInfer<Output>> = {}
): Suite.Suite => {
  requireKeys("the options", options, ["accuracy", "samples", "twin"])
  const { accuracy, samples, twin = scaledNoise(0.25) } = options
  const audited = privacy<Row>(target, { samples })
  const replayed = replayCheck(target, {}, { testsClaim: false })
  // A ready-made mechanism has no closure to expose, and the draws of an opaque one cannot be priced.
  const canReplay = !("mechanism" in target && hasOpaqueStep(Mechanism.event(target.mechanism)))
  return Suite.make("mechanism", [
    ...(canReplay
      ? [Law.make("replay", "the rows reach the output only through noise that is paid for", replayed)]
      : []),
    Law.make("privacy", "it meets its claim", audited),
    Law.make("privacy twin", "too little noise is caught", refuted(audited, twin)),
    ...(accuracy ? accuracyLaws(target, accuracy) : [])
  ])
}
