/** Work that can be named, so that another thread or machine can do it. */
import { relative, sep } from "node:path"
import { fileURLToPath } from "node:url"
import * as Cause from "effect/Cause"
import * as Context from "effect/Context"
import * as Data from "effect/Data"
import * as Effect from "effect/Effect"
import * as t from "io-ts"
import { decode, fields } from "../../io/Decode.ts"
import { InputError } from "../../io/InputError.ts"
import { messageOf } from "../../io/Message.ts"
import { extension, library } from "../Digest.ts"
import { IsConfined, loadOwn } from "../Module.ts"

/** A job failed, or its worker could not be reached. */
export class JobFailed extends Data.TaggedError("JobFailed")<{ readonly message: string }> {}

/**
 * Input and output must survive `structuredClone`. A source's rows do not: they are held in a closure. An input names
 * users' modules in a field `module` or `modules`, where a queue finds what its workers must have.
 */
export interface Task<Input, Output> {
  readonly _tag: "Task"
  /** From the library's root, without extension, so that it means the same in every installation. */
  readonly module: string
  readonly input: t.Decoder<unknown, Input>
  readonly output: t.Decoder<unknown, Output>
  readonly run: (input: Input) => Effect.Effect<Output, { readonly message: string }>
}

/** A module of this library offers one task, as `export const task = Pool.task(import.meta.url, …)`. */
export const task = <Input, Output>(
  moduleUrl: string,
  definition: Pick<Task<Input, Output>, "input" | "output" | "run">
): Task<Input, Output> => ({
  _tag: "Task",
  module: relative(library, fileURLToPath(moduleUrl)).slice(0, -extension.length).replaceAll(sep, "/"),
  ...definition
})

export const Job = fields({ module: t.string, input: t.unknown })
export type Job = t.TypeOf<typeof Job>

export const Reply = t.union([fields({ output: t.unknown }), fields({ failure: t.string })])
export type Reply = t.TypeOf<typeof Reply>

/** What comes back from a job: the share of it that is done, and in the end its reply. */
export const News = t.union([Reply, fields({ share: t.number })])
export type News = t.TypeOf<typeof News>

/** Has a job done. */
export type Send = (job: Job, onShare?: (share: number) => void) => Effect.Effect<Reply, JobFailed>

/** How a task tells what share of its job is done. */
export const OnShare = Context.Reference<(share: number) => void>("epsilonic/Task/OnShare", {
  defaultValue: () => () => {}
})

const shareMilliseconds = 500

const nowAndThen = (onShare: (share: number) => void): ((share: number) => void) => {
  let toldAt = performance.now()
  return (share) => {
    if (performance.now() - toldAt < shareMilliseconds) return
    toldAt = performance.now()
    onShare(share)
  }
}

/** Does a job in this thread. It never fails: what went wrong is in the reply. */
export const perform = (
  job: Job,
  isConfined: boolean,
  onShare: (share: number) => void = () => {}
): Effect.Effect<Reply> =>
  Effect.gen(function* () {
    const { task: found } = yield* loadOwn<{ task?: Task<unknown, unknown> }>(job.module)
    if (found?._tag !== "Task") return yield* new InputError({ message: `no task is named ${job.module}` })
    const work = found.run(yield* decode(found.input, job.input, "the job"))
    return { output: yield* Effect.provideService(work, OnShare, nowAndThen(onShare)) }
  }).pipe(
    Effect.provideService(IsConfined, isConfined),
    Effect.catchCause((cause) => Effect.succeed({ failure: messageOf(Cause.squash(cause)) }))
  )
