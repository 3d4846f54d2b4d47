/** A limit on the work spent on grids. It counts points and not time, so that an answer is the same on every machine. */

let pointsLeft = Infinity

class OutOfWork extends Error {}

/** Counts points of a grid, each about 100 ns of work. */
export const countPoints = (points: number): void => {
  pointsLeft -= points
  if (pointsLeft < 0) throw new OutOfWork()
}

/** Does `work`, or as much of it as `points` pay for. */
export const withinPoints = (points: number, work: () => void): void => {
  pointsLeft = points
  try {
    work()
  } catch (cause) {
    if (!(cause instanceof OutOfWork)) throw cause
  } finally {
    pointsLeft = Infinity
  }
}
