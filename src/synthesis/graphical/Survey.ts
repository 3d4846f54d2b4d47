/** What AIM and MST share: measure marginals, fit a graphical model to them, and score the marginals not yet measured. */
import * as Effect from "effect/Effect"
import type { Budget } from "../../grades/Grade.ts"
import { interruptibly, type Steps } from "../../effects/Steps.ts"
import type { ReleaseError } from "../../kernel/Errors.ts"
import type { Neighbours } from "../../kernel/Neighbours.ts"
import * as Query from "../../kernel/Query.ts"
import * as Domain from "../Domain.ts"
import type { Effort, Measurement, Noisy } from "../model/Estimate.ts"
import { type Columns, isSame } from "../model/Factor.ts"
import { type Fit, fit } from "../model/Fit.ts"
import { type Groups, groupCounts } from "../model/Link.ts"
import type { Model } from "../model/Model.ts"
import { cellsIn, exact, type Grid, isExact, keyOf } from "../model/Shape.ts"
import { denoised } from "../model/Standing.ts"
import type { Structure } from "../model/Structure.ts"
import { type Purse, spending } from "../Purse.ts"
import { type Synthesiser, type Synthetic, synthetic } from "../Synthetic.ts"
import { countsOf, type Plan } from "./Plan.ts"
import { type Shortfall, shortfallOf } from "./Shortfall.ts"

/** The release of AIM or MST. */
export interface Fitted<Name extends string = string, Made = Domain.Row<Name>> extends Synthetic<Name, Made> {
  /**
   * The noisy marginals that the model was fitted to, in the order that they were released. A cell spans `widths`
   * consecutive codes of each column, unless the measurement has `groups`.
   */
  readonly measurements: ReadonlyArray<Omit<Measurement, "columns"> & { readonly columns: ReadonlyArray<Name> }>
  /** The marginals that were named, or were found to link wide columns, and that the model may not keep. */
  readonly shortfalls: ReadonlyArray<Shortfall<Name>>
}

/**
 * The L1 error that a table is expected to keep after it is measured. AIM's paper allows each cell the full size of
 * the noise; here the fit's prior leaves a cell that is much smaller than the noise almost where it was.
 */
export const errorAfter = (predicted: Float64Array, deviation: number): number => {
  let cells = 0
  for (let cell = 0; cell < predicted.length; cell++) cells += predicted[cell] / (predicted[cell] + deviation)
  return deviation * (0.5 * cells + 0.03 * predicted.length)
}

/** A table is hopeless while the noise in all its cells would be this many times the number of rows. */
const hopeless = 6

/** By the cells of a model. The prior of thin tails takes many passes to learn, which the last fit of a small one makes. */
const efforts = {
  quick: (): Effort => ({ passes: 1, iterations: 10, tolerance: 0.5 }),
  full: (): Effort => ({ passes: 3, iterations: 20, tolerance: 0.5 }),
  last: (cells: number): Effort => ({
    passes: cells > 1e5 ? 3 : cells > 2500 ? 4 : 9,
    iterations: Math.min(100, Math.max(20, 2.5e6 / cells)),
    tolerance: Math.min(4, Math.max(0.5, cells / 1000))
  })
}

/** Two measurements of one table as one, each weighed by its precision. */
const pooled = (a: Noisy, b: Noisy): Noisy => {
  const weight = 1 / (1 + (a.deviation / b.deviation) ** 2)
  return {
    counts: a.counts.map((count, cell) => weight * count + (1 - weight) * b.counts[cell]),
    deviation: a.deviation * Math.sqrt(weight)
  }
}

/** The noisy marginals of one run so far, and the model that fits them. */
export class Survey<Name extends string, Row, N extends Neighbours> {
  readonly plan: Plan<Name>
  readonly purse: Purse<Row, N>
  /** The plan's grids and folded tables. */
  readonly counts: Query.Stack<Row, "L1", N>
  /** It holds all that has been measured. */
  structure: Structure
  /** The links that were detected, each with a test of whether a model has it. */
  readonly detected: Array<{ readonly columns: Columns; readonly isKept: (model: Model) => boolean }> = []
  readonly #rows: Query.Rows<Row, Domain.Cells<Name>, N>
  readonly #released: Array<Measurement> = []
  readonly #pooled = new Map<string, Measurement>()
  #fit: Fit | undefined

  constructor(
    plan: Plan<Name>,
    purse: Purse<Row, N>,
    counts: Query.Stack<Row, "L1", N>,
    rows: Query.Rows<Row, Domain.Cells<Name>, N>
  ) {
    this.plan = plan
    this.purse = purse
    this.counts = counts
    this.structure = plan.structure
    this.#rows = rows
  }

  /** The model of the last fit. */
  get model(): Model {
    if (this.#fit === undefined) throw new Error("no model has been fitted yet")
    return this.#fit.model
  }

  /** Whether these columns have been measured together, on any grid. */
  hasMeasured(columns: Columns): boolean {
    return this.#released.some((each) => isSame(each.columns, columns))
  }

  /** Whether these columns have been measured in groups, which no grid can add to. */
  isGrouped(columns: Columns): boolean {
    return this.#released.some((each) => each.groups !== undefined && isSame(each.columns, columns))
  }

  /** The rows as their codes in some columns. Each query of them reads the rows again. */
  codesIn(columns: Columns): Query.Rows<Row, ReadonlyArray<number>, N> {
    const { domain } = this.plan
    return this.#rows.pipe(
      Query.map((row) => Domain.encode(domain, row) ?? []),
      Query.filter((codes) => codes.length > 0),
      Query.map((codes) => columns.map((column) => codes[column]))
    )
  }

  /** Releases the counts of a pair in groups of codes, for `share` of the budget. */
  measureGroups(columns: Columns, groups: Groups, share: number): Effect.Effect<void, ReleaseError> {
    const [rows, stride] = groupCounts(groups)
    const counts = this.codesIn(columns).pipe(
      Query.countByIndex(([a, b]) => groups[0][a] * stride + groups[1][b], { size: rows * stride })
    )
    return Effect.map(this.purse.measure(counts, share), (noisy) => {
      const measurement = { columns, widths: groups.map(({ length }) => length), groups, ...noisy }
      this.#released.push(measurement)
      this.#pooled.set(keyOf(measurement), measurement)
      this.structure = this.structure.withLink(columns)
    })
  }

  /** Releases the counts on each grid, for `share` of the budget each. One that is not in the plan reads the rows again. */
  measure(grids: ReadonlyArray<Grid>, share: number): Effect.Effect<void, ReleaseError> {
    const one = (grid: Grid): Effect.Effect<void, ReleaseError> => {
      const key = keyOf(grid)
      const part = this.plan.grids.findIndex((each) => isSame(each.columns, grid.columns) && keyOf(each) === key)
      const counts =
        part < 0 ? countsOf({ ...this.plan, grids: [grid], folded: [] }, this.#rows) : Query.part(part)(this.counts)
      return Effect.map(this.purse.measure(counts, share), (noisy) => {
        const earlier = this.#pooled.get(key)
        this.#released.push({ ...grid, ...noisy })
        this.#pooled.set(key, { ...grid, ...(earlier ? pooled(earlier, noisy) : noisy) })
        this.structure = this.structure.with(grid.columns)
      })
    }
    return Effect.forEach(grids, one, { discard: true })
  }

  /**
   * Leaves only the cells that stand out in the measurement of a sparse table, since the fit's prior would give rows to
   * much of its noise. A link's own estimate does the same.
   */
  *denoise(columns: Columns): Steps<void> {
    const measured = this.#pooled.get(keyOf(exact(columns)))
    if (measured === undefined || this.structure.isLink(columns)) return
    const margins = [columns.slice(0, -1), columns.slice(-1)].map((part) => this.model.counts(part))
    this.#pooled.set(keyOf(measured), { ...measured, ...(yield* denoised(measured, margins)) })
  }

  /** Releases each column alone, for `share` of the budget each. */
  measureColumns(share: number): Effect.Effect<void, ReleaseError> {
    return this.measure(this.plan.grids.slice(0, this.plan.domain.sizes.length), share)
  }

  /** The standard deviation of the noise in a table that is measured for `share` of the budget. */
  deviation(share: number): number {
    const { grids } = this.plan
    return this.purse.deviation(Query.part(grids.length - 1)(this.counts), share)
  }

  /** The most cells of a table that is worth measuring for `share` of the budget. */
  hopefulCells(share: number): number {
    return (hopeless * this.model.total) / this.deviation(share)
  }

  /** The plan's finest grid over these columns that is worth `share` of the budget, or else its coarsest. */
  gridFor(columns: Columns, share: number): Grid {
    const own = this.plan.grids.filter((grid) => isSame(grid.columns, columns))
    return (
      own.find((grid) => cellsIn(this.plan.domain, grid) <= this.hopefulCells(share)) ?? own.at(-1) ?? exact(columns)
    )
  }

  /** What measuring a grid should gain: the L1 error of the model's prediction, less the error that would be left. */
  gain(part: number, predicted: Float64Array, deviation: number): Query.Aggregate<Row, number, "L1", N> {
    const offset = -errorAfter(predicted, deviation)
    return this.counts.pipe(Query.part(part), Query.distanceFrom(predicted), Query.affine({ offset }))
  }

  /** Fits the model, starting from the last fit. A quick fit is enough to choose the next marginal. */
  fit(effort: keyof typeof efforts): Effect.Effect<Model> {
    const { domain: shape, allowed } = this.plan
    const evidence = { shape, allowed, structure: this.structure, measurements: [...this.#pooled.values()] }
    return Effect.map(
      interruptibly(fit(evidence, efforts[effort](this.structure.cells), this.#fit)),
      (next) => (this.#fit = next).model
    )
  }

  #shortfalls(model: Model): ReadonlyArray<Shortfall<number>> {
    const lost = this.detected.filter(({ isKept }) => !isKept(model)).map(({ columns }) => columns)
    const { named } = this.plan
    const sparse = this.#released
      .filter((each) => isExact(each) && this.structure.isLink(each.columns))
      .map(({ columns }) => columns)
    const others = [...new Map([...named, ...sparse].map((set) => [set.join(), set])).values()].filter(
      (set) => !this.isGrouped(set) && !lost.some((pair) => isSame(pair, set))
    )
    return [
      ...lost.map((columns) => ({ columns, cause: "lost" as const })),
      ...others.flatMap((columns) => {
        const shortfall = shortfallOf(model, this.#released, columns)
        return shortfall ? [{ columns, ...shortfall }] : []
      })
    ]
  }

  finish<Made extends Domain.Row<Name>>(domain: Domain.Domain<Name, Made>): Effect.Effect<Fitted<Name, Made>> {
    const namesOf = (columns: Columns): ReadonlyArray<Name> => columns.map((at) => domain.names[at])
    return Effect.map(this.fit("last"), (model) => ({
      ...synthetic(domain, model),
      measurements: this.#released.map((each) => ({ ...each, columns: namesOf(each.columns) })),
      shortfalls: this.#shortfalls(model).map((each) => ({ ...each, columns: namesOf(each.columns) }))
    }))
  }
}

/** The method that spends a budget by `run`, and releases the model that fits all that it measured. */
export const surveying =
  <Name extends string, Made extends Domain.Row<Name>, const B extends Budget>(
    plan: Plan<Name, Made>,
    budget: B,
    run: <Row, N extends Neighbours>(survey: Survey<Name, Row, N>) => Effect.Effect<void, ReleaseError>
  ): Synthesiser<Name, B, Fitted<Name, Made>> =>
  (rows) =>
    spending(budget, countsOf(plan, rows), (purse, counts) => {
      const survey = new Survey(plan, purse, counts, rows)
      return Effect.flatMap(run(survey), () => survey.finish(plan.domain))
    })
