/** A release in a file, from which any number of rows can be drawn later. The file is as safe to publish as they are. */
import { createReadStream } from "node:fs"
import { createInterface } from "node:readline"
import * as Data from "effect/Data"
import * as Effect from "effect/Effect"
import * as Scope from "effect/Scope"
import type { InputError } from "../io/InputError.ts"
import * as Output from "../io/Output.ts"
import { dual } from "../effects/Dual.ts"
import { fromLines, linesOf, type Saved, usualBytes } from "./ModelFormat.ts"
import type { Synthetic } from "./Synthetic.ts"

export type { Saved } from "./ModelFormat.ts"

/** A model could not be written in its place. It is not lost: the error holds it, and may name a copy. */
export class NotSaved extends Data.TaggedError("NotSaved")<{
  readonly message: string
  readonly model: Synthetic
  /** A file in the temporary folder, unless that could not be written either. */
  readonly keptIn: string | undefined
}> {}

/** What a write may replace. */
export interface Options {
  /** Replace an existing file, unless it is a ledger or a checkpoint. */
  readonly force?: boolean
}

const keeping = (
  model: Synthetic & Partial<Saved>,
  save: Output.Reservation["save"]
): Effect.Effect<void, NotSaved> => {
  const { names } = model.domain
  const lines = (): Iterable<string> =>
    linesOf(model, "header" in model ? model.header : { names, positions: [...names.keys()] })
  return Effect.catch(
    Effect.suspend(() => save(lines())),
    ({ message }) =>
      Effect.flatMap(Output.keepElsewhere("model", lines()), (keptIn) => {
        const fate = keptIn === undefined ? "is in this error's `model`" : `is kept in ${keptIn}: move it to safety`
        return Effect.fail(new NotSaved({ message: `${message}. The model ${fate}`, model, keptIn }))
      })
  )
}

/** Writes the release of any method, in one step. To be sure of the place before paying, use `saving`. */
export const write = (path: string, model: Synthetic, options: Options = {}): Effect.Effect<void, NotSaved> =>
  Effect.uninterruptible(Effect.suspend(() => keeping(model, (content) => Output.write(path, content, options))))

/**
 * Checks `path` and takes room there, and only then runs a release and writes its model. Once the release has ended,
 * an interruption waits for the write.
 */
export const saving = dual<
  <Result extends Synthetic, E, R>(
    release: Effect.Effect<Result, E, R>,
    path: string,
    options?: Options
  ) => Effect.Effect<Result, E | InputError | NotSaved, R>
>()(
  (path: string, options: Options = {}) =>
    <Result extends Synthetic, E, R>(
      release: Effect.Effect<Result, E, R>
    ): Effect.Effect<Result, E | InputError | NotSaved, R> =>
      Effect.scopedWith((scope) =>
        Effect.flatMap(Scope.provide(Output.reserve(path, usualBytes(), options), scope), ({ save }) =>
          Effect.uninterruptibleMask((restore) => Effect.tap(restore(release), (model) => keeping(model, save)))
        )
      )
)

/** Reads a model that `write`, `saving` or `epsilonic synth --save-model` wrote. It needs no data and no budget. */
export const read = (path: string): Effect.Effect<Saved, InputError> =>
  fromLines(path, async function* (signal) {
    const input = createReadStream(path, { signal })
    try {
      yield* createInterface({ input, crlfDelay: Infinity })
    } finally {
      input.destroy()
    }
  })
