/**
 * What a mechanism does to the data, as an immutable tree of public values.
 * The constructor that draws the noise emits the event; ledgers, accountants and `explain` only read it.
 */
import type { ExactCost } from "../cost/ExactCost.ts"

/** The δ of a release at ε from 0 up to `top`, in even steps of √ε. Past `top` it falls no further. */
export interface CurveTable {
  readonly top: number
  readonly deltas: ReadonlyArray<number>
}

/** The law of a release's noise. Scales and sensitivities are in steps of the release's grid. */
export type Noise =
  /** A normal, possibly rounded; `sensitivity` is in L2. */
  | { readonly _tag: "Gaussian"; readonly sigma: number; readonly sensitivity: number }
  /** On one coordinate. */
  | { readonly _tag: "DiscreteGaussian"; readonly sigma: number; readonly sensitivity: number }
  /** `sensitivity` is in L1, and neighbours differ in at most `coordinates` cells. */
  | {
      readonly _tag: "Laplace" | "DiscreteLaplace"
      readonly scale: number
      readonly sensitivity: number
      readonly coordinates: number
    }
  /** The true exponential mechanism, whose privacy loss lies in an interval of length ε. */
  | { readonly _tag: "BoundedRange" }
  /** A user's own noise, with the privacy curve that they state for it. */
  | ({ readonly _tag: "Stated" } & CurveTable)
  /** Nothing is known but the cost. */
  | { readonly _tag: "Opaque" }

export interface Release {
  readonly _tag: "Release"
  readonly label: string
  readonly noise: Noise
  /** The value of one step of the grid. */
  readonly grid: number
  readonly cost: ExactCost
  /** The reason given to each escape hatch that the sensitivity or the cost rests on. */
  readonly assumptions?: ReadonlyArray<string> | undefined
}

export interface Sequence {
  readonly _tag: "Sequence"
  readonly steps: ReadonlyArray<Event>
  readonly names?: ReadonlyArray<string>
}

export interface Repeat {
  readonly _tag: "Repeat"
  readonly count: number
  readonly event: Event
  /** `event` is only the first round. The others may be any that its envelope covers: see `Rounds.ts`. */
  readonly mayVary?: boolean
}

/** Each person is in at most `maxCells` of the cells. */
export interface Parallel {
  readonly _tag: "Parallel"
  readonly maxCells: number
  readonly cells: ReadonlyArray<Event>
  readonly names: ReadonlyArray<string>
}

/** `event` runs on a fresh, secret sample that holds a row with chance `rate` at most. `cost` is the amplified cost. */
export interface Sample {
  readonly _tag: "Sample"
  readonly rate: number
  /** Absent for a Poisson sample. In a batch of this fixed size a row ousts another, so `event` is for replacements. */
  readonly size?: number
  /** Whether data with too few rows gets empty places. `event` is then a group of two around the mechanism. */
  readonly isPadded?: boolean
  readonly event: Event
  readonly cost: ExactCost
}

/** An epoch: `event` runs on each of `batches` batches, and each row is in a secret, uniform one. `cost` is that of one. */
export interface Allocation {
  readonly _tag: "Allocation"
  readonly batches: number
  readonly event: Event
  readonly cost: ExactCost
}

/** A law of the number of runs k ≥ 1, in proportion to (1 − `chance`)^k if `shape` is 1, and to that over k if it is 0. */
export interface Stopping {
  readonly shape: 0 | 1
  readonly chance: number
  /** Rounded up. */
  readonly mean: number
}

/** A random number of runs, each of a uniform one of the `candidates`. Only the best run is seen, at `cost`. */
export interface BestRun {
  readonly _tag: "BestRun"
  readonly stopping: Stopping
  readonly candidates: ReadonlyArray<Event>
  readonly cost: ExactCost
}

/** Neighbours are up to `size` steps of `event`'s relation apart. `cost` is the group's cost. */
export interface Group {
  readonly _tag: "Group"
  readonly size: number
  /** The two steps are known to remove one row and add another. */
  readonly isReplacement?: boolean
  /** The steps are known to be all additions or all removals. */
  readonly isPerson?: boolean
  readonly event: Event
  readonly cost: ExactCost
}

/** A theorem, named by `basis`, gives `event` this cost under the same relation. */
export interface Claim {
  readonly _tag: "Claim"
  readonly basis: string
  /** The rows that it needs. Their number is public. */
  readonly users?: number
  readonly event: Event
  readonly cost: ExactCost
}

/** `event` runs under a filter that stops it at `cost`. */
export interface Cap {
  readonly _tag: "Cap"
  readonly event: Event
  readonly cost: ExactCost
}

/** Steps chosen from earlier answers. Each is charged when it is known. */
export interface Deferred {
  readonly _tag: "Deferred"
}

/** What a plan will do, as a tree that ledgers, accountants and `explain` all read. */
export type Event =
  Release | Sequence | Repeat | Parallel | Sample | Allocation | BestRun | Group | Claim | Cap | Deferred

export const nothing: Event = { _tag: "Sequence", steps: [] }
export const deferred: Event = { _tag: "Deferred" }

/** A release of which nothing is known but the cost. */
export const opaque = (label: string, cost: ExactCost, assumptions?: ReadonlyArray<string>): Release => ({
  _tag: "Release",
  label,
  noise: { _tag: "Opaque" },
  grid: 1,
  cost,
  ...(assumptions && { assumptions })
})

export const childrenOf = (event: Event): ReadonlyArray<Event> => {
  switch (event._tag) {
    case "Release":
    case "Deferred":
      return []
    case "Sequence":
      return event.steps
    case "Parallel":
      return event.cells
    case "BestRun":
      return event.candidates
    default:
      return [event.event]
  }
}

/** Whether the event's whole cost is known before it runs: every deferred step is under a cap. */
export const isBounded = (event: Event): boolean =>
  event._tag === "Cap" || (event._tag !== "Deferred" && childrenOf(event).every(isBounded))

/** The reasons given for every cost in the event that was assumed and not derived. */
export const assumptionsOf = (event: Event): ReadonlyArray<string> =>
  event._tag === "Release" ? (event.assumptions ?? []) : [...new Set(childrenOf(event).flatMap(assumptionsOf))]

/** Freezes an event at every depth. Do so before code that is not trusted sees it, as ledgers price the same objects. */
export const frozen = <A>(part: A): A => {
  if (typeof part === "object" && part !== null && !Object.isFrozen(part))
    Object.values(Object.freeze(part)).forEach(frozen)
  return part
}

const spelt = (value: unknown): string => {
  if (typeof value !== "object" || value === null)
    return typeof value === "string" ? JSON.stringify(value) : String(value)
  let text = "{"
  for (const [key, field] of Object.entries(value)) {
    if (field !== undefined && key !== "label" && key !== "names" && key !== "grid") text += `${key}:${spelt(field)},`
  }
  return `${text}}`
}

/** Equal for two events exactly when every accountant would treat them alike. */
export const signatureOf = (event: Event): string => spelt(event)
