/**
 * A link from its noisy tables. It is estimated alone, tells the rest of the model what it shows of its two columns,
 * and is then joined to the margins that the rest arrives at. Since a link lies on no cycle, nothing else bears on it.
 */
import type { Steps } from "../../effects/Steps.ts"
import { estimate, type Measurement, totalOf } from "./Estimate.ts"
import { type Columns, multiplyBy, projection, scale, sum, sumInto } from "./Factor.ts"
import { type Groups, groupCounts, type Link, type Listed, listedOn } from "./Link.ts"
import { cellsIn, coarsening, exact, isExact, restrict, type Shape } from "./Shape.ts"
import { standingOut } from "./Standing.ts"

export interface LinkEstimate {
  readonly columns: Columns
  readonly groups: Groups
  readonly measurements: ReadonlyArray<Measurement>
  /** In rows. */
  readonly listed: Listed
  /** How the other rows are shared among the blocks. */
  readonly blocks: Float64Array
}

/** Each grid is measured at most once, and of any two one refines the other. Learnt groups come alone. `margins` are in rows. */
export function* estimateLink(
  shape: Shape,
  columns: Columns,
  measurements: ReadonlyArray<Measurement>,
  margins: ReadonlyArray<Float64Array>
): Steps<LinkEstimate> {
  const listed = yield* standingOut(measurements.find(isExact), margins)
  const coarse = measurements.filter((each) => !isExact(each)).sort((a, b) => b.counts.length - a.counts.length)
  const grid = { columns, widths: coarse[0]?.widths ?? columns.map((column) => shape.sizes[column]) }
  const learnt = coarse[0]?.groups
  const groups = learnt ?? columns.map((column) => coarsening(shape, exact([column]), restrict(grid, [column])))
  const sizes = groupCounts(groups)
  if (coarse.length === 0) {
    return { columns, groups, measurements, listed, blocks: new Float64Array(sizes[0] * sizes[1]).fill(1) }
  }
  const rest = coarse.map((each) => ({
    columns: [0, 1],
    widths: each.widths.map((width, axis) => width / grid.widths[axis]),
    counts: learnt ? each.counts : listedOn(shape, columns, listed, each).map((mass, cell) => each.counts[cell] - mass),
    deviation: each.deviation
  }))
  const ofBlocks = {
    sizes,
    ordered: columns.map((column) => !learnt && shape.ordered[column]),
    endsInMissing: columns.map((column) => !learnt && shape.endsInMissing[column])
  }
  const problem = { shape: ofBlocks, cliques: [[0, 1]], allowed: [], measurements: rest, total: totalOf(rest) }
  const { tables } = yield* estimate(problem, { passes: 4, iterations: 50, tolerance: 0.5 })
  return { columns, groups, measurements, listed, blocks: tables[0] }
}

/** What a link's measurements say of one of its columns, whose counts are so far believed to be `expected`. */
export const evidenceOn = (
  shape: Shape,
  link: LinkEstimate,
  column: number,
  expected: Float64Array
): ReadonlyArray<Measurement> =>
  link.measurements.flatMap((measurement) => {
    if (measurement.groups) return []
    const [grid, { counts, deviation }] = [restrict(measurement, [column]), measurement]
    if (!isExact(measurement)) {
      const margin = sumInto(new Float64Array(cellsIn(shape, grid)), coarsening(shape, measurement, grid), counts)
      return { ...grid, counts: margin, deviation: deviation * Math.sqrt(counts.length / margin.length) }
    }
    if (link.listed.masses.length === 0) return []
    // The sum of a whole line would be mostly noise. The unlisted rows go where the listed ones fall short.
    const listed = listedOn(shape, link.columns, link.listed, grid)
    const short = expected.map((count, code) => Math.max(0, count - listed[code]))
    const unlisted = Math.max(0, sum(expected) - sum(listed))
    scale(short, unlisted / (sum(short) || 1))
    return {
      ...grid,
      counts: listed.map((mass, code) => mass + short[code]),
      deviation: Math.hypot(deviation / 8, unlisted / listed.length / 2)
    }
  })

/** Keeps every block possible, so that any margins can be met. */
const leastBlock = 1e-12
const maxSweeps = 2000

/** Scales the lines of a table to given sums, by iterative proportional fitting. */
const withMargins = (table: Float64Array, margins: ReadonlyArray<Float64Array>): Float64Array => {
  const sizes = margins.map(({ length }) => length)
  const maps = margins.map((_, axis) => projection(sizes, [0, 1], [axis]))
  for (let sweep = 0, gap = 1; gap > 1e-9 && sweep < maxSweeps; sweep++) {
    gap = 0
    for (const [axis, map] of maps.entries()) {
      const factors = sumInto(new Float64Array(margins[axis].length), map, table).map((mass, line) => {
        gap += Math.abs(mass - margins[axis][line])
        return mass > 0 ? margins[axis][line] / mass : 0
      })
      multiplyBy(table, map, factors)
    }
  }
  return table
}

/** The link that has these probabilities for its two columns, among `total` rows. */
export const join = (shape: Shape, link: LinkEstimate, margins: ReadonlyArray<Float64Array>, total: number): Link => {
  const { columns, groups } = link
  const { codes } = link.listed
  const sumsOf = (listed: Listed): ReadonlyArray<Float64Array> =>
    columns.map((column) => listedOn(shape, columns, listed, exact([column])))
  const asked = sumsOf(link.listed)
  // The listed cells take what both margins have room for, short of all of it, and the blocks take the rest.
  const room = (axis: number, at: number): number => margins[axis][codes[axis][at]] / asked[axis][codes[axis][at]]
  const masses = link.listed.masses.map((mass, at) => (1 - 1e-9) * mass * Math.min(1 / total, room(0, at), room(1, at)))
  const rest = sumsOf({ codes, masses }).map((taken, axis) => taken.map((mass, code) => margins[axis][code] - mass))
  const sums = groupCounts(groups).map((count, axis) => sumInto(new Float64Array(count), groups[axis], rest[axis]))
  return {
    columns,
    groups,
    codes,
    masses,
    blocks: withMargins(
      link.blocks.map((share) => share + leastBlock),
      sums
    ),
    within: rest.map((own, axis) => own.map((mass, code) => mass / (sums[axis][groups[axis][code]] || 1)))
  }
}
