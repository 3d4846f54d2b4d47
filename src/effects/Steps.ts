/** Long computations are written once, as generators that pause often, and run either at once or as an Effect. */
import * as Effect from "effect/Effect"
import { TimeSlice } from "./TimeSlice.ts"

export type Steps<A> = Generator<void, A, undefined>

export const atOnce = <A>(steps: Steps<A>): A => {
  for (;;) {
    const step = steps.next()
    if (step.done) return step.value
  }
}

/** Lets timers and other fibers run between turns. */
export const interruptibly = Effect.fnUntraced(function* <A>(steps: Steps<A>): Effect.fn.Return<A> {
  const slice = new TimeSlice()
  for (;;) {
    const step = steps.next()
    if (step.done) return step.value
    if (slice.isOver()) yield* Effect.yieldNow
  }
})
