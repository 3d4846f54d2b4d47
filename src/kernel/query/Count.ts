/**
 * Counts. Proof of sensitivity: a neighbour adds values to the stream, each of which adds 1 to at most one cell, within
 * the bounds of `spreadOf`. Under replacement it also removes as many, and there the worst case is two cells.
 */
import type { Matching } from "../../grades/Matching.ts"
import { byKey } from "./ByKey.ts"
import { requireInteger } from "../../numeric/InvalidParameter.ts"
import { LargeMap } from "../../numeric/LargeMap.ts"
import { dual } from "../../effects/Dual.ts"
import type { Neighbours } from "../Neighbours.ts"
import * as Aggregate from "./Aggregate.ts"
import { guarded, indexFrom, type Missing, missing, type Numeric } from "./Callback.ts"
import { asNumber, asVector } from "./Derivation.ts"
import { type Identity, identityOf, keys } from "./Keys.ts"
import { connect, type Pipeline, spreadOf, traitsOf } from "./Pipeline.ts"
import { PipelineId, type Rows } from "./Rows.ts"

export const counting = <Row, A, N extends Neighbours>(
  pipeline: Pipeline<Row, A, N>,
  size: number,
  /** Called for each pass. */
  cellsOf: () => (value: A | Missing) => number | undefined
): Pick<
  Aggregate.Statistic<Row, unknown, "L1", N, unknown>,
  "metric" | "neighbours" | "isNonlinear" | "size" | "grid" | "sensitivity" | "open"
> => {
  const { l1, l2, lInf, groups } = spreadOf(pipeline, Math.max(1, size))
  const sides = pipeline.exchanges && size > 1 ? 2 : 1
  return {
    metric: "L1",
    ...traitsOf(pipeline),
    size,
    grid: 1,
    sensitivity: {
      l1: sides * l1,
      l2: sides === 2 ? l2 * Math.SQRT2 * (1 + 2 ** -51) : l2,
      lInf,
      range: sides * lInf,
      coordinates: Math.min(Math.max(1, size), sides * groups)
    },
    open: () => {
      const counts = new Float64Array(size)
      return {
        sink: connect(pipeline, cellsOf(), (_, copies, cell) => {
          counts[cell] += copies
          return true
        }),
        totals: () => counts
      }
    }
  }
}

const present = (value: unknown): number | undefined => (value === missing ? undefined : 0)

/**
 * The number of values.
 *
 * @example
 * ```ts
 * import { Query } from "epsilonic"
 *
 * const query = Query.rows<number>().pipe(Query.count())
 * console.log(Query.evaluateUnsafe(query, [12, 30, 41])) // => 3
 * ```
 */
export const count = dual<
  <Row, A, N extends Neighbours>(self: Rows<Row, A, N>) => Aggregate.Aggregate<Row, number, "L1", N>
>()(
  () =>
    <Row, A, N extends Neighbours>(self: Rows<Row, A, N>): Aggregate.Aggregate<Row, number, "L1", N> =>
      Aggregate.make({ ...asNumber(1), ...counting(self[PipelineId], 1, () => present), label: "count" })
)

/** Counts in cells 0..size-1. A value with any other index is not counted. */
export const countByIndex = dual<
  <Row, N extends Neighbours, A>(
    self: Rows<Row, A, N>,
    index: (value: A) => Numeric,
    options: { readonly size: number }
  ) => Aggregate.Aggregate<Row, Float64Array, "L1", N, number>
>()(
  <A>(index: (value: A) => Numeric, options: { readonly size: number }) =>
    <Row, N extends Neighbours>(self: Rows<Row, A, N>): Aggregate.Aggregate<Row, Float64Array, "L1", N, number> => {
      const size = requireInteger("size", options.size, 1, Aggregate.maxSize)
      return Aggregate.make({
        ...counting(self[PipelineId], size, () => {
          const indexOf = guarded("Query.countByIndex", index)
          return (value) => indexFrom(indexOf(value), size)
        }),
        label: `counts in ${size} cells`,
        ...asVector
      })
    }
)

/**
 * A count for every one of the public `keys`, in their order. Keys match by value, and any other is not counted.
 *
 * The answer's `get` matches by value too. A callback whose type can match none of the keys does not compile, and an
 * empty list gives an empty answer.
 *
 * @example
 * ```ts
 * import { Query } from "epsilonic"
 *
 * const query = Query.rows<number>().pipe(Query.countBy((age) => age >= 18, [false, true]))
 * console.log(Query.evaluateUnsafe(query, [12, 30, 41]).get(true)) // => 2
 * ```
 */
export const countBy = dual<
  <Row, N extends Neighbours, A, const Key, const Given = unknown>(
    self: Rows<Row, A, N>,
    key: (value: A) => Given,
    listed: ReadonlyArray<Key> & NoInfer<Matching<Given, Key>>
  ) => Aggregate.Aggregate<Row, ReadonlyMap<Key, number>, "L1", N, Key>
>()(
  <A, const Key, const Given = unknown>(
    key: (value: A) => Given,
    listed: ReadonlyArray<Key> & NoInfer<Matching<Given, Key>>
  ) =>
    <Row, N extends Neighbours>(
      self: Rows<Row, A, N>
    ): Aggregate.Aggregate<Row, ReadonlyMap<Key, number>, "L1", N, Key> => {
      const { listed: own, positionOf, toMap } = keys<Key>(listed)
      return Aggregate.make({
        ...counting(self[PipelineId], own.length, () => {
          const keyOf = guarded("Query.countBy", key)
          return (value) => positionOf(keyOf(value))
        }),
        label: `counts of ${own.length} keys`,
        shape: (values) => toMap((position) => values[position]),
        shapeInSteps: own.length > 2 ** 14 ? (values) => byKey(own, (position) => values[position]) : undefined,
        keyAt: (position) => own[position]
      })
    }
)

/**
 * The number of distinct keys, by value. Null and undefined are not counted, and the caps take each key for a group.
 * Proof: a neighbour adds values with at most `groups` keys, or exchanges them, and each changes the number by 1 at most.
 */
export const countDistinct = dual<
  <Row, N extends Neighbours, A>(
    self: Rows<Row, A, N>,
    key: (value: A) => unknown
  ) => Aggregate.Aggregate<Row, number, "L1", N>
>()(
  <A>(key: (value: A) => unknown) =>
    <Row, N extends Neighbours>(self: Rows<Row, A, N>): Aggregate.Aggregate<Row, number, "L1", N> => {
      const given = self[PipelineId]
      const pipeline = { ...given, caps: given.caps && { ...given.caps, perGroup: 1 } }
      return Aggregate.make({
        ...traitsOf(pipeline),
        ...asNumber(spreadOf(pipeline, Infinity).groups),
        label: "count of distinct values",
        grid: 1,
        open: () => {
          const keyOf = guarded("Query.countDistinct", key)
          const seen = new LargeMap<Identity, true>()
          const totals = new Float64Array(1)
          return {
            sink: connect(
              pipeline,
              (value) => identityOf(keyOf(value)),
              (_, copies, name) => {
                if (copies > 0 && seen.get(name) === undefined) {
                  seen.set(name, true)
                  totals[0]++
                }
                return true
              }
            ),
            totals: () => totals
          }
        }
      })
    }
)
