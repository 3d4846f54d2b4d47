/** What every method releases: a distribution over the domain. Reading it is post-processing, and costs nothing. */
import type { OfBudget } from "../grades/Grade.ts"
import type { Mechanism } from "../dsl/Mechanism.ts"
import type { Neighbours } from "../kernel/Neighbours.ts"
import type { Rows } from "../kernel/Query.ts"
import { requireInteger } from "../numeric/InvalidParameter.ts"
import { SeededRandom } from "../maths/SeededRandom.ts"
import * as Domain from "./Domain.ts"
import { type Columns, cellsOf } from "./model/Factor.ts"
import type { Model } from "./model/Model.ts"
import { type Codes, cellsOfRows, generate, reordered } from "./model/Rows.ts"

export const DistributionId: unique symbol = Symbol.for("epsilonic/Synthetic")

/** Which rows to draw. */
export interface Drawing {
  /** By default, the estimated number of rows in the data. */
  readonly count?: number | undefined
  /** Another seed draws other rows from the same distribution. It has no bearing on privacy. */
  readonly seed?: number | string | undefined
}

/** A released distribution over a domain. */
export interface Synthetic<Name extends string = string, Made = Domain.Row<Name>> {
  readonly [DistributionId]: Distribution
  readonly domain: Domain.Domain<Name, Made>
  /** The estimated number of rows in the data. */
  readonly total: number
  /** The fitted counts over some columns, with the last one varying fastest. */
  marginal(this: void, columns: ReadonlyArray<Name>): Float64Array
  /** Rows in the domain's labels. A number is drawn evenly from its bin. */
  readonly rows: (drawing?: Drawing) => Array<Made>
  /** The same rows as codes, one array for each column. */
  readonly codes: (drawing?: Drawing) => Codes
}

/** Turns a stream of rows into a mechanism that costs all of the budget `B`. */
export type Synthesiser<Name extends string, B, Result = Synthetic<Name>> = <
  Row,
  A extends Domain.Cells<Name>,
  N extends Neighbours
>(
  rows: Rows<Row, A, N>
) => Mechanism<Row, Result, OfBudget<B>, N>

/** A graphical model, or the uniform distribution on some rows. */
export type Distribution = Model | { readonly total: number; readonly codes: Codes }

const countsIn = ({ sizes }: Domain.Domain, distribution: Distribution, columns: Columns): Float64Array => {
  if (!("codes" in distribution)) return distribution.counts(columns)
  const [counts, cells] = [new Float64Array(cellsOf(sizes, columns)), cellsOfRows(sizes, distribution.codes, columns)]
  for (const cell of cells) counts[cell] += distribution.total / cells.length
  return counts
}

/** Drawing more rows than a distribution lists repeats them evenly. */
const draw = (distribution: Distribution, count: number, random: SeededRandom): Codes => {
  if (!("codes" in distribution)) return generate(distribution, count, random)
  const shuffled = random.shuffle([...distribution.codes[0].keys()])
  const order = random.shuffle(new Int32Array(count).map((_, row) => shuffled[row % shuffled.length]))
  return distribution.codes.map((own) => reordered(own, order))
}

/** The most rows that can be drawn at once. */
export const maxRows = (domain: Domain.Domain): number => Math.floor(2 ** 28 / Math.max(8, domain.sizes.length))

/** Gives the places of numbers and dates within their bins. */
export const positions = (seed: Drawing["seed"] = 0): (() => number) => {
  const random = new SeededRandom(seed).fork("bins")
  return () => random.uniform()
}

export const synthetic = <Name extends string, Made extends Domain.Row<Name>>(
  domain: Domain.Domain<Name, Made>,
  distribution: Distribution
): Synthetic<Name, Made> => {
  const { total } = distribution
  const codes = ({ count, seed = 0 }: Drawing = {}): Codes =>
    draw(
      distribution,
      requireInteger("count", count ?? Math.min(Math.round(total), maxRows(domain)), 0, maxRows(domain)),
      new SeededRandom(seed)
    )
  return {
    [DistributionId]: distribution,
    domain,
    total,
    codes,
    marginal: (names) => {
      const columns = Domain.positionsOf(domain, names)
      requireInteger("the number of cells in a marginal", cellsOf(domain.sizes, columns), 1, 2 ** 26)
      return countsIn(domain, distribution, columns)
    },
    rows: (drawing) => {
      const [table, position] = [codes(drawing), positions(drawing?.seed)]
      return Array.from(table[0], (_, row) => Domain.label(domain, (column) => table[column][row], position))
    }
  }
}
