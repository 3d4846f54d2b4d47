/** As many entries as a light loop may handle without a pause. */
export const entriesPerStep = 2 ** 17

/** Calls `work` on ranges that cover 0 up to `length`, in order, and pauses between them. */
export function* overRanges(
  length: number,
  work: (from: number, to: number) => void,
  size = entriesPerStep
): Generator<void, void, undefined> {
  for (let from = 0; from < length; from += size) {
    if (from > 0) yield
    work(from, Math.min(length, from + size))
  }
}
