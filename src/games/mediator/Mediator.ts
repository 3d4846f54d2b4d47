/**
 * A jointly private mediator for large congestion games, after Kearns, Pai, Roth and Ullman, "Mechanism Design in Large
 * Games". It plays a learner with no swap regret for each player. Each round it posts the noisy load of every resource,
 * and the learners see nothing else of one another. So a player's advice follows from the billboard and their own type.
 */
import * as Effect from "effect/Effect"
import { TimeSlice } from "../../effects/TimeSlice.ts"
import * as Cost from "../../budgets/Cost.ts"
import type { Budget } from "../../grades/Grade.ts"
import type { Arguments, Spent } from "../../grades/Written.ts"
import * as Billboard from "../../kernel/Billboard.ts"
import * as Mechanism from "../../dsl/Mechanism.ts"
import * as Query from "../../kernel/Query.ts"
import { requireInteger } from "../../numeric/InvalidParameter.ts"
import { type Learner, noSwapRegret, regretMatchingPlus } from "../Player.ts"
import { type Congestion, make as checked } from "./Congestion.ts"
import { addUsage, routesOf } from "./Crowd.ts"
import { type Learning, learning } from "./Learning.ts"

/** The options of `Mediator.make`. None of them changes the privacy cost. */
export interface Options {
  /** By default this grows with the number of players and the budget, up to 1,000. */
  readonly rounds?: number
  /** It must be deterministic. By default, regret matching+ with no swap regret. */
  readonly learner?: Learner
}

/** What is posted. All of it together is differentially private. */
export interface Posting {
  /** The noisy load of each resource, in each round but the last. It is empty until every player has reported. */
  readonly loads: ReadonlyArray<Float64Array>
  /** The probability that the advice comes from each round. That of round t is in proportion to t². */
  readonly weights: ReadonlyArray<number>
}

/** What a player is shown: the posting, and the strategy that it gives their own type in each round, counted from 0. */
export interface Adviser<in Type> extends Posting {
  readonly strategy: (type: Type, round: number) => Float64Array
}

/** A billboard protocol that takes each player's type, and then shows advisers. Its guarantee is joint, at cost `C`. */
export interface Mediator<in Type, out C> extends Billboard.Protocol<Type, Adviser<Type>, "joint", C> {
  readonly game: Congestion<Type>
}

/**
 * Regret falls about as 1/T, and a round's noise grows as √T if it is Gaussian and as T if not. This balances the two,
 * with constants tuned on road networks.
 */
const usualRounds = ({ players, maxRouteLength }: Congestion<never>, budget: Cost.Cost): number => {
  const rho = budget._tag === "Gdp" ? budget.mu ** 2 / 2 : budget._tag === "Zcdp" ? budget.rho : 0
  const balance =
    "epsilon" in budget
      ? Math.sqrt((players * budget.epsilon) / maxRouteLength) / 4
      : (players * Math.sqrt(rho / (2 * maxRouteLength))) ** (2 / 3) / 2
  return Math.min(1000, Math.max(2, Math.round(balance)))
}

/** Round t weighs t², so that the first rounds, in which little is known, are seldom advised. */
const postingOf = (loads: ReadonlyArray<Float64Array>): Posting => {
  const rounds = loads.length + 1
  const total = (rounds * (rounds + 1) * (2 * rounds + 1)) / 6
  return { loads, weights: Array.from({ length: rounds }, (_, round) => (round + 1) ** 2 / total) }
}

/** A mediator that spends `budget`: on Laplace noise for `{ epsilon }`, and on Gaussian noise otherwise. */
export const make = <Type, const B extends Budget, Call = unknown>(
  rules: Congestion<Type>,
  ...[budget, options = {}]: Arguments<[budget: B, options?: Options], Call>
): Mediator<Type, Spent<B, Call>> => {
  const game = checked(rules)
  const given = options.rounds === undefined ? undefined : requireInteger("rounds", options.rounds, 2, 2 ** 20)
  const learner = options.learner ?? noSwapRegret(regretMatchingPlus)
  const dimension = game.delays.length
  // Players with the same routes learn alike, so they are kept once, with a count.
  const encode = (type: Type): string => JSON.stringify(routesOf(game, type))

  const curate = (board: Billboard.Board<Type>): Billboard.Curator<Posting> => {
    const rounds = given ?? usualRounds(game, board.remaining())
    const loads: Array<Float64Array> = []
    const types = board.keep({ encode, decode: learning(game, learner, rounds, loads), sumsOnly: true })
    const usage = new Float64Array(dimension)
    const usageOf = ({ routes, strategyIn }: Learning): Float64Array => {
      addUsage(routes, strategyIn(loads.length), usage.fill(0))
      return usage
    }
    const players = Query.rows<Learning>({ neighbours: "replace" })
    const share = Cost.split(board.remaining(), rounds - 1)
    const length = game.maxRouteLength
    const noisyLoads =
      share._tag === "Zcdp" || share._tag === "Gdp"
        ? players.pipe(
            Query.vectorSum(usageOf, { dimension, norm: "L2", bound: Math.sqrt(length) }),
            Mechanism.noise(share)
          )
        : players.pipe(Query.vectorSum(usageOf, { dimension, norm: "L1", bound: length }), Mechanism.laplace(share))
    return Effect.gen(function* () {
      if (board.users() === 0) return { state: postingOf([]), users: game.players }
      const slice = new TimeSlice()
      while (loads.length < rounds - 1) {
        loads.push(yield* types.spend(noisyLoads))
        if (slice.isOver()) yield* Effect.yieldNow
      }
      return { state: postingOf(loads), users: Infinity }
    })
  }

  const billboard = Billboard.make(budget, (board: Billboard.Board<Type>) => Effect.sync(() => curate(board)), {
    concentrated: (budget.delta ?? 0) > 0
  })
  const protocol = Billboard.joint(billboard, (posting): Adviser<Type> => {
    const loads = posting.loads.map((round) => round.slice())
    const learningOf = learning(game, learner, loads.length + 1, loads)
    return {
      ...postingOf(loads),
      strategy: (type, round) =>
        learningOf(encode(type))
          .strategyIn(requireInteger("round", round, 0, loads.length))
          .slice()
    }
  })
  return { ...protocol, game }
}
