/**
 * Jointly private UCBVI for tabular MDPs, with pure ε (after Vietri, Balle, Krishnamurthy and Wu's PUCB). Two trees of
 * Laplace noise count every move and sum every reward, visited or not. Steps share their counts in a stationary problem.
 */
import * as Cost from "../../budgets/Cost.ts"
import { count } from "../../io/Decode.ts"
import * as Query from "../../kernel/Query.ts"
import { invalid } from "../../numeric/InvalidParameter.ts"
import { isIndex } from "../../maths/Position.ts"
import * as Curator from "../Curator.ts"
import { leavesOf } from "../linear/NoisyGram.ts"
import * as Policy from "../Policy.ts"
import { type Episode, layersOf, stateAfter, type Tabular } from "../Problem.ts"
import { options, presetOf, presets, pure, type TypeOf } from "../protocol/Options.ts"
import { type CuratorSetup, type Joint, joint } from "../protocol/Private.ts"
import { clip, times, width } from "../protocol/Range.ts"
import { type BackUp, BackwardPass } from "./BackwardPass.ts"

export const UcbviOptions = options(pure, { ...presets, /** The users between two plans. */ block: count })

/** The settings of private UCBVI, besides its budget. */
export type UcbviOptions = Omit<TypeOf<typeof UcbviOptions>, "epsilon">

const unit = { min: 0, max: 1 }

/** A bonus of root/√n + linear/n, in units of the range of what is estimated, at a noisy count less `margin`. */
interface Width {
  readonly root: number
  readonly linear: number
  readonly margin: number
}

const widthAt = ({ root, linear, margin }: Width, visits: number): number => {
  const least = Math.max(1, visits - margin)
  return root / Math.sqrt(least) + linear / least
}

/** A pair has a count for each next state, one for last steps, and one for early ends if there are any. */
const sizesOf = (problem: Tabular): { readonly pairs: number; readonly outcomes: number } => ({
  pairs: layersOf(problem) * problem.states * problem.actions,
  outcomes: problem.states + (problem.endsEarly ? 2 : 1)
})

/** Where a step's pairs begin. */
const firstPairOf = ({ isStationary, states, actions }: Tabular, step: number): number =>
  isStationary ? 0 : step * states * actions

const design = (
  { problem, rounds, corruption = 0 }: Omit<CuratorSetup<Tabular>, "random">,
  tuning: TypeOf<typeof UcbviOptions>
) => {
  const { epsilon } = tuning
  const { isTheory, failure } = presetOf(tuning)
  const { states, steps } = problem
  const { pairs, outcomes } = sizesOf(problem)
  const cells = pairs * outcomes
  if (cells > 2 ** 24)
    throw invalid("states² × actions, and × steps unless stationary,", "at most 2^24 for private UCBVI", cells)
  const block = tuning.block ?? Math.max(1, Math.round(Math.min((100 * Math.sqrt(states)) / epsilon, rounds / 32)))
  const leaves = leavesOf(rounds, block)
  const levels = Math.floor(Math.log2(leaves)) + 1
  const nodeScale = (4 * steps * levels) / epsilon
  // Corruption moves the sum of one pair's backups by at most this.
  const corrupted = corruption / (layersOf(problem) * width(problem.rewards))
  if (!isTheory) {
    const practical = { root: 0.5, linear: 0.35 * nodeScale * Math.sqrt(levels * outcomes), margin: 0 }
    return { block, leaves, reward: { ...practical, linear: practical.linear + corrupted }, move: practical }
  }
  // No count is further than `error` from the truth. Hoeffding's inequality bounds a mean, and Weissman's a row in L1.
  const error = levels * (1 + nodeScale * Math.log((16 * cells * leaves) / failure)) + rounds * steps * 2 ** -30
  const log = Math.log((8 * pairs * steps * rounds) / failure)
  const margin = outcomes * error
  const reward = { root: Math.sqrt(log / 2), linear: (outcomes + 1) * error + corrupted, margin }
  const move = { root: Math.sqrt(((outcomes - 1) * Math.LN2 + log) / 2), linear: (outcomes - 1) * error, margin }
  // A pair's first 4 × margin + 2 blocks of visits are written off. After them the count in use is at least a quarter of the truth.
  const regretBound = (round: number): number => {
    const visits = steps * round
    const total = ({ root, linear }: Width): number =>
      8 * root * Math.sqrt(pairs * visits) + 8 * linear * pairs * (1 + Math.log(visits))
    const writtenOff = 2 * pairs * (4 * margin + 2 * block * steps) * steps
    const azuma = 2 * steps * Math.sqrt(2 * visits * log)
    return width(problem.rewards) * (writtenOff + total(reward) + steps * total(move) + azuma)
  }
  return { block, leaves, reward, move, regretBound }
}

/** Rewards are scaled to [0, 1]. */
const optimistic =
  (problem: Tabular, widths: Record<"reward" | "move", Width>, counts: Float64Array, sums: Float64Array): BackUp =>
  (qualities, step, later) => {
    const { states, steps, rewards } = problem
    const { outcomes } = sizesOf(problem)
    const range = times(unit, steps - step - 1)
    const values = [...later.map((value) => clip(value, range)), 0, (-range.max * rewards.min) / width(rewards)]
    for (let slot = 0, pair = firstPairOf(problem, step); slot < qualities.length; slot++, pair++) {
      let moves = 0
      let positive = 0
      let backup = 0
      for (let next = 0; next < outcomes; next++) {
        if (next === states) continue
        const noisy = counts[pair * outcomes + next]
        moves += noisy
        positive += Math.max(0, noisy)
        backup += Math.max(0, noisy) * values[next]
      }
      const visits = moves + counts[pair * outcomes + states]
      const mean = clip(sums[pair] / Math.max(1, visits), unit)
      const future = backup / Math.max(1, positive) + range.max * widthAt(widths.move, moves)
      qualities[slot] = mean + widthAt(widths.reward, visits) + future
    }
  }

/** Counts of each pair's next states, and sums of its rewards. */
const queriesOf = (problem: Tabular) => {
  const { states, actions, steps, rewards } = problem
  const { pairs: size, outcomes } = sizesOf(problem)
  const movesOf = (episode: Episode): Array<{ pair: number; next: number; reward: number }> => {
    const moves = []
    for (let step = 0; step < steps; step++) {
      const state = episode.states[step]
      const next = step === steps - 1 ? states : (stateAfter(episode, step) ?? states + 1)
      if (!isIndex(state, states) || !isIndex(episode.actions[step], actions) || !isIndex(next, outcomes)) continue
      const reward = (clip(episode.rewards[step], rewards) - rewards.min) / width(rewards)
      moves.push({ pair: firstPairOf(problem, step) + state * actions + episode.actions[step], next, reward })
    }
    return moves
  }
  const moves = Query.rows<Episode>({ neighbours: "replace" }).pipe(Query.flatMap(movesOf, { max: steps }))
  return {
    counts: moves.pipe(Query.countByIndex(({ pair, next }) => pair * outcomes + next, { size: size * outcomes })),
    sums: moves.pipe(
      Query.sumByIndex(
        ({ pair }) => pair,
        ({ reward }) => reward,
        { ...unit, size }
      )
    )
  }
}

/** Jointly private UCBVI, for tabular MDPs. */
export const privateUcbvi = <const E extends number>(
  given: UcbviOptions & { readonly epsilon: E }
): Joint<Tabular, number, Policy.Table, { readonly epsilon: E }> => {
  const tuning = UcbviOptions.read(given)
  const budget = { epsilon: tuning.epsilon }
  const half = { epsilon: Cost.split(Cost.pure<number>(budget.epsilon), 2).epsilon }
  return joint<Tabular, number, Policy.Table, typeof budget>({
    name: "private UCBVI",
    isOffPolicy: true,
    budget,
    act: (table, state, step) => (isIndex(state, table.states) ? table.act(state, step) : 0),
    curate: Curator.script(function* (board, setup) {
      const { problem } = setup
      const { pairs, outcomes } = sizesOf(problem)
      const { block, leaves, ...widths } = design(setup, tuning)
      const queries = queriesOf(problem)
      const counts = yield* board.tree(queries.counts, half, { leaves, maxKept: 0 })
      const sums = yield* board.tree(queries.sums, half, { leaves, maxKept: 0 })
      const pass = new BackwardPass(problem)
      const zeros = new Float64Array(pairs * outcomes)
      pass.run(optimistic(problem, widths, zeros, zeros))
      for (let table: Policy.Table | undefined; ; ) {
        table = Policy.table(pass.actions, problem.states, table)
        yield* Curator.post(table, block)
        pass.run(optimistic(problem, widths, yield* counts.next(), yield* sums.next()))
      }
    }),
    ...(tuning.preset === "theory" && {
      regretBound: (setting) => design(setting, tuning).regretBound ?? (() => Infinity)
    })
  })
}
