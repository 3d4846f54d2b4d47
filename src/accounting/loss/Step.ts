/** What accountants compose: steps, each of which dominates a part of a plan, and multisets that count them. */
import type { PointMasses } from "../../maths/Grids.ts"
import { above, type Curve } from "./Curve.ts"

/** Whether the person is in the first data set of the pair or in the second. Only sampling tells them apart. */
export type Side = "removed" | "added"

export interface Precision {
  /** The spacing of a grid, in standard deviations of the loss that it holds. */
  readonly resolution: number
  /** A δ that is too small to matter. */
  readonly negligible: number
}

export interface Step {
  /** Equal for equal steps. */
  readonly key: string
  /** The chance of a failure that `logMoment` leaves out. */
  readonly delta: number
  /** An upper bound on ln E[exp(tL)], on both sides: t times the Rényi divergence of order 1 + t. */
  readonly logMoment: (t: number) => number
  readonly curve: (side: Side, precision: Precision) => Curve
  /** Whether `logMoment(t)` takes time and memory in proportion to t, as that of a sample does. */
  readonly isSampled?: boolean
  /** Whether the two sides have different curves. */
  readonly isLopsided?: boolean
  /** Roughly that of the loss, where `logMoment(1)` is far from it. A hint for choosing grids. */
  readonly variance?: number
  /** A hint for choosing grids. */
  readonly lattice?: PointMasses | undefined
  /** Steps of one family compose to a single one, whose `amount` is their sum. */
  readonly family?: { readonly amount: number; readonly of: (amount: number) => Step }
  /** The step for data sets that are `size` neighbours apart. */
  readonly widened?: (size: number) => Step
}

export interface Counted<Item> {
  readonly item: Item
  readonly count: number
}

/** Steps in sequence. Their order does not matter. */
export type StepMultiset = ReadonlyArray<Counted<Step>>

export const once = (item: Step): StepMultiset => [{ item, count: 1 }]

export const onlyStep = (multiset: StepMultiset): Step | undefined =>
  multiset.length === 1 && multiset[0].count === 1 ? multiset[0].item : undefined

export const keyOf = (multiset: StepMultiset): string =>
  multiset
    .map(({ item, count }) => `${count}×${item.key}`)
    .sort()
    .join()

/** The same steps, with equal ones counted together and each family as one step. */
export const merged = (multiset: StepMultiset): StepMultiset => {
  const counts = new Map<string, Counted<Step>>()
  const amounts = new Map<(amount: number) => Step, number>()
  for (const { item, count } of multiset) {
    if (count === 0) continue
    if (item.family) amounts.set(item.family.of, above((amounts.get(item.family.of) ?? 0) + count * item.family.amount))
    else counts.set(item.key, { item, count: count + (counts.get(item.key)?.count ?? 0) })
  }
  return [...counts.values(), ...Array.from(amounts, ([of, amount]) => ({ item: of(amount), count: 1 }))]
}

export const total = <Item>(terms: ReadonlyArray<Counted<Item>>, measure: (item: Item) => number): number => {
  let sum = 0
  for (const { item, count } of terms) sum += count * measure(item)
  return sum + Math.abs(sum) * (terms.length + 2) * 2 ** -52
}

/** The chance that any of the items fails, if each does so independently. */
export const anyFailure = <Item>(terms: ReadonlyArray<Counted<Item>>, chance: (item: Item) => number): number =>
  above(-Math.expm1(-total(terms, (item) => -Math.log1p(-Math.min(1, chance(item))))))

export const logMomentOf = (multiset: StepMultiset, t: number): number => total(multiset, (step) => step.logMoment(t))

export const deltaOf = (multiset: StepMultiset): number => anyFailure(multiset, (step) => step.delta)

/** A hint for choosing grids. For a normal loss it is the variance exactly. */
export const varianceOf = (multiset: StepMultiset): number =>
  Math.max(
    total(multiset, (step) => step.variance ?? step.logMoment(1)),
    1e-24
  )
