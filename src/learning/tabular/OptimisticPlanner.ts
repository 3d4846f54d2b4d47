/** Backward induction on the empirical model of a tabular MDP, with a bonus. Values are in units, and capped at 1. */
import { invalid } from "../../numeric/InvalidParameter.ts"
import { dot } from "../../maths/Matrix.ts"
import { type Episode, layersOf, showsOutcome, type Tabular } from "../Problem.ts"
import type { BaseSetup } from "../protocol/Base.ts"
import { BackwardPass, type BackUp } from "./BackwardPass.ts"

/** What is known of one state and action: at one step, or at all in a stationary problem. */
class Pair {
  visits = 0
  rewards = 0
  /** Visits whose outcome was seen, and those of them that ended the round early. */
  moves = 0
  ends = 0
  readonly successors: Array<number> = []
  readonly arrivals: Array<number> = []
  /** The mean reward plus the bonus, for the last step and for the others. */
  atEnd = 1
  onTheWay = 1

  quality(later: Float64Array, ended: number): number {
    const { successors, arrivals, moves, onTheWay } = this
    if (onTheWay >= 1) return 1
    let sum = this.ends * ended
    for (let slot = 0; slot < successors.length; slot++) sum += arrivals[slot] * later[successors[slot]]
    return Math.min(1, onTheWay + sum / moves)
  }
}

const unseen = new Pair()

const maxCells = 2 ** 22

export const optimisticPlanner = ({ problem, unit, random }: BaseSetup<Tabular>, bonus: (visits: number) => number) => {
  const { states, actions, steps } = problem
  const size = states * actions * steps
  if (size > maxCells) throw invalid("states × actions × steps", "at most 2^22 for UCBVI", size)
  const pairs = Array.from({ length: layersOf(problem) * states * actions }, () => unseen)
  const stride = problem.isStationary ? 0 : states * actions
  const starts = new Float64Array(states)
  const pass = new BackwardPass(problem)
  let barredCell = -1
  let barredAction = -1
  const backUp: BackUp = (qualities, step, later) => {
    const ended = ((step + 1 - steps) * problem.rewards.min) / unit
    for (let at = 0, first = step * stride; at < qualities.length; at++) {
      const pair = pairs[first + at]
      qualities[at] = step === steps - 1 ? Math.min(1, pair.atEnd) : pair.quality(later, ended)
    }
    const barredState = barredCell - step * states
    if (barredState >= 0 && barredState < states) qualities[barredState * actions + barredAction] = -Infinity
  }
  return {
    /** The last plan's action at `step * states + state`. */
    actions: pass.actions,

    observe(episode: Episode): void {
      starts[episode.states[0]]++
      for (let step = 0; step < episode.actions.length; step++) {
        const at = step * stride + episode.states[step] * actions + episode.actions[step]
        if (pairs[at] === unseen) pairs[at] = new Pair()
        const pair = pairs[at]
        pair.rewards += (episode.rewards[step] - problem.rewards.min) / unit
        const mean = pair.rewards / ++pair.visits
        pair.atEnd = mean + bonus(pair.visits)
        if (!showsOutcome(problem, episode, step)) continue
        const slot = pair.successors.indexOf(episode.states[step + 1])
        if (slot >= 0) pair.arrivals[slot]++
        else if (step + 1 >= episode.states.length) pair.ends++
        else {
          pair.successors.push(episode.states[step + 1])
          pair.arrivals.push(1)
        }
        pair.onTheWay = ++pair.moves === pair.visits ? pair.atEnd : mean + bonus(pair.moves)
      }
    },

    /** Plans, with one action barred in one cell if given, and returns the start value up to a constant factor. */
    plan(cell = -1, action = -1): number {
      barredCell = cell
      barredAction = action
      // The cap makes many ties, and a fixed order would leave the later actions untried.
      return dot(starts, pass.run(backUp, random))
    },

    /**
     * The cells that a table of actions may reach. A pair tried fewer than √t times may lead anywhere: otherwise a
     * planner that has to depart from the table would never follow it far enough to find a better way on.
     */
    reachedBy(table: Int32Array): ReadonlyArray<number> {
      const rounds = starts.reduce((sum, count) => sum + count)
      const isReached = new Uint8Array(table.length + states)
      const cells: Array<number> = []
      for (let cell = 0; cell < table.length; cell++) {
        if (cell < states ? rounds > 0 && starts[cell] === 0 : !isReached[cell]) continue
        cells.push(cell)
        const following = cell - (cell % states) + states
        const { moves, successors } =
          pairs[Math.floor(cell / states) * stride + (cell % states) * actions + table[cell]]
        if (moves * moves <= rounds) isReached.fill(1, following, following + states)
        else for (const next of successors) isReached[following + next] = 1
      }
      return cells
    }
  }
}

export type OptimisticPlanner = ReturnType<typeof optimisticPlanner>
