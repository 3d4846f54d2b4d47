/** Private learners, as recipes of episodes. The kernel builds each one, together with its guarantee. */
import type * as Effect from "effect/Effect"
import type { Budget, OfBudget } from "../../grades/Grade.ts"
import * as Billboard from "../../kernel/Billboard.ts"
import type { ReleaseError } from "../../kernel/Errors.ts"
import { type Guaranteed, onBillboard, onReports, type Trust } from "../../kernel/Guarantee.ts"
import type * as Local from "../../dsl/Local.ts"
import type { Entropy } from "../../noise/Entropy.ts"
import type * as Policy from "../Policy.ts"
import { bounded, type Episode, type Problem } from "../Problem.ts"
import type { Agent, Learner, Setting, Setup, Visitor } from "./Agent.ts"
import { tabulatedIfFinite } from "./Greedy.ts"

/** A learner with a guarantee, `privacy`. A copy with another `start` has none, in its type or at run time. */
export interface Private<in P extends Problem, in State, out T extends Trust, out C>
  extends Learner<P, State, Entropy>,
    Guaranteed<T, C> {}

/** A private learner that shows its recipe, from which others can be derived. */
export interface Curated<in P extends Problem, in State, out T extends Trust, out C, out R>
  extends Private<P, State, T, C> {
  readonly recipe: R
}

/** What `central` gives. */
export type Central<P extends Problem, Posted, B> = Curated<
  P,
  unknown,
  "central",
  OfBudget<B>,
  CentralRecipe<P, Posted, B>
>

/** What `joint` gives. */
export type Joint<P extends Problem, State, Posted, B> = Curated<
  P,
  State,
  "joint",
  OfBudget<B>,
  JointRecipe<P, State, Posted, B>
>

type Claims<P> = Omit<Learner<P>, "start">

/** What a curator is started with. */
export interface CuratorSetup<out P> extends Setup<P> {
  /** Set for a copy that runs as a base: the summed corruption to allow for, in the units of the rewards. */
  readonly corruption?: number
}

/** A billboard of users' episodes. Everything here but the queries given to the board sees public values alone. */
export interface Recipe<P, State, Posted, B> extends Claims<P>, Billboard.Options {
  readonly budget: B
  /** Write it with `Curator.script`. Post a new state when it changes, and the same one until then. */
  readonly curate: (
    board: Billboard.Board<Episode<State>>,
    setup: CuratorSetup<P>
  ) => Effect.Effect<Billboard.Curator<Posted>, ReleaseError>
  readonly counters?: (posted: Posted) => Readonly<Record<string, number>>
  /** If the curator flips a coin for each user: the distribution that this posting's policy was drawn from. */
  readonly forecast?: (posted: Posted, visit: Visitor<State>) => void
}

/** A recipe whose action depends on the posting alone. */
export interface CentralRecipe<P, Posted, B> extends Recipe<P, unknown, Posted, B> {
  readonly act: (posted: Posted) => number
}

/** A recipe whose action may also depend on the user's state. */
export interface JointRecipe<P, State, Posted, B> extends Recipe<P, State, Posted, B> {
  /** A pure function of the posting and of this user's own state. */
  readonly act: (posted: Posted, state: State, step: number) => number
}

/** A randomiser for the users, and an agent for their reports. */
export interface LocalRecipe<P, State, Report, B> extends Claims<P> {
  readonly budget: B
  /** What each user does to their own episode. The run fails at its start if this costs more than `budget`. */
  readonly randomiser: (problem: P) => Local.Randomiser<Episode<State>, Report, unknown>
  /** An agent that observes reports. Its policies are run on the users' side, and must be pure. */
  readonly start: (setup: Setup<P>) => Omit<Agent<State>, "observe"> & { readonly observe: (report: Report) => void }
}

/** A recipe is told a range that holds the rewards themselves, since its queries must clip them. */
const withBounds = <S extends Setting<Problem>>(setting: S): S => ({ ...setting, problem: bounded(setting.problem) })

const claimsOf = <P extends Problem>({ name, isOffPolicy, withstands, regretBound }: Claims<P>): Claims<P> => ({
  name,
  ...(isOffPolicy && { isOffPolicy }),
  ...(withstands && { withstands }),
  ...(regretBound && { regretBound: (setting) => regretBound(withBounds(setting)) })
})

const curating = <P extends Problem, State, Posted, B>({
  counters,
  forecast,
  ...recipe
}: Recipe<P, State, Posted, B>) => ({
  ...recipe,
  curate: (board: Billboard.Board<Episode<State>>, setup: Setup<P>) => recipe.curate(board, withBounds(setup)),
  readouts: (posted: () => Posted): Pick<Agent<State>, "counters" | "forecast"> => ({
    ...(counters && { counters: () => counters(posted()) }),
    ...(forecast && { forecast: (visit) => forecast(posted(), visit) })
  })
})

const detailsOf = <P extends Problem, R extends { readonly budget: Budget }>(recipe: R & Claims<P>) => ({
  ...claimsOf<P>(recipe),
  recipe: Object.freeze<R>({ ...recipe, budget: Object.freeze({ ...recipe.budget }) })
})

/** The billboard behind a recipe, for another learner's router to host. Its curator is told a range that holds the rewards. */
export const billboard = <P extends Problem, State, Posted, const B extends Budget>(
  recipe: Recipe<P, State, Posted, B>,
  setup: CuratorSetup<P>
): Billboard.Billboard<Episode<State>, Posted, OfBudget<B>> =>
  Billboard.make<Episode<State>, Posted, B>(recipe.budget, (board) => recipe.curate(board, withBounds(setup)), recipe)

/** All actions together are private: each is a function of the posting, whatever the user's state. */
export const central = <P extends Problem, Posted, const B extends Budget>(
  recipe: CentralRecipe<P, Posted, B>
): Central<P, Posted, B> =>
  onBillboard(detailsOf<P, typeof recipe>(recipe), { trust: "central", action: recipe.act }, curating(recipe))

/**
 * The actions shown to all other users are private. On finite states each posting is tabulated before any user meets
 * it, so `act` never sees a real user's state.
 */
export const joint = <P extends Problem & { readonly states?: number }, State, Posted, const B extends Budget>(
  recipe: JointRecipe<P, State, Posted, B>
): Joint<P, State, Posted, B> => {
  const { act } = recipe
  // A curator that flips coins goes back and forth between a few postings, and each is tabulated once.
  const known = new WeakMap<object, { readonly setup: Setup<P>; readonly policy: Policy.Policy<State> }>()
  const policy = (posted: Posted, setup: Setup<P>): Policy.Policy<State> => {
    const key = recipe.forecast && posted instanceof Object ? posted : undefined
    const kept = key && known.get(key)
    if (kept?.setup === setup) return kept.policy
    const made = tabulatedIfFinite<State>({ act: (state, step) => act(posted, state, step) }, setup.problem)
    if (key) known.set(key, { setup, policy: made })
    return made
  }
  return onBillboard(detailsOf<P, typeof recipe>(recipe), { trust: "joint", policy }, curating(recipe))
}

/** A locally private learner, which observes only its users' randomised reports. */
export const local = <P extends Problem, State, Report, const B extends Budget>(
  recipe: LocalRecipe<P, State, Report, B>
): Private<P, State, "local", OfBudget<B>> =>
  onReports(claimsOf(recipe), {
    budget: recipe.budget,
    randomiser: ({ problem }: Setup<P>) => recipe.randomiser(bounded(problem)),
    analyst: (setup: Setup<P>) => {
      const analyst = recipe.start(withBounds(setup))
      return {
        policy: () => analyst.policy(),
        learn: (report: Report) => analyst.observe(report),
        ...(analyst.forecast && { forecast: analyst.forecast.bind(analyst) }),
        counters: () => analyst.counters?.() ?? {}
      }
    }
  })
