/** How long a computation may hold the thread. */
export const millisecondsPerTurn = 10

/** Tells a long loop when to let timers, signals and other fibers run. */
export class TimeSlice {
  /** The step at which to ask next. Reading the clock costs more than a quick step, so quick steps go in strides. */
  due = 1
  #stride = 1
  #asked = -Infinity
  #end: number | undefined

  /** Says yes about once a millisecond, or at every step if they are slower. */
  isDueAt(step: number): boolean {
    if (step < this.due) return false
    const now = performance.now()
    this.#stride = now - this.#asked < 1 ? Math.min(512, 2 * this.#stride) : 1
    this.#asked = now
    this.due = step + this.#stride
    return true
  }

  isOverAt(step: number): boolean {
    return this.isDueAt(step) && this.isOver(this.#asked)
  }

  /** After it says yes, the next turn is timed from the next question. */
  isOver(now = performance.now()): boolean {
    this.#end ??= now + millisecondsPerTurn
    if (now < this.#end) return false
    this.#end = undefined
    return true
  }
}
