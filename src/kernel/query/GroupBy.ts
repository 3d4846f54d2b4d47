/**
 * Steps that see several values together. Their values come out in the order of their keys, so a neighbour inserts,
 * deletes or exchanges some, and leaves the order of the others alone. Later steps that depend on order rely on that.
 */
import type { Steps } from "../../effects/Steps.ts"
import type { Joinable } from "../../grades/Matching.ts"
import { invalid, requireInteger } from "../../numeric/InvalidParameter.ts"
import { LargeMap } from "../../numeric/LargeMap.ts"
import { dual } from "../../effects/Dual.ts"
import type { Neighbours } from "../Neighbours.ts"
import { snapshotOr } from "../table/Copy.ts"
import { guarded, type Missing, missing } from "./Callback.ts"
import { maxStability } from "./Caps.ts"
import { type Identity, identityOf, inKeyOrder } from "./Keys.ts"
import { connect, type Gather, type Pipeline, spreadOf } from "./Pipeline.ts"
import { recheck } from "./Recheck.ts"
import { PipelineId, type Rows, rowsFrom } from "./Rows.ts"
import { joinSinks, type Sink } from "./Sink.ts"

/** A value as it is now. One that has no faithful copy is shared: refusing would show a row. */
const copied = <A>(value: A): A => snapshotOr(value, value)

const held = <A>(value: A): (() => A) => {
  const kept = copied(value)
  return () => copied(kept)
}

interface Groups<Row, A> {
  readonly sink: Sink<Row>
  /** The groups so far, each with its first `max` values. They are then forgotten. */
  readonly drain: () => Steps<LargeMap<Identity, Array<A>>>
}

const grouping = <Row, A>(
  step: string,
  pipeline: Pipeline<Row, A, Neighbours>,
  key: (value: A) => unknown,
  max: number
): Groups<Row, A> => {
  const keyOf = guarded(step, key)
  let groups = new LargeMap<Identity, Array<A>>()
  const sink = connect(
    pipeline,
    (value) => identityOf(keyOf(value)),
    (value, copies, name) => {
      if (copies === 0 || value === missing) return true
      const own = groups.get(name) ?? []
      if (own.length === 0) groups.set(name, own)
      if (own.length < max) own.push(copied(value))
      return true
    }
  )
  // Equal rows must come one by one, in their order.
  return {
    sink: Object.assign(sink, { many: undefined }),
    *drain() {
      if (sink.flush) yield* sink.flush()
      const all = groups
      groups = new LargeMap()
      return all
    }
  }
}

/** How many insertions and deletions a neighbour makes, as `measure` counts those of one side. */
const editsOf = (pipeline: Pipeline<never, unknown, Neighbours>, measure: "l1" | "groups"): number =>
  (pipeline.exchanges ? 2 : 1) * spreadOf(pipeline, Infinity)[measure]

const gathered = <Row, A, N extends Neighbours>(
  neighbours: N,
  changes: number,
  open: Gather<Row, A>["open"]
): Rows<Row, A, N> =>
  rowsFrom<Row, A, N>(neighbours, {
    exchanges: true,
    expansion: requireInteger("the values that one neighbour can change", changes, 1, maxStability),
    gather: { open, results: new WeakMap() }
  })

/**
 * One value for each key, made by `reduce` from that key's values in their order: a shard's estimate, or a teacher
 * trained on it. In one release it runs once for each group, however many rounds use the result, and twice more on one
 * group to check that it keeps no state.
 * Proof: a neighbour's values reach only so many groups, and each of those gains, loses or exchanges its one value.
 *
 * Keep the query in a variable for releases to share that work. Bounds count twice, as under replacement. A value with
 * a null or undefined key is in no group. The values are held in memory.
 *
 * @example
 * ```ts
 * import { Query } from "epsilonic"
 *
 * const totals = Query.rows<number>().pipe(
 *   Query.groupBy((x) => x % 2, (group) => group.length),
 *   Query.sum((size) => size, { min: 0, max: 2 })
 * )
 * console.log(Query.evaluateUnsafe(totals, [1, 3, 5, 2])) // => 3
 * ```
 */
export const groupBy = dual<
  <Row, N extends Neighbours, A, B>(
    self: Rows<Row, A, N>,
    key: (value: A) => unknown,
    reduce: (values: Array<A>) => B
  ) => Rows<Row, B, N>
>()(
  <A, B>(key: (value: A) => unknown, reduce: (values: Array<A>) => B) =>
    <Row, N extends Neighbours>(self: Rows<Row, A, N>): Rows<Row, B, N> => {
      const pipeline = self[PipelineId]
      return gathered<Row, B, N>(pipeline.neighbours, editsOf(pipeline, "groups"), () => {
        const { sink, drain } = grouping("Query.groupBy", pipeline, key, Infinity)
        const reduced = guarded("Query.groupBy", reduce)
        return {
          sink,
          *drain() {
            const results: Array<() => B | Missing> = []
            const groups = (yield* inKeyOrder(yield* drain())).map(([, values]) => values)
            // One group is enough to check, as each may take long.
            const probes = groups.slice(0, groups.length > 1 ? 1 : 0).map(copied)
            const check = recheck<Array<A>>((values) => void reduced(values), probes, copied)
            for (const values of groups) yield void results.push(held(reduced(values)))
            check()
            return results
          }
        }
      })
    }
)

/** One side of a join. */
export interface JoinSide<A, Key = unknown> {
  readonly key: (value: A) => Key
  /** Only the first so many values of each key are joined. */
  readonly max: number
}

type JoinSides<A, B, LeftKey, RightKey> = {
  readonly left: JoinSide<A, LeftKey>
  readonly right: JoinSide<B, RightKey>
} & NoInfer<Joinable<LeftKey, RightKey>>

/**
 * Every pair of a value of this stream and one of `other` with equal keys. Both streams come from the same source.
 * Proof: one value more or less on a side exchanges at most one of its key's first `max`, and so at most the other
 * side's `max` pairs.
 *
 * Call it as `left.pipe(Query.join(right, { left: { key, max }, right: { key, max } }))`. The sensitivity grows with
 * the sum of the two limits. A value with a null or undefined key is in no pair. The values are held in memory.
 */
export const join = dual<
  <Row, A, Row2, B, N extends Neighbours, LeftKey, RightKey>(
    self: Rows<Row, A, N>,
    other: Rows<Row2, B, N>,
    sides: JoinSides<A, B, LeftKey, RightKey>
  ) => Rows<Row & Row2, readonly [A, B], N>
>()(
  <A, Row2, B, N extends Neighbours, LeftKey, RightKey>(
    other: Rows<Row2, B, N>,
    sides: JoinSides<A, B, LeftKey, RightKey>
  ) =>
    <Row>(self: Rows<Row, A, N>): Rows<Row & Row2, readonly [A, B], N> => {
      const { left, right } = sides
      const [first, second] = [self[PipelineId], other[PipelineId]]
      if (first.neighbours !== second.neighbours)
        throw invalid("neighbours", "the same on both sides of a join", second.neighbours)
      const changes =
        editsOf(first, "l1") * requireInteger("right.max", right.max) +
        editsOf(second, "l1") * requireInteger("left.max", left.max)
      return gathered<Row & Row2, readonly [A, B], N>(first.neighbours, changes, () => {
        const lefts = grouping("Query.join", first, left.key, left.max)
        const rights = grouping("Query.join", second, right.key, right.max)
        return {
          sink: joinSinks<Row & Row2>([lefts.sink, rights.sink]),
          *drain() {
            const partners = yield* rights.drain()
            const pairs: Array<() => readonly [A, B]> = []
            for (const [name, own] of yield* inKeyOrder(yield* lefts.drain())) {
              for (const a of own) for (const b of partners.get(name) ?? []) pairs.push(() => [copied(a), copied(b)])
              yield
            }
            return pairs
          }
        }
      })
    }
)
