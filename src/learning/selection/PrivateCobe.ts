/**
 * COBE over a private base. Each user is routed to one level's copy of the base, so all the copies of all the restarts
 * together cost what one does. The test reads rewards too, as noisy sums by level and block, for an ε of its own.
 */
import * as Effect from "effect/Effect"
import * as Cost from "../../budgets/Cost.ts"
import * as Billboard from "../../kernel/Billboard.ts"
import { totalReward } from "../bandit/PrivateRobustUcb.ts"
import * as Curator from "../Curator.ts"
import * as Policy from "../Policy.ts"
import type { Bandit, Episode, Problem } from "../Problem.ts"
import type { CuratedBase, JointBase, PrivateBase } from "../protocol/Base.ts"
import { baseSetting, boundOf, requirePrivate } from "../protocol/Base.ts"
import { options, presets, pure, type TypeOf } from "../protocol/Options.ts"
import { central, joint, type Private, type Recipe } from "../protocol/Private.ts"
import { CobeOptions, firstLevel } from "./Cobe.ts"
import { copySetting, type Ladder, ladderLevels, ladderOf } from "./Ladder.ts"

export const PrivateCobeOptions = options(pure, { ...presets, firstGuess: CobeOptions.optional.firstGuess })

type Given<E> = Omit<TypeOf<typeof PrivateCobeOptions>, "epsilon"> & { readonly epsilon: E }
type Total<C extends Cost.Cost, E extends number> = Cost.OfBudget<Cost.Value<Cost.Add<C, Cost.Pure<E>>>>

/** What one level's users are shown. All of it is public. */
interface Shown<Posted> {
  readonly posted: Posted
  readonly ladder: Ladder
  readonly guests: ReadonlyArray<Billboard.Guest<Posted>>
}

/** Every copy for an MDP pays dearly for its own noise, so those levels are further apart than in plain COBE. */
const JOINT_RATIO = 3

/** Blocks grow with the rounds, up to a length at which a late test costs about √T and the noise is small. */
const blockAfter = (done: number, rounds: number, epsilon: number): number =>
  Math.ceil(Math.max(4 / epsilon, Math.min(done / 8, Math.sqrt(rounds) / Math.min(1, epsilon))))

const recipeOver = <P extends Problem, State, Posted, C extends Cost.Cost>(
  base: CuratedBase<P, State, Posted, C>,
  { epsilon, ...tuning }: Given<number>,
  policyOf: (posted: Posted) => Policy.Policy<State>,
  ratio?: number
): Recipe<P, State, Shown<Posted>, Cost.Cost> => ({
  name: `private COBE over ${base.name}`,
  withstands: "beforeAction",
  budget: Cost.add<Cost.Cost, Cost.Cost>(base.cost, Cost.pure(epsilon)),
  counters: ({ ladder }) => ({ restarts: ladder.restarts() }),
  forecast: ({ ladder, guests }, visit) =>
    guests.forEach((guest, level) => visit(policyOf(guest.state()), ladder.weights[level])),
  curate: Curator.script(function* (board, { random, ...facts }) {
    const setting = baseSetting(facts, tuning)
    const assumptions = { base, setting, bound: boundOf(base, setting) }
    const levels = ladderLevels(assumptions, firstLevel(assumptions, tuning.firstGuess), ratio)
    const ladder = ladderOf(assumptions, levels, 1 / epsilon)
    const copies = yield* board.router(base.cost)
    const batches = yield* Curator.batches(board, totalReward(setting), { epsilon })
    const copyAt = (level: number) => {
      const setup = { ...copySetting(setting, ladder.weights[level]), random, theta: ladder.thetas[level] }
      const curate = (lane: Billboard.Board<Episode<State>>) => base.curate(lane, setup)
      return copies.host(Billboard.make<Episode<State>, Posted, C>(base.cost, curate, base.payment ?? {}))
    }
    const guests = yield* Effect.forEach(levels.keys(), copyAt)
    const shown = guests.map((guest) => ({ posted: guest.state(), ladder, guests }))

    for (;;) {
      const open: Array<Curator.Batch<number> | undefined> = guests.map(() => undefined)
      for (let left = blockAfter(board.users(), setting.rounds, epsilon); left > 0; left--) {
        const level = random.categorical(ladder.weights)
        const batch = open[level] ?? (yield* batches.open)
        open[level] = batch
        batch.select()
        guests[level].select()
        const posted = guests[level].state()
        if (posted !== shown[level].posted) shown[level] = { posted, ladder, guests }
        yield* Curator.post(shown[level], 1)
      }
      for (const [level, batch] of open.entries()) {
        if (batch) ladder.add(level, batch.users(), yield* batch.close)
      }
      for (const level of ladder.check()) guests[level] = yield* copyAt(level)
    }
  })
})

/**
 * A learner that is both private and robust. It costs the base's cost plus the `epsilon` of the test. The guarantee is
 * central over a bandit base, and joint over a base for MDPs.
 */
export function privateCobe<C extends Cost.Cost, const E extends number>(
  base: PrivateBase<C>,
  given: Given<E>
): Private<Bandit, unknown, "central", Total<C, E>>
export function privateCobe<P extends Problem, State, C extends Cost.Cost, const E extends number>(
  base: JointBase<P, State, C>,
  given: Given<E>
): Private<P, State, "joint", Total<C, E>>
export function privateCobe(
  base: PrivateBase<Cost.Cost> | JointBase<Problem, unknown, Cost.Cost>,
  given: Given<number>
): Private<Bandit, unknown, "central" | "joint", unknown> {
  const tuning = PrivateCobeOptions.read(given)
  requirePrivate(base)
  if (base.trust === "joint") {
    const recipe = recipeOver(base, tuning, (policy) => policy, JOINT_RATIO)
    return joint({ ...recipe, act: ({ posted }, state, step) => posted.act(state, step) })
  }
  return central({ ...recipeOver(base, tuning, Policy.arm), act: ({ posted }) => posted })
}
