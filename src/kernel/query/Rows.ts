/** Row-by-row transformations. Each keeps track of how many values one neighbour can add to the stream. */
import * as Pipeable from "effect/Pipeable"
import { invalid, requireInteger, requireOneOf } from "../../numeric/InvalidParameter.ts"
import { dual } from "../../effects/Dual.ts"
import type { Neighbours } from "../Neighbours.ts"
import { guarded, isTrue, reading } from "./Callback.ts"
import { type CapOptions, capsOf, maxStability } from "./Caps.ts"
import { type Pipeline, spreadOf } from "./Pipeline.ts"

export const PipelineId: unique symbol = Symbol.for("epsilonic/Rows")

/** A stream of values of type `A`, computed from private rows of type `Row`. */
export interface Rows<in Row, out A = Row, out N extends Neighbours = "addRemove"> extends Pipeable.Pipeable {
  readonly [PipelineId]: Pipeline<Row, A, N>
}

const make = <Row, A, N extends Neighbours>(pipeline: Pipeline<Row, A, N>): Rows<Row, A, N> => ({
  ...Pipeable.Prototype,
  [PipelineId]: pipeline
})

/** A stream with no steps yet: by default, one value or none for each row, which a neighbour only adds. */
export const rowsFrom = <Row, A, N extends Neighbours>(
  neighbours: N,
  origin: Partial<Pick<Pipeline<Row, A, N>, "exchanges" | "expansion" | "canDrop" | "caps" | "gather">>
): Rows<Row, A, N> =>
  make({
    neighbours,
    exchanges: false,
    expansion: 1,
    canDrop: true,
    caps: undefined,
    isRandom: false,
    isOneGroup: false,
    stream: (next) => next as (row: unknown, copies: number) => void,
    ...origin
  })

/**
 * The rows of a source. Neighbours add or remove one row unless told to replace one.
 *
 * @example
 * ```ts
 * import { Query } from "epsilonic"
 *
 * const count = Query.rows<{ age: number }>().pipe(Query.count())
 * console.log(Query.sensitivity(count).l1) // => 1
 * ```
 */
export function rows<Row>(options?: { readonly neighbours: "addRemove" }): Rows<Row>
export function rows<Row>(options: { readonly neighbours: "replace" }): Rows<Row, Row, "replace">
export function rows<Row>(options?: { readonly neighbours: Neighbours }): Rows<Row, Row, Neighbours> {
  const neighbours = requireOneOf("neighbours", options?.neighbours ?? "addRemove", ["addRemove", "replace"])
  return rowsFrom<Row, Row, Neighbours>(neighbours, { exchanges: neighbours === "replace", canDrop: false })
}

/**
 * The rows of a source that has a person key. Neighbours add or remove a whole person. Of the rows that would count in
 * the aggregate, after every `filter`, each person keeps a uniform random choice within the caps.
 *
 * Give `maxRows`, or both `maxGroups` and `maxRowsPerGroup`, or either of those beside `maxRows`. The groups are the
 * aggregate's keys, bins or cells, and an aggregate with none is one group. A row with no listed key or no number uses
 * up no cap. Each query makes its own choice, and `keep: "first"` keeps the first rows in the source's order instead.
 * `where` is the same as a `filter`.
 *
 * @example
 * ```ts
 * import { Query } from "epsilonic"
 *
 * const visits = Query.people<{ page: string }>({ maxRows: 3 }).pipe(Query.count())
 * console.log(Query.sensitivity(visits).l1) // => 3
 * ```
 */
export const people = <Row>(
  options: CapOptions & { readonly where?: (row: Row) => boolean }
): Rows<Row, Row, "person"> => {
  const all = rowsFrom<Row, Row, "person">("person", { caps: capsOf(options) })
  return options.where ? filter(options.where)(all) : all
}

/**
 * One value for each person of a source that has a person key, made from all their rows: their own total, say.
 * Neighbours add or remove a whole person, and so one value. No cap is needed.
 */
export const perPerson = <Row, A>(reduce: (rows: Array<Row>) => A): Rows<Row, A, "person"> =>
  // Without caps, a sink of "person" neighbours takes each list of rows for one row.
  map(reduce)(rowsFrom<Row, Array<Row>, "person">("person", {}))

/** The same rows for an aggregate in which a value may count in several entries, which are then no groups. */
export const inOneGroup = <Row, A, N extends Neighbours>(self: Rows<Row, A, N>): Rows<Row, A, N> =>
  make({ ...self[PipelineId], isOneGroup: true })

/**
 * Lets each person count once in every group that they reach. Followed by `count`, it gives the number of distinct
 * people, and followed by `countBy`, their number for each key.
 */
export const distinctPeople = dual<<Row, A>(self: Rows<Row, A, "person">) => Rows<Row, A, "person">>()(
  () =>
    <Row, A>(self: Rows<Row, A, "person">): Rows<Row, A, "person"> => {
      const pipeline = self[PipelineId]
      if (pipeline.caps === undefined) throw invalid("the rows", "those of Query.people, and not grouped since")
      return make({ ...pipeline, caps: { ...pipeline.caps, perGroup: 1 } })
    }
)

/** Transforms each value. One on which `transform` throws takes the aggregate's fallback. */
export const map = dual<
  <Row, N extends Neighbours, A, B>(self: Rows<Row, A, N>, transform: (value: A) => B) => Rows<Row, B, N>
>()(<A, B>(transform: (value: A) => B) => <Row, N extends Neighbours>(self: Rows<Row, A, N>): Rows<Row, B, N> => {
  const pipeline = self[PipelineId]
  return make({
    ...pipeline,
    stream: (next, sampler) => {
      const apply = guarded("Query.map", transform)
      return pipeline.stream((value, copies) => next(apply(value), copies), sampler)
    }
  })
})

/** Coins for one value. They are secret, fresh in every pass, and independent of all other values' coins. */
export interface Coins {
  /** Uniform from 0 up to 1, in steps of 2^-32. */
  readonly uniform: () => number
  /** Uniform on the whole numbers from 0 that are below `bound`, which is above 0 and at most 2^32. */
  readonly below: (bound: number) => number
}

/**
 * `map` for a callback that needs coins, as dropout and random rounding do.
 * Proof: with all coins fixed it is a `map`, and privacy survives averaging over them.
 */
export const mapRandom = dual<
  <Row, N extends Neighbours, A, B>(self: Rows<Row, A, N>, transform: (value: A, coins: Coins) => B) => Rows<Row, B, N>
>()(
  <A, B>(transform: (value: A, coins: Coins) => B) =>
    <Row, N extends Neighbours>(self: Rows<Row, A, N>): Rows<Row, B, N> => {
      const pipeline = self[PipelineId]
      return make({
        ...pipeline,
        isRandom: true,
        stream: (next, sampler) => {
          const apply = guarded("Query.mapRandom", transform)
          randomStreams++
          let failure: { readonly cause: unknown } | undefined
          const below = (bound: number): number => {
            // A bound may come from the row, so a release cannot fail on one. A fraction therefore has a meaning too.
            const count = requireInteger("the bound of coins.below", Math.ceil(bound), 1, 2 ** 32)
            try {
              return sampler().uniform(count)
            } catch (cause) {
              failure = { cause }
              throw cause
            }
          }
          const coins = Object.freeze({ below, uniform: () => below(2 ** 32) / 2 ** 32 })
          return pipeline.stream((value, copies) => {
            const result = apply(value, coins)
            // A failure of the generator is not the callback's, and must end the release.
            if (failure) throw failure.cause
            next(result, copies)
          }, sampler)
        }
      })
    }
)

/**
 * Keeps the values that pass. One on which the predicate throws is dropped.
 *
 * @example
 * ```ts
 * import { Query } from "epsilonic"
 *
 * const query = Query.rows<number>().pipe(Query.filter((age) => age >= 18), Query.count())
 * console.log(Query.evaluateUnsafe(query, [12, 30, 41])) // => 2
 * ```
 */
export const filter = dual<
  <Row, N extends Neighbours, A>(self: Rows<Row, A, N>, predicate: (value: A) => boolean) => Rows<Row, A, N>
>()(<A>(predicate: (value: A) => boolean) => <Row, N extends Neighbours>(self: Rows<Row, A, N>): Rows<Row, A, N> => {
  const pipeline = self[PipelineId]
  return make({
    ...pipeline,
    canDrop: true,
    stream: (next, sampler) => {
      const test = guarded("Query.filter", predicate)
      return pipeline.stream((value, copies) => {
        if (isTrue(test(value))) next(value, copies)
      }, sampler)
    }
  })
})

/** Expands each value to several, of which the first `max` are kept. Sensitivity grows by that factor. */
export const flatMap = dual<
  <Row, N extends Neighbours, A, B>(
    self: Rows<Row, A, N>,
    expand: (value: A) => Iterable<B>,
    options: { readonly max: number }
  ) => Rows<Row, B, N>
>()(
  <A, B>(expand: (value: A) => Iterable<B>, options: { readonly max: number }) =>
    <Row, N extends Neighbours>(self: Rows<Row, A, N>): Rows<Row, B, N> => {
      const pipeline = self[PipelineId]
      const max = requireInteger("max", options.max, 1, Math.floor(maxStability / spreadOf(pipeline, Infinity).l1))
      return make({
        ...pipeline,
        expansion: pipeline.expansion * max,
        canDrop: true,
        stream: (next, sampler) => {
          const apply = guarded("Query.flatMap", expand)
          let kept: Array<B> = []
          const keepFirst = reading("Query.flatMap", (parts: Iterable<B>) => {
            kept = []
            for (const part of parts) if (kept.push(part) === max) break
            return true
          })
          return pipeline.stream((value, copies) => {
            if (keepFirst(apply(value))) for (const part of kept) next(part, copies)
          }, sampler)
        }
      })
    }
)

let randomStreams = 0

/** What `open` gives, and whether any pass that it opened goes through `mapRandom`. */
export const drawsCoins = <A>(open: () => A): readonly [A, boolean] => {
  const before = randomStreams
  return [open(), randomStreams > before]
}
