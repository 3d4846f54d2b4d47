/** Workloads: the counting queries that a synthetic table should answer well. */
import { atOnce, type Steps } from "../effects/Steps.ts"
import type { Neighbours } from "../kernel/Neighbours.ts"
import * as Query from "../kernel/Query.ts"
import { invalid, requireInteger, requirePositive } from "../numeric/InvalidParameter.ts"
import { SeededRandom } from "../maths/SeededRandom.ts"
import * as Domain from "./Domain.ts"
import { marginalsOf, visiting } from "./Histogram.ts"
import { type Columns, cellOf, cellsOf, subsets, union } from "./model/Factor.ts"

/** A row of the domain, as one code for each column. */
export type Point = ArrayLike<number>

/** The codes `from`..`to` of a column, both included. */
export interface Range {
  readonly column: number
  readonly from: number
  readonly to: number
}

/** A counting query: that a row lies in all of some ranges, or that it passes any test. */
export type Condition = ReadonlyArray<Range> | ((point: Point) => boolean)

/** Whether a row meets a condition. */
export const holds = (condition: Condition, point: Point): boolean =>
  typeof condition === "function"
    ? condition(point)
    : condition.every(({ column, from, to }) => point[column] >= from && point[column] <= to)

/** The queries on which a synthetic table should be accurate. */
export interface Workload<Name extends string = string, Made = Domain.Row<Name>> {
  readonly kind: "marginals" | "thresholds" | "queries"
  readonly domain: Domain.Domain<Name, Made>
  readonly size: number
  /** The exact count of every query on the private rows. */
  readonly counts: <Row, A extends Domain.Cells<Name>, N extends Neighbours>(
    rows: Query.Rows<Row, A, N>
  ) => Query.Stack<Row, "L1", N>
  readonly condition: (query: number) => Condition
  /** Adds `weight` to the entry of every query that a public row satisfies. */
  readonly tally: (point: Point, weight: number, into: Float64Array) => void
  /** Every query's count on a public histogram of the whole domain. */
  readonly answers: (histogram: Float64Array) => Float64Array
  /** The same, as a generator that pauses often. */
  readonly answering: (histogram: Float64Array) => Steps<Float64Array>
}

const answeredBy = (answering: Workload["answering"]): Pick<Workload, "answers" | "answering"> => ({
  answers: (histogram) => atOnce(answering(histogram)),
  answering
})

/** A workload of whole tables of counts. */
export interface Marginals<Name extends string = string, Made = Domain.Row<Name>> extends Workload<Name, Made> {
  readonly kind: "marginals"
  /** The sets of columns that were asked for. */
  readonly wanted: ReadonlyArray<{ readonly columns: Columns; readonly weight: number }>
  /** Those sets and their subsets, of two columns or more, as far as they are not too large. */
  readonly sets: ReadonlyArray<Columns>
  /** The sets that were listed by name. AIM reports those that it could not keep. */
  readonly named: ReadonlyArray<Columns>
  /** Whether a set was named, and not as optional. A method that cannot measure such a set refuses before it is charged. */
  readonly isRequired: (set: Columns) => boolean
  /** The tables whose cells are the queries: each column, and those of `sets` that are required or that there is room for. */
  readonly tables: ReadonlyArray<Columns>
  /** The table that a query is a cell of. */
  readonly tableOf: (query: number) => number
}

/** Whether a workload is made of marginals. */
export const isMarginals = <Name extends string>(workload: Workload<Name>): workload is Marginals<Name> =>
  workload.kind === "marginals"

const maxQueries = 2 ** 25
const maxSets = 2000

/** Every set of `degree` columns. If those are too many: all of the degree below, and a fixed sample of them. */
const setsOfDegree = (columns: Columns, degree: number): ReadonlyArray<Columns> => {
  const all: Array<Columns> = []
  for (const set of subsets(columns, degree)) {
    if (all.push(set) <= maxSets || degree <= 2) continue
    const random = new SeededRandom(degree)
    const sample = Array.from({ length: maxSets }, () => union(random.shuffle([...columns]).slice(0, degree)))
    return [...setsOfDegree(columns, degree - 1), ...sample]
  }
  return all
}

/** Where each of some consecutive blocks starts, with the end of the last, and the block that an index is in. */
const blocks = (
  lengths: ReadonlyArray<number>
): { starts: ReadonlyArray<number>; blockOf: (index: number) => number } => {
  let end = 0
  const starts = [0, ...lengths.map((length) => (end += length))]
  return { starts, blockOf: (index) => starts.findIndex((start) => start > index) - 1 }
}

/** A set of columns that is named with its details. */
export interface NamedSet<Name extends string> {
  readonly columns: ReadonlyArray<Name>
  /** How much it matters beside the others: 1 unless told otherwise. */
  readonly weight?: number
  /** Whether a method may leave it out, for want of room in the model or of a gain. */
  readonly optional?: boolean
}

/** Sets of columns, by name. */
export type Sets<Name extends string> = ReadonlyArray<ReadonlyArray<Name> | NamedSet<Name>>

/** The options of `marginals`. */
export interface MarginalOptions<Name extends string> {
  /** The sets that matter. By default, all those of `degree` columns, each as optional. */
  readonly sets?: Sets<Name>
  /** 3 unless told otherwise. */
  readonly degree?: number
  /** An optional set with more cells is served through its subsets. By default it is 10,000, and no bar to a pair. */
  readonly maxCells?: number
}

const optionsOf = <Name extends string>(asked: Sets<Name> | MarginalOptions<Name>): MarginalOptions<Name> => {
  const isList = (value: unknown): value is ReadonlyArray<unknown> => Array.isArray(value)
  const options = isList(asked) ? { sets: asked } : asked
  const { sets = [] } = options
  if (
    Object.keys(options).some((key) => !["sets", "degree", "maxCells"].includes(key)) ||
    !isList(sets) ||
    !sets.every((set) => isList(set) || isList(set?.columns))
  ) {
    throw invalid(
      "workload",
      'a list of sets, such as [["age", "sex"]], or options such as { degree: 2 }',
      JSON.stringify(asked)
    )
  }
  return options
}

/** Whether a list holds every set of three columns, or of some greater number, and those are several. */
const isExhaustive = (sets: ReadonlyArray<Columns>, count: number, degree: number): boolean => {
  let possible = 1
  for (let taken = 0; taken < degree; taken++) possible = (possible * (count - taken)) / (taken + 1)
  return (
    degree > 2 && possible > 1 && new Set(sets.filter(({ length }) => length === degree).map(String)).size === possible
  )
}

/** Every cell of some marginals, and of the marginals within them. A list stands for the option `sets`. */
export const marginals = <Name extends string, Made extends Domain.Row<Name>>(
  domain: Domain.Domain<Name, Made>,
  asked: Sets<NoInfer<Name>> | MarginalOptions<NoInfer<Name>> = {}
): Marginals<Name, Made> => {
  const options = optionsOf(asked)
  const { sizes } = domain
  const all = [...sizes.keys()]
  const degree = Math.min(all.length, requireInteger("degree", options.degree ?? 3, 1, 6))
  const maxCells = requireInteger("maxCells", options.maxCells ?? 10_000)
  const named = options.sets
    ?.map((set): NamedSet<Name> => ("columns" in set ? set : { columns: set }))
    .map(({ columns, weight = 1, optional }) => ({
      columns: union(Domain.positionsOf(domain, columns)),
      weight: requirePositive("weight", weight),
      optional
    }))
  const wanted = named ?? setsOfDegree(all, degree).map((columns) => ({ columns, weight: 1 }))
  const listed = named?.map(({ columns }) => columns) ?? []
  // Whoever lists all triples singles out none, so the large ones are served as `degree` would serve them.
  const exhausted = all.map((_, degree) => isExhaustive(listed, all.length, degree))
  const required = new Set(
    named
      ?.filter(
        ({ columns, optional }) => !optional && !(exhausted[columns.length] && cellsOf(sizes, columns) > maxCells)
      )
      .map(({ columns }) => columns.join())
  )
  const isRequired = (set: Columns): boolean => required.has(set.join())
  requireInteger("the number of sets", wanted.length)
  const within = wanted.flatMap(({ columns }) => {
    requireInteger("the number of columns in a set", columns.length, 1, 10)
    return columns.flatMap((_, count) => [...subsets(columns, count + 1)])
  })
  const sets = [...new Map(within.map((set) => [set.join(), set])).values()]
    .filter((set) => set.length > 1)
    .filter(
      (set) =>
        cellsOf(sizes, set) <= maxCells || isRequired(set) || (set.length === 2 && options.maxCells === undefined)
    )
    .sort((a, b) => cellsOf(sizes, a) - cellsOf(sizes, b))
  // Of the tables that need not be counted, the smallest are while there is room.
  const needed = [...all.map((column) => [column]), ...sets.filter(isRequired)]
  let room = maxQueries - needed.reduce((cells, set) => cells + cellsOf(sizes, set), 0)
  const tables = [...needed, ...sets.filter((set) => !isRequired(set) && (room -= cellsOf(sizes, set)) >= 0)]
  const { starts, blockOf } = blocks(tables.map((set) => cellsOf(sizes, set)))
  return {
    kind: "marginals",
    domain,
    size: starts[tables.length],
    wanted,
    named: listed,
    sets,
    isRequired,
    tables,
    tableOf: blockOf,
    counts: (rows) => {
      requireInteger("the number of queries", starts[tables.length], 1, maxQueries)
      return Query.marginals((row: Domain.Cells<Name>) => Domain.encode(domain, row), { sizes, sets: tables })(rows)
    },
    condition: (query) => {
      const table = blockOf(query)
      return tables[table].map((column, axis, set) => {
        const code = Math.floor((query - starts[table]) / cellsOf(sizes, set.slice(axis + 1))) % sizes[column]
        return { column, from: code, to: code }
      })
    },
    tally: (point, weight, into) =>
      tables.forEach((set, table) => {
        into[starts[table] + cellOf(sizes, set, point)] += weight
      }),
    ...answeredBy(function* (histogram) {
      const answers = new Float64Array(starts[tables.length])
      for (const [table, counts] of (yield* marginalsOf(sizes, histogram, tables)).entries())
        answers.set(counts, starts[table])
      return answers
    })
  }
}

/** For each code of each of the columns, all of them by default, the rows at or below it. */
export const thresholds = <Name extends string, Made extends Domain.Row<Name>>(
  domain: Domain.Domain<Name, Made>,
  names: ReadonlyArray<NoInfer<Name>> = domain.names
): Workload<Name, Made> => {
  const { sizes } = domain
  const columns = Domain.positionsOf(domain, names)
  const { starts, blockOf } = blocks(columns.map((column) => sizes[column]))
  return {
    kind: "thresholds",
    domain,
    size: requireInteger("the number of queries", starts[columns.length], 1, maxQueries),
    counts: (rows) =>
      Query.stack(
        columns.map((column) =>
          Query.countAtMost((row: Domain.Cells<Name>) => Domain.encode(domain, row)?.[column], { size: sizes[column] })(
            rows
          )
        )
      ),
    condition: (query) => [{ column: columns[blockOf(query)], from: 0, to: query - starts[blockOf(query)] }],
    tally: (point, weight, into) =>
      columns.forEach((column, block) => {
        for (let query = starts[block] + point[column]; query < starts[block + 1]; query++) into[query] += weight
      }),
    ...answeredBy(function* (histogram) {
      const answers = new Float64Array(starts[columns.length])
      const alone = columns.map((column) => [column])
      for (const [block, counts] of (yield* marginalsOf(sizes, histogram, alone)).entries()) {
        for (let code = 0, below = 0; code < counts.length; code++)
          answers[starts[block] + code] = below += counts[code]
      }
      return answers
    })
  }
}

/** Calls `visit` on every row of the domain, in the order of a histogram's cells. The point is reused. */
export const enumerate = ({ sizes }: Domain.Domain, visit: (point: Point, cell: number) => void): void =>
  atOnce(visiting(sizes, visit))

/** Your own counting queries. Each sees a row in the domain's labels, with a number as the least of its bin. */
export const queries = <Name extends string, Made extends Domain.Row<Name>>(
  domain: Domain.Domain<Name, Made>,
  tests: ReadonlyArray<(row: NoInfer<Made>) => boolean>
): Workload<Name, Made> => {
  const listed = [...tests]
  if (listed.length === 0) throw invalid("queries", "a list with something in it", "empty")
  const labelled = (point: Point): Made => Domain.label(domain, (column) => point[column])
  const tally: Workload["tally"] = (point, weight, into) => {
    const row = labelled(point)
    for (let query = 0; query < listed.length; query++) if (listed[query](row)) into[query] += weight
  }
  const passed = (row: Domain.Cells<Name>): Float64Array => {
    const [point, marks] = [Domain.encode(domain, row), new Float64Array(listed.length)]
    if (point) tally(point, 1, marks)
    return marks
  }
  return {
    kind: "queries",
    domain,
    size: listed.length,
    counts: (rows) => Query.stack([Query.countEach(passed, { size: listed.length })(rows)]),
    condition: (query) => (point) => listed[query](labelled(point)),
    tally,
    ...answeredBy(function* (histogram) {
      const answers = new Float64Array(listed.length)
      yield* visiting(domain.sizes, (point, cell) => tally(point, histogram[cell], answers))
      return answers
    })
  }
}
