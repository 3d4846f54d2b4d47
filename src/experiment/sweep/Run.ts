/** The job of a sweep: one cell on one seed. Its result depends on nothing else, so any worker may do it. */
import * as Effect from "effect/Effect"
import * as t from "io-ts"
import { count, listOf } from "../../io/Decode.ts"
import { InputError } from "../../io/InputError.ts"
import { Entropy } from "../../noise/Entropy.ts"
import { Measurement, type Trial } from "../Catalog.ts"
import * as Module from "../Module.ts"
import * as Task from "../pool/Task.ts"
import { Part } from "./Design.ts"
import { assemble } from "./Parts.ts"
import type * as Simulation from "./Simulation.ts"

const Order = t.type({
  cell: t.type({
    label: t.string,
    environment: Part,
    adversary: t.union([Part, t.undefined]),
    learner: Part,
    horizon: count,
    checkpoints: listOf(count)
  }),
  seed: t.string,
  modules: t.record(t.string, Module.Reference),
  origin: t.string,
  isWatched: t.boolean
})

export const task = Task.task(import.meta.url, {
  input: Order,
  output: Measurement,
  run: Effect.fnUntraced(function* ({ cell, seed, modules, origin, isWatched }) {
    const assembled = yield* assemble(cell, seed, modules, origin)
    const run = assembled.run ?? (yield* Module.loadOwn<typeof Simulation>("experiment/sweep/Simulation")).run
    const onShare = yield* Task.OnShare
    const onProgress = isWatched ? (rounds: number) => onShare(rounds / cell.horizon) : undefined
    const measurement = yield* Effect.provide(
      run({ ...assembled.trial, onProgress } as Trial<never, never, never>),
      Entropy.seededUnsafe(`${seed}/noise`)
    )
    const ragged = Object.entries(measurement.curves).find(([, values]) => values.length !== cell.checkpoints.length)
    if (ragged)
      return yield* new InputError({ message: `the curve ${ragged[0]} must have one value for each checkpoint` })
    return measurement
  })
})
