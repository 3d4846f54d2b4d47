/** What a curator may do with the users who have arrived. It never sees a row. */
import type * as Effect from "effect/Effect"
import type { Budget, Cost } from "../../grades/Grade.ts"
import type { ExactCost } from "../../cost/ExactCost.ts"
import type { Strategy } from "../../maths/Toeplitz.ts"
import type { RunningNoise, TreeNoise } from "../../reports/RunningNoise.ts"
import type { ReleaseError } from "../Errors.ts"
import type { Mechanism } from "../mechanism/Plan.ts"
import type { MetricFor } from "../mechanism/Additive.ts"
import type { Aggregate, Metric } from "../query/Aggregate.ts"

/** An append-only source with one row for each user, and a filter over its budget. Neighbours replace one user. */
export interface Board<Row> {
  /** How many users have arrived. It is public. */
  readonly users: () => number
  readonly remaining: () => Cost
  /** Starts to keep a part of each later row, for mechanisms to read. Keeping is free; reading is charged. */
  readonly keep: <Part, Code extends string | number>(
    keeping: Codec<Row, Code, Part> | Copy<Row, Part>
  ) => History<Part>
  /** Opens a tree over the later users, for one charge. */
  readonly tree: <Out, const B extends Budget>(
    query: Aggregate<Row, Out, MetricFor<B>, "replace">,
    budget: B,
    options: Leaves
  ) => Effect.Effect<Tree<Row, Out>, ReleaseError>
  /** The same with correlated noise, which is more accurate for a budget with δ or ρ. */
  readonly correlated: <Out, const B extends Budget>(
    query: Aggregate<Row, Out, MetricFor<B>, "replace">,
    budget: B,
    options: Leaves & { readonly strategy?: Strategy }
  ) => Effect.Effect<Totals<Row, Out>, ReleaseError>
  /** Opens any number of lanes, each with the whole of `budget`, for one charge of it. */
  readonly router: (budget: Budget) => Effect.Effect<Router<Row>, ReleaseError>
}

export interface Leaves {
  readonly leaves: number
  /** The most users of an open leaf whose rows are copied, so that `next` can take a query: 10,000 unless given. */
  readonly maxKept?: number
}

/**
 * Parts with equal codes are stored once, with a count, so a read costs the number of distinct parts and not of users.
 * Mechanisms see `decode(encode(row))`: a code that loses something costs accuracy, never privacy.
 */
export interface Codec<in Row, in out Code, out Part> {
  readonly encode: (row: Row) => Code
  readonly decode: (code: Code) => Part
  /** Forgets the order of arrival, which takes four bytes a user, and refuses mechanisms that could depend on it. */
  readonly sumsOnly?: boolean
}

/** Keeps one part for each user. It must not share anything that is changed later with the row, and queries must not change it. */
export interface Copy<in Row, out Part> {
  readonly copy: (row: Row) => Part
}

/** The parts that a board has kept. */
export interface History<Part> {
  /** Releases a mechanism over the parts kept so far, charged to the board. A handle that it gives sees no later one. */
  readonly spend: <A, E, R>(
    mechanism: Mechanism<Part, A, unknown, "replace", E, R>
  ) => Effect.Effect<A, E | ReleaseError, R>
}

/** Noisy running totals. A leaf holds the users who arrive between two calls of `next`. */
export interface Totals<Row, Out> extends RunningNoise {
  /**
   * Closes the leaf and gives the noisy total of all leaves so far. The leaf's rows go through `query` if one is
   * given; it may depend on earlier totals, within the first query's bounds.
   */
  readonly next: (query?: Aggregate<Row, Out, Metric, "replace">) => Effect.Effect<Out, ReleaseError>
}

/** Running totals by tree aggregation. */
export interface Tree<Row, Out> extends Totals<Row, Out>, TreeNoise {}

/** Sends each user to one of many boards. */
export interface Router<Row> {
  /** A new, empty board. Later users go to it, and to no other lane of this router. */
  readonly lane: () => Lane<Row>
  /** Runs another billboard in a new lane. Its updates run when they fall due, before its host's. */
  readonly host: <State>(guest: Billboard<Row, State, unknown>) => Effect.Effect<Guest<State>, ReleaseError>
}

/** One of a router's boards. */
export interface Lane<Row> extends Board<Row> {
  /** Sends later users to this lane again. */
  readonly select: () => void
}

/** A billboard that runs in a lane. */
export interface Guest<State> {
  readonly select: () => void
  /** What the guest has last posted. */
  readonly state: () => State
}

/** A public state, and how many users it is shown to before the curator runs again: one or more, or Infinity. */
export interface Posting<State> {
  readonly state: State
  readonly users: number
}

/** A curator's effect is run once for the first posting, and again each time that a posting has been used up. */
export type Curator<State> = Effect.Effect<Posting<State>, ReleaseError>

export const BillboardId: unique symbol = Symbol.for("epsilonic/Billboard")

/** The description of a public state that is kept up to date from users' rows, at cost `C` to each of them. */
export interface Billboard<Row, State, out C> {
  readonly cost: C
  /** Guarantees are read from here, so a copy with another `cost` claims no less. */
  readonly [BillboardId]: {
    readonly cost: C
    /** `cost`, exactly. Keeping to `limit` implies it. */
    readonly claim: ExactCost
    readonly limit: ExactCost
    readonly start: (board: Board<Row>) => Effect.Effect<Curator<State>, ReleaseError>
  }
}
