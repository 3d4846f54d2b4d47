/** What the ways of releasing running totals share: tree aggregation, and correlated noise. */
import type { Release } from "../../accounting/Event.ts"
import type { Integers } from "../../noise/Integers.ts"
import type { Sampler } from "../../noise/Sampler.ts"
import { invalid } from "../../numeric/InvalidParameter.ts"
import type { RunningNoise } from "../../reports/RunningNoise.ts"
import { ReleaseRefused } from "../Errors.ts"
import { type AnyStatistic, StatisticId } from "../query/Aggregate.ts"
import { above, derive } from "../query/Derivation.ts"

export interface RunningDesign<Out, Facts = unknown> {
  readonly event: Release
  readonly noise: RunningNoise & Facts
  /** A fresh run: a function from the exact totals of the next leaf to the noisy running total. */
  readonly instantiate: (sampler: Sampler) => (leaf: Integers) => Out
}

/** Throws unless the totals of some leaves add up to the total of all their rows. */
export const requireAdditive = (statistic: AnyStatistic<never, unknown>): void => {
  if (statistic.isNonlinear) {
    throw invalid(
      "the query of running totals",
      "a sum over single rows, with no distinct count, group, join, offset or norm"
    )
  }
}

/** A smaller clipping bound has a finer grid. Proof: rounding to the coarser one moves a difference by under a step. */
const onGridOf = <Row, Out>(first: AnyStatistic<Row, Out>, other: AnyStatistic<Row, Out>): AnyStatistic<Row, Out> => {
  const bits = Math.log2(first.grid / other.grid)
  if (!(Number.isInteger(bits) && bits > 0 && (first.rounding?.perValue ?? 0) >= 1)) return other
  const { l1, l2, coordinates } = other.sensitivity
  const sensitivity = {
    l1: above(l1 / 2 ** bits + coordinates),
    l2: above(l2 / 2 ** bits + Math.ceil(Math.sqrt(coordinates))),
    lInf: Infinity,
    range: Infinity,
    coordinates
  }
  return derive(other, { ...other, grid: first.grid, sensitivity }, (totals) =>
    totals instanceof Float64Array
      ? totals.map((total) => Math.round(total / 2 ** bits))
      : totals.map((total) => (total + (1n << BigInt(bits - 1))) >> BigInt(bits))
  )[StatisticId]
}

/** The query to run in place of `given`. It throws unless noise that was made for `first` also covers that. */
export const admit = <Row, Out>(
  first: AnyStatistic<Row, Out>,
  given: AnyStatistic<Row, Out>
): AnyStatistic<Row, Out> => {
  requireAdditive(given)
  const other = onGridOf(first, given)
  const isCovered =
    (["l1", "l2", "coordinates"] as const).every((norm) => other.sensitivity[norm] <= first.sensitivity[norm]) &&
    (other.assumptions ?? []).every((reason) => first.assumptions?.includes(reason))
  if (isCovered && other.size === first.size && other.grid === first.grid && other.neighbours === first.neighbours)
    return other
  throw invalid("query", `of the same shape and bounds as the first (${first.label})`, other.label)
}

/** Closes no more than `leaves` leaves. `close` is told the leaf's number, from 1. */
export const counted = <Out>(
  leaves: number,
  close: (leaf: Integers, time: number) => Out
): ((leaf: Integers) => Out) => {
  let closed = 0
  let isSound = true
  return (leaf) => {
    if (closed === leaves || !isSound) {
      throw new ReleaseRefused({
        reason: "closed",
        message: isSound ? `all ${leaves} leaves are used` : "an earlier leaf failed"
      })
    }
    // A draw that fails may leave a leaf half added, and adding it again would count its rows twice.
    isSound = false
    const total = close(leaf, ++closed)
    isSound = true
    return total
  }
}
