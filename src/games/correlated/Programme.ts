/**
 * Correlated equilibria by linear programme: a probability for each profile, such that no deviation gains on average.
 * Few profiles are needed in most games. So the programme starts from those nearest to a pure equilibrium, doubles that
 * shortlist while it is infeasible, and then adds any profile that its duals show would raise the welfare.
 */
import * as Effect from "effect/Effect"
import { addScaled } from "../../maths/Matrix.ts"
import type { InvalidParameter } from "../../numeric/InvalidParameter.ts"
import { type Constraint, programme } from "../../maths/LinearProgramme.ts"
import { maximiseExactly, maxPivoted, wholePayoffs } from "../exact/Pivoting.ts"
import { accurately, clamped, maximise, unsolved, withoutTraces } from "../exact/Solver.ts"
import { stridesOf } from "../Lines.ts"
import type { Stored } from "../NormalForm.ts"
import type { Concept } from "../Regret.ts"
import { interruptibly, type Steps } from "../../effects/Steps.ts"
import { best, greatest, normalise } from "../Strategy.ts"
import { certifyProfiles, type Equilibrium } from "./Certify.ts"
import { addGains, type Deviation, deviationsFrom, stabilities, typicalGain } from "./Deviations.ts"

/** A barred move must not set a constraint's scale, so each player has a cap on it. */
const unitOf = ({ player, gains }: Deviation, caps: ReadonlyArray<number>): number =>
  Math.min(
    caps[player],
    gains.reduce((most, gain) => Math.max(most, Math.abs(gain)), 0)
  )

function* constraintsOf(deviations: ReadonlyArray<Deviation>, caps: ReadonlyArray<number>): Steps<Array<Constraint>> {
  const constraints: Array<Constraint> = []
  for (const deviation of deviations) {
    const unit = unitOf(deviation, caps)
    const weights = deviation.gains.map((gain) => clamped(gain / unit))
    if (constraints.push({ variables: deviation.places, weights, min: -Infinity, max: 0 }) % 16 === 0) yield
  }
  return constraints
}

/** Whether every player's regret is no more than the solver's tolerances and rounding explain. */
const isAccurate = (
  { payoffs }: Stored,
  { distribution, regrets }: Equilibrium,
  units: ReadonlyArray<number>
): boolean =>
  payoffs.every((table, player) => {
    let size = 0
    for (let at = 0; at < table.length; at++) size += distribution[at] * Math.abs(table[at])
    return regrets[player] <= 1e-6 * units[player] + 1e-9 * size
  })

export interface Search {
  readonly concept: Concept
  /** Whether to go on from the first equilibrium to the one of greatest welfare. */
  readonly isGreatest: boolean
  /** The search gives up, with no answer, rather than solve a programme with more coefficients. */
  readonly limit: number
}

const searchShortlists = Effect.fnUntraced(function* (
  game: Stored,
  { concept, isGreatest, limit }: Search
): Effect.fn.Return<Equilibrium | undefined, InvalidParameter> {
  const profiles = game.payoffs[0].length
  const { units, stability } = yield* interruptibly(stabilities(game))
  const welfare = new Float64Array(profiles)
  for (const table of game.payoffs) addScaled(welfare, table, 1)
  const top = welfare[best(welfare)]
  const shortlist: Array<number> = []
  const extend = (scores: Float64Array, count: number, floor?: number): boolean => {
    for (const profile of shortlist) scores[profile] = -Infinity
    const more = greatest(scores, count, floor)
    for (const profile of more) shortlist.push(profile)
    return more.length > 0
  }
  const certified = (shares: Float64Array): Effect.Effect<Equilibrium> => {
    const distribution = new Float64Array(profiles)
    shortlist.forEach((profile, place) => {
      distribution[profile] = shares[place]
    })
    return interruptibly(certifyProfiles(game, distribution, concept))
  }
  // Profiles with a barred move come last, since they strain the solver.
  const widen = (): boolean => extend(stability, shortlist.length + 1, -1e5) || extend(stability, shortlist.length + 1)
  widen()
  let caps: ReadonlyArray<number> = units.map(() => Infinity)
  // The objective is measured from the last answer, in a unit that comes down to how much that could still improve.
  let centre = welfare[shortlist[0]]
  let worth = typicalGain(welfare, profiles, 1)
  for (;;) {
    const deviations = yield* interruptibly(deviationsFrom(game, shortlist, concept, limit))
    if (deviations === undefined) return undefined
    // A pure equilibrium needs no solver.
    if (deviations.length === 0 && !isGreatest) return yield* certified(Float64Array.of(1))
    const whole = { variables: [...shortlist.keys()], weights: shortlist.map(() => 1), min: 1, max: 1 }
    const outcome = yield* maximise(
      programme(
        shortlist.map((profile) => ({ gain: clamped((welfare[profile] - centre) / worth), min: 0, max: Infinity })),
        [...(yield* interruptibly(constraintsOf(deviations, caps))), whole],
        // With barred moves unscaled, HiGHS cannot meet the tighter tolerances.
        { ...(caps === units ? { presolve: "off" } : accurately), solver: "simplex" }
      )
    )
    if (outcome.status !== "optimal") {
      // HiGHS often ends an infeasible programme with no verdict, so its scale is suspect only where moves are barred.
      const isScaleSuspect = outcome.status !== "infeasible" && caps !== units
      const hasBars = deviations.some((deviation) => unitOf(deviation, caps) > 1e4 * units[deviation.player])
      if (!(isScaleSuspect && hasBars) && widen()) continue
      if (!isScaleSuspect) return yield* unsolved(outcome)
      caps = units
      continue
    }
    const asSolved = yield* certified(normalise(outcome.values))
    const tidied = yield* certified(withoutTraces(outcome.values))
    const found = tidied.gap < asSolved.gap ? tidied : asSolved
    if (!isAccurate(game, found, units)) {
      if (caps === units) return yield* unsolved({ status: "inaccurate", gap: found.gap })
      caps = units
      continue
    }
    const shortfall = top - found.welfare
    if (!isGreatest || shortfall <= 1e-14 * found.payoffs.reduce((sum, payoff) => sum + Math.abs(payoff), 0))
      return found
    const raises = welfare.map((total) => (total - centre) / worth - outcome.duals[deviations.length])
    for (const [row, deviation] of deviations.entries()) {
      if (outcome.duals[row] !== 0) addGains(game, deviation, -outcome.duals[row] / unitOf(deviation, caps), raises)
    }
    const wasInScale = shortfall >= 1e-3 * worth && found.welfare - centre <= 1e3 * worth
    if (!extend(raises, 2 * shortlist.length + 8, 1e-9) && wasInScale) return found
    // The next duals would mostly ask for these.
    extend(welfare.slice(), shortlist.length >> 1)
    centre = found.welfare
    worth = Math.min(worth, shortfall)
  }
})

/** The whole programme in whole numbers. With welfare above 0, the probabilities add up to as much as they may. */
function* inWholeNumbers(game: Stored, { concept, limit }: Search): Steps<Equilibrium | undefined> {
  const profiles = [...game.payoffs[0].keys()]
  const deviations = yield* deviationsFrom(game, profiles, concept, maxPivoted.forAnyAnswer)
  if (deviations === undefined || deviations.length * profiles.length > Math.min(limit, 4 * maxPivoted.forAnyAnswer))
    return undefined
  const payoffs = wholePayoffs(game.payoffs)
  const strides = stridesOf(game.actions)
  const constraints = deviations.map(({ player, to, places }) => {
    const line = Array<bigint>(profiles.length + 1).fill(0n)
    for (const profile of places) {
      const advised = Math.floor(profile / strides[player]) % game.actions[player]
      line[profile] = payoffs[player][profile + (to - advised) * strides[player]] - payoffs[player][profile]
    }
    return line
  })
  const welfare = profiles.map((profile) => payoffs.reduce((sum, table) => sum + table[profile], 0n))
  const { values } = yield* maximiseExactly(welfare, [...constraints, Array(profiles.length + 1).fill(1n)])
  return yield* certifyProfiles(game, values, concept)
}

/** An equilibrium whose gap is that of rounding. It fails rather than give another. */
export const searchProfiles = (
  game: Stored,
  search: Search
): Effect.Effect<Equilibrium | undefined, InvalidParameter> =>
  Effect.catch(searchShortlists(game, search), (failure) =>
    Effect.flatMap(interruptibly(inWholeNumbers(game, search)), (found) => (found ? Effect.succeed(found) : failure))
  )
