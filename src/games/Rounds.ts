/** The loop of repeated play, for any number of players. */
import { invalid, requireInteger, requireNonNegative, requireOneOf } from "../numeric/InvalidParameter.ts"
import type { Range } from "./Lines.ts"
import type { NormalForm } from "./NormalForm.ts"
import type { Player } from "./Player.ts"
import { type Concept, Regret } from "./Regret.ts"
import type { Steps } from "../effects/Steps.ts"
import { TimeSlice } from "../effects/TimeSlice.ts"
import { best } from "./Strategy.ts"

const powers = { uniform: 0, linear: 1, quadratic: 2 }

/** How long to play, and how to weigh the rounds. */
export interface Schedule {
  readonly rounds: number
  /** Stops early once the gap is this small. */
  readonly gap?: number
  /** Round t weighs 1, t or t² in the averages and the regrets. Regret bounds are for "uniform", the default. */
  readonly averaging?: keyof typeof powers
  /** Each learner sees the next strategies of those after it: often faster, but outside the regret bounds. */
  readonly alternate?: boolean
}

/** The state of play after a round. */
export interface Standing {
  readonly round: number
  readonly gap: number
  /** Each player's average regret. */
  readonly regrets: ReadonlyArray<number>
}

export interface Observer {
  readonly concept: Concept
  readonly gapOf: (regrets: ReadonlyArray<number>) => number
  /** Sees each round's strategies, which it must copy to keep. */
  readonly record: (strategies: ReadonlyArray<Float64Array>, weight: number, round: number) => void
}

export interface Played {
  readonly rounds: number
  readonly regrets: ReadonlyArray<number>
  readonly meanPayoffs: ReadonlyArray<number>
  /** The first rounds, later ones about 5% apart, and the last. */
  readonly trace: ReadonlyArray<Standing>
}

/** Puts payoffs on a scale from 0 to 1. */
const gainsOf = (payoffs: Float64Array, { min, max }: Range, into: Float64Array): Float64Array => {
  const range = max - min || 1
  for (let action = 0; action < into.length; action++) into[action] = (payoffs[action] - min) / range
  return into
}

/** Plays the rounds, and pauses after a player's share of one, unless it has only just paused. */
export function* repeatedPlay(
  game: NormalForm,
  players: ReadonlyArray<Player>,
  schedule: Schedule,
  { concept, gapOf, record }: Observer
): Steps<Played> {
  const rounds = requireInteger("rounds", schedule.rounds)
  const target = schedule.gap === undefined ? -Infinity : requireNonNegative("gap", schedule.gap)
  const power = powers[requireOneOf("averaging", schedule.averaging ?? "uniform", ["uniform", "linear", "quadratic"])]
  const count = game.actions.length
  if (players.length !== count) throw invalid("the number of players", `${count}, as in the game`, players.length)
  const responders = players.filter((player) => player._tag === "Responder").length
  if (responders > 1) throw invalid("players", "at most one best responder", responders === 2 ? "two" : responders)
  const responder = players.findIndex((player) => player._tag === "Responder")
  const alternate = schedule.alternate === true && responder < 0

  const vectors = (): ReadonlyArray<Float64Array> => game.actions.map((actions) => new Float64Array(actions))
  const books = game.actions.map((actions) => new Regret(actions, concept))
  const seats = players.map((player, at) =>
    player._tag === "Learner" ? player.start({ actions: game.actions[at], rounds }) : undefined
  )
  const strategies = seats.map((seat, player) => seat?.strategy ?? new Float64Array(game.actions[player]))
  const payoffs = vectors()
  const gains = vectors()
  const regrets = players.map(() => 0)
  const trace: Array<Standing> = []
  const slice = new TimeSlice()

  for (let round = 1, step = 0, nextTraced = 1; ; round++) {
    if (responder >= 0) {
      game.against(strategies)(responder, payoffs[responder].fill(0))
      strategies[responder].fill(0)[best(payoffs[responder])] = 1
    }
    const weight = round ** power
    const face = game.against(strategies)
    for (let player = 0; player < count; player++) {
      // Under alternation the first player learnt last, and nobody else has moved since.
      const hasFaced = player === responder || (alternate && player === 0 && round > 1)
      if (!hasFaced) face(player, payoffs[player].fill(0))
      books[player].add(weight, strategies[player], payoffs[player])
      regrets[player] = books[player].regret
      if (slice.isDueAt(++step)) yield
    }
    record(strategies, weight, round)
    const gap = gapOf(regrets)
    const isLast = round === rounds || gap <= target
    if (isLast || round === nextTraced) {
      trace.push({ round, gap: Math.max(0, gap), regrets: [...regrets] })
      nextTraced = Math.ceil(round * 1.05)
    }
    if (isLast) return { rounds: round, regrets, meanPayoffs: books.map((book) => book.meanPayoff), trace }
    for (let player = count - 1; player >= 0; player--) {
      if (alternate && player < count - 1) game.against(strategies)(player, payoffs[player].fill(0))
      seats[player]?.observe(gainsOf(payoffs[player], game.ranges[player], gains[player]))
      if (slice.isDueAt(++step)) yield
    }
  }
}
