/** What AIM or MST may measure, and what its model must hold. All of it is settled before anything is charged. */
import type { Neighbours } from "../../kernel/Neighbours.ts"
import * as Query from "../../kernel/Query.ts"
import { InvalidParameter, requireInteger } from "../../numeric/InvalidParameter.ts"
import * as Domain from "../Domain.ts"
import { type Columns, cellOf, cellsOf, type Factor, isSubset } from "../model/Factor.ts"
import { junctionTree } from "../model/JunctionTree.ts"
import { Propagation } from "../model/Propagation.ts"
import {
  allowedTables,
  blockOf,
  cellsIn,
  exact,
  type Grid,
  lengthsOf,
  requireAllowedRow,
  type Shape
} from "../model/Shape.ts"
import { Structure, wideCells } from "../model/Structure.ts"
import { few, growth } from "../model/Terms.ts"
import type { OnProgress } from "../Progress.ts"
import type { Marginals } from "../Workload.ts"

/** The options of the methods that fit a graphical model. */
export interface ModelOptions {
  /** The most cells in the model's tables together: a million unless told otherwise. Time and memory grow with it. */
  readonly maxModelCells?: number | undefined
  /** Told the share of the budget that is spent, and the time left. */
  readonly onProgress?: OnProgress
}

/** A large table whose cells are counted in `cells` places, by the remainder of their index, as `part` of the counts. */
export interface Folded {
  readonly columns: Columns
  readonly cells: number
  readonly part: number
}

export interface Plan<Name extends string = string, Made = Domain.Row<Name>> {
  readonly domain: Domain.Domain<Name, Made>
  readonly cap: number
  readonly allowed: ReadonlyArray<Factor>
  /** The sets that the user named, which the release reports on. */
  readonly named: ReadonlyArray<Columns>
  /** Those of several columns that must be measured: none, if no model holds them all. None lies within another. */
  readonly required: ReadonlyArray<Columns>
  /** It holds those, and the forbidden combinations. */
  readonly structure: Structure
  /** The first parts of the counts. Each column comes first, alone. */
  readonly grids: ReadonlyArray<Grid>
  readonly folded: ReadonlyArray<Folded>
}

/** Tables with more cells than these are searched for cells that stand out, and can be measured in blocks too. */
const [searchedCells, largeCells] = [100, 1000]
/** The most cells that are counted for all tables in blocks, and again for all folded tables. */
const countedCells = 2 ** 23
const maxFoldedCells = 2 ** 16
/** The largest table that is counted from the start, and the largest that is ever measured cell by cell. */
const [maxKeptCells, maxMeasuredCells] = [2 ** 20, 2 ** 25]

/** Ever coarser grids of at most `most` cells. Labels are merged, as they are listed, only once numbers are coarse. */
const blocksOf = (shape: Shape, columns: Columns, most: number): ReadonlyArray<Grid> => {
  const grids: Array<Grid> = []
  const isWide = cellsOf(shape.sizes, columns) > wideCells
  for (let grid = exact(columns); cellsIn(shape, grid) > Math.min(most, growth * few * few); ) {
    const claims = lengthsOf(shape, grid).map((length, axis) =>
      length <= growth ? 0 : shape.ordered[columns[axis]] ? length * growth * growth : isWide ? length : 0
    )
    const axis = claims.indexOf(Math.max(...claims))
    if (claims[axis] === 0) break
    grid = { columns, widths: grid.widths.with(axis, growth * grid.widths[axis]) }
    if (cellsIn(shape, grid) <= most) grids.push(grid)
  }
  return grids
}

/** Cells on a diagonal have distinct remainders by a prime. */
const primeUpTo = (most: number): number => {
  for (let divisor = 2; divisor * divisor <= most; divisor++) if (most % divisor === 0) return primeUpTo(most - 1)
  return most
}

const overCap = (what: string, cells: number, cap: number, remedy: string): InvalidParameter =>
  new InvalidParameter({
    parameter: "maxModelCells",
    message: `${what} has ${cells} cells, over the size cap of ${cap}: ${remedy}use fewer categories or bins, or raise the cap`
  })

/**
 * The sets that must be measured, and the least structure that holds them. If they do not fit together, none must be,
 * and the workload only weighs errors, as in AIM's paper. It throws for a set that cannot be measured even alone.
 */
const requirementsOf = (workload: Marginals, cap: number): Pick<Plan, "required" | "structure"> => {
  const { sizes, names, forbidden, columns } = workload.domain
  const tabled = [...new Map(forbidden.map((region) => [region.columns.join(), region.columns])).values()]
  const nameOf = (set: Columns): string => set.map((column) => names[column]).join(" × ")
  const withinCap = (structure: Structure, what: string, remedy: string): Structure => {
    if (structure.cells <= cap) return structure
    const largest = structure.cliques.reduce((a, b) => (cellsOf(sizes, b) > cellsOf(sizes, a) ? b : a))
    throw overCap(
      `the smallest model ${what}, whose largest table is ${nameOf(largest)},`,
      structure.cells,
      cap,
      remedy
    )
  }
  withinCap(new Structure(sizes, []), "of this domain", "")
  const least = withinCap(new Structure(sizes, [], tabled), "with these forbidden combinations", "forbid fewer, ")

  const named = workload.sets.filter((set) => workload.isRequired(set))
  // Blocks of neighbouring values serve numbers and dates, but say nothing of labels or codes.
  const isBinned = (column: number): boolean => ["numbers", "dates"].includes(columns[column].kind)
  const vast = named.find((set) => cellsOf(sizes, set) > maxMeasuredCells && !set.every(isBinned))
  if (vast !== undefined) {
    throw new InvalidParameter({
      parameter: "workload",
      message: `the marginal ${nameOf(vast)} has ${cellsOf(sizes, vast)} cells, and at most ${maxMeasuredCells} can be measured: use fewer categories, or mark it as "optional"`
    })
  }
  const required = named.filter((set) => !named.some((other) => other.length > set.length && isSubset(set, other)))
  const structure = new Structure(sizes, required, tabled)
  if (structure.cells <= cap) return { required, structure }
  for (const set of required.filter((each) => tabled.length > 0 || least.cells + cellsOf(sizes, each) > cap)) {
    withinCap(least.with(set), `with the marginal ${nameOf(set)}`, 'mark it as "optional", ')
  }
  return { required: [], structure: least }
}

/** Throws `InvalidParameter` for a workload or a domain that no model under the cap can serve. */
export const planOf = <Name extends string, Made extends Domain.Row<Name>>(
  workload: Marginals<Name, Made>,
  { maxModelCells }: ModelOptions
): Plan<Name, Made> => {
  const { domain } = workload
  const { sizes } = domain
  const cap = requireInteger("maxModelCells", maxModelCells ?? 1_000_000, 1, 2 ** 26)
  const { required, structure } = requirementsOf(workload, cap)
  const allowed = allowedTables(sizes, domain.forbidden)
  const network = new Propagation(domain, junctionTree(sizes, structure.cliques), [], allowed)
  network.calibrate(new Float64Array(0))
  requireAllowedRow(network.clique(0))

  let room = maxMeasuredCells
  const counted = [...required, ...workload.sets.filter((set) => !required.includes(set))].filter((set) => {
    const cells = cellsOf(sizes, set)
    return cells <= (set.length > 2 || workload.isRequired(set) ? maxKeptCells : wideCells) && (room -= cells) >= 0
  })
  const tables = [...sizes.map((_, column) => [column]), ...counted]
  const searched = workload.sets.filter(
    (set) => cellsOf(sizes, set) > searchedCells && (set.length === 2 || required.includes(set))
  )
  const large = searched.filter((set) => cellsOf(sizes, set) > largeCells)
  const each = Math.floor(countedCells / Math.max(1, large.length))
  const grids = [...tables.map(exact), ...large.flatMap((set) => blocksOf(domain, set, Math.min(wideCells, each)))]
  const parts = new Map(tables.map((set, part) => [set.join(), part]))
  const places = primeUpTo(Math.min(maxFoldedCells, each))
  let next = grids.length
  const folded = searched
    .filter((set) => cellsOf(sizes, set) <= maxMeasuredCells)
    .map((columns) => {
      const part = parts.get(columns.join())
      return part === undefined
        ? { columns, cells: Math.min(places, cellsOf(sizes, columns)), part: next++ }
        : { columns, cells: cellsOf(sizes, columns), part }
    })
  return { domain, cap, allowed, named: workload.named, required, structure, grids, folded }
}

/** The exact counts on some grids and then of some folded tables, as marginals of codes that follow from a row's. */
export const countsOf = <Name extends string, Row, A extends Domain.Cells<Name>, N extends Neighbours>(
  { domain, grids, folded }: Pick<Plan<Name>, "domain" | "grids" | "folded">,
  rows: Query.Rows<Row, A, N>
): Query.Stack<Row, "L1", N> => {
  const sizes = [...domain.sizes]
  const derived: Array<(codes: ReadonlyArray<number>) => number> = []
  const positions = new Map(sizes.map((_, column) => [`${column}/1`, column]))
  const positionOf = (key: string, size: number, codeOf: (typeof derived)[number]): number => {
    if (!positions.has(key)) {
      positions.set(key, sizes.push(size) - 1)
      derived.push(codeOf)
    }
    return positions.get(key) ?? 0
  }
  const sets = [
    ...grids.map((grid) =>
      lengthsOf(domain, grid).map((length, axis) => {
        const [column, width] = [grid.columns[axis], grid.widths[axis]]
        return positionOf(`${column}/${width}`, length, (codes) => blockOf(domain, column, width, codes[column]))
      })
    ),
    ...folded
      .filter(({ part }) => part >= grids.length)
      .map(({ columns, cells }) => [
        positionOf(columns.join(), cells, (codes) => cellOf(domain.sizes, columns, codes) % cells)
      ])
  ]
  const codesOf = (row: Domain.Cells<Name>): ReadonlyArray<number> | undefined => {
    const codes = Domain.encode(domain, row)
    if (codes === undefined) return undefined
    const all = codes.slice()
    for (const codeOf of derived) all.push(codeOf(codes))
    return all
  }
  return Query.marginals(codesOf, { sizes, sets })(rows)
}
