import * as Effect from "effect/Effect"
import type { Progress } from "../../experiment/sweep/Progress.ts"
import * as Sweep from "../../experiment/sweep/Sweep.ts"
import { type Command, forceFlag, numberFlag, refuseFlags } from "../Command.ts"
import { duration, say } from "../Streams.ts"
import { outcomeOf, publish } from "./report.ts"

const describe = ({ done, total, partial, secondsLeft }: Progress): string =>
  [
    `${done} of ${total} runs`,
    ...(partial === undefined ? [] : [`${Math.floor((100 * (done + partial)) / total)}% done`]),
    ...(secondsLeft === undefined ? [] : [`about ${duration(secondsLeft)} left`])
  ].join(", ")

export const command: Command = {
  operands: ["EXPERIMENT.json"],
  flags: {
    seed: { value: "S", description: "replace the file's seed" },
    repetitions: { value: "N", description: "replace the file's number of seeds" },
    out: { value: "DIR", description: "keep each run here as it ends, resume from it, and write the report there" },
    force: forceFlag,
    workers: { value: "N", description: "threads (default: one for each core); with --queue, runs in flight (256)" },
    queue: { value: "ADDRESS", description: "have `epsilonic worker` do the runs, through redis://HOST:PORT" }
  },
  run: Effect.fnUntraced(function* (invocation) {
    const { seed, out, queue } = invocation.flags
    if (out === undefined) yield* refuseFlags(invocation, ["force"], "without --out")
    const force = invocation.flags.force !== undefined
    let kept = "Nothing was kept."
    const onProgress = (progress: Progress): void => {
      const { done, total } = progress
      if (out !== undefined) kept = `${done} of ${total} runs are kept in ${out}: give the same command to go on.`
      invocation.progress(describe(progress))
    }
    const workers = yield* numberFlag(invocation, "workers")
    const repetitions = yield* numberFlag(invocation, "repetitions")
    const options = { seed, repetitions, out, force, queue, workers, onProgress, onNotice: say }
    const results = yield* Effect.onInterrupt(
      Sweep.run(invocation.operands[0], options, { detail: "metrics", handlesSignals: true }),
      () => Effect.sync(() => say(kept))
    )
    if (out !== undefined) return yield* publish(out, force)
    return outcomeOf(results, "Add --out DIR to keep the runs and get figures.")
  })
}
