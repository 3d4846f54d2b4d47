/**
 * Exact inference in P(z) ∝ exp(Σ terms), by messages on a junction tree. Each term hangs as a leaf from the smallest
 * table that refines it, and tables that lack the same column share the sum over it, so a large clique is passed over
 * only a few times.
 */
import {
  addFrom,
  type Columns,
  cellsOf,
  type Factor,
  isSubset,
  multiplyBy,
  projection,
  type Sizes,
  scale,
  sum,
  sumInto,
  union
} from "./Factor.ts"
import type { Clique } from "./JunctionTree.ts"
import { cellsIn, coarsening, exact, type Grid, refines, restrict, type Shape } from "./Shape.ts"

interface Node {
  readonly parent: number
  /** The separator's cell for each of the parent's cells, and for each of the node's own if it is a clique. */
  readonly fromParent: Int32Array
  readonly fromSelf: Int32Array | undefined
  readonly probabilities: Float64Array
  readonly separator: Float64Array
  /** The conditional mean of a statistic, in each cell and in each cell of the separator. */
  readonly means: Float64Array
  readonly sent: Float64Array
  readonly scratch: Float64Array
}

/** A node whose own cells are its separator. */
const leaf = (parent: number, fromParent: Int32Array, probabilities: Float64Array, means: Float64Array): Node => ({
  parent,
  fromParent,
  fromSelf: undefined,
  probabilities,
  separator: probabilities,
  means,
  sent: means,
  scratch: means
})

const divide = (values: Float64Array, divisors: Float64Array): void => {
  for (let cell = 0; cell < values.length; cell++) values[cell] = divisors[cell] > 0 ? values[cell] / divisors[cell] : 0
}

/** The mean of a node's `means` within each cell of a separator whose probabilities are known. */
const meanInto = (into: Float64Array, map: Int32Array, { probabilities, means }: Node, known: Float64Array): void => {
  into.fill(0)
  for (let cell = 0; cell < map.length; cell++) into[map[cell]] += probabilities[cell] * means[cell]
  divide(into, known)
}

/** A table to hang from a larger one: a term, or the separator of a later clique. */
interface Guest {
  readonly grid: Grid
  readonly hang: (parent: number, fromParent: Int32Array) => void
}

/** The guests that lack one of a table's columns, if it pays to sum that out once for all of them. */
const sharingASum = (sizes: Sizes, columns: Columns, guests: ReadonlyArray<Guest>): ReadonlyArray<Guest> => {
  let [best, most]: [ReadonlyArray<Guest>, number] = [[], 0]
  for (const column of columns) {
    const lacking = guests.filter(({ grid }) => !grid.columns.includes(column))
    const saved = lacking.length * (1 - 1 / sizes[column]) - 1
    if (saved > most) [best, most] = [lacking, saved]
  }
  return best
}

export class Propagation {
  /** Where each term's cells start in a vector of parameters, and where the last one's end. */
  readonly starts: ReadonlyArray<number>
  /** The probability of each term's cells, laid out as the parameters are. `calibrate` sets them. */
  readonly probabilities: Float64Array
  readonly #means: Float64Array
  /** Each comes after its parent. */
  readonly #nodes: Array<Node> = []
  /** The nodes that have no parameters: the cliques, and the sums of them that several guests share. */
  readonly #plain: Array<Node> = []
  readonly #cliques: Array<Node> = []
  readonly #allowed: ReadonlyArray<{ readonly node: Node; readonly map: Int32Array; readonly values: Float64Array }>

  /** Each of `allowed` lies within a clique, and has 0 where the probability must be 0. */
  constructor(
    shape: Shape,
    tree: ReadonlyArray<Clique>,
    terms: ReadonlyArray<Grid>,
    allowed: ReadonlyArray<Factor> = []
  ) {
    const { sizes } = shape
    const grids = [...tree.map(({ columns }) => exact(columns)), ...terms]
    const cells = grids.map((grid) => cellsIn(shape, grid))
    let end = 0
    this.starts = [0, ...terms.map((_, term) => (end += cells[tree.length + term]))]
    this.probabilities = new Float64Array(end)
    this.#means = new Float64Array(end)
    const guestsOf = grids.map((): Array<Guest> => [])

    const add = (node: Node, grid: Grid, guests: ReadonlyArray<Guest>): void => {
      const index = this.#nodes.push(node) - 1
      let waiting = guests
      for (let some; (some = sharingASum(sizes, grid.columns, waiting)).length > 0; ) {
        const shared = restrict(grid, union(...some.map((guest) => guest.grid.columns)))
        const [probabilities, means] = [0, 1].map(() => new Float64Array(cellsIn(shape, shared)))
        const sums = leaf(index, coarsening(shape, grid, shared), probabilities, means)
        this.#plain.push(sums)
        add(sums, shared, some)
        waiting = waiting.filter((guest) => !some.includes(guest))
      }
      for (const guest of waiting) guest.hang(index, coarsening(shape, grid, guest.grid))
    }
    const cliqueGuests = tree.map(
      ({ separator }, index): Guest => ({
        grid: exact(separator),
        hang: (parent, fromParent) => {
          const [probabilities, means] = [0, 1].map(() => new Float64Array(cells[index]))
          const [own, sent, scratch] = [0, 1, 2].map(() => new Float64Array(cellsOf(sizes, separator)))
          const fromSelf = coarsening(shape, grids[index], exact(separator))
          this.#cliques[index] = { parent, fromParent, fromSelf, probabilities, separator: own, means, sent, scratch }
          this.#plain.push(this.#cliques[index])
          add(this.#cliques[index], grids[index], guestsOf[index])
        }
      })
    )
    tree.forEach(({ parent }, index) => guestsOf[parent]?.push(cliqueGuests[index]))
    terms.forEach((grid, term) => {
      let host = -1
      for (let other = 0; other < tree.length + term; other++) {
        if ((host < 0 || cells[other] <= cells[host]) && refines(grids[other], grid)) host = other
      }
      const [probabilities, means] = [this.slice(this.probabilities, term), this.slice(this.#means, term)]
      guestsOf[host].push({
        grid,
        hang: (parent, fromParent) =>
          add(leaf(parent, fromParent, probabilities, means), grid, guestsOf[tree.length + term])
      })
    })
    cliqueGuests[0].hang(-1, new Int32Array(0))
    this.#allowed = allowed.map(({ columns, values }) => {
      const clique = tree.findLastIndex((each) => isSubset(columns, each.columns))
      return { node: this.#cliques[clique], map: projection(sizes, tree[clique].columns, columns), values }
    })
  }

  /** One term's part of a vector that is laid out as the parameters are. */
  slice(vector: Float64Array, term: number): Float64Array {
    return vector.subarray(this.starts[term], this.starts[term + 1])
  }

  /** The probabilities of a clique's cells. They change with the next `calibrate`. */
  clique(index: number): Float64Array {
    return this.#cliques[index].probabilities
  }

  calibrate(parameters: Float64Array): void {
    const nodes = this.#nodes
    for (const { probabilities } of this.#plain) probabilities.fill(1)
    for (const { node, map, values } of this.#allowed) multiplyBy(node.probabilities, map, values)
    const potentials = this.probabilities
    for (let at = 0; at < parameters.length; at++) potentials[at] = Math.exp(parameters[at])
    for (let index = nodes.length - 1; index >= 0; index--) {
      const { parent, fromParent, fromSelf, probabilities, separator, sent } = nodes[index]
      if (fromSelf) sent.set(sumInto(separator, fromSelf, probabilities))
      // Messages between cliques are scaled to a mean of 1, so that long chains stay within a double.
      const message = fromSelf ? scale(sent, sent.length / sum(sent)) : probabilities
      if (parent >= 0) multiplyBy(nodes[parent].probabilities, fromParent, message)
    }
    for (const { parent, fromParent, fromSelf, probabilities, separator, scratch } of nodes) {
      if (fromSelf) scratch.set(separator)
      if (parent < 0) separator[0] = 1
      else sumInto(separator, fromParent, nodes[parent].probabilities)
      if (fromSelf === undefined) continue
      for (let cell = 0; cell < scratch.length; cell++)
        scratch[cell] = scratch[cell] > 0 ? separator[cell] / scratch[cell] : 0
      multiplyBy(probabilities, fromSelf, scratch)
    }
  }

  /**
   * Turns a gradient in the terms' probabilities into the gradient in their parameters, in place. With G(z) the sum of
   * the given entries over the cells that z lies in, that is P(cell) × (E[G | cell] − E[G]).
   */
  pullBack(gradient: Float64Array): void {
    const nodes = this.#nodes
    for (const { means } of this.#plain) means.fill(0)
    this.#means.set(gradient)
    for (let index = nodes.length - 1; index >= 0; index--) {
      const { parent, fromParent, fromSelf, separator, sent } = nodes[index]
      if (fromSelf) meanInto(sent, fromSelf, nodes[index], separator)
      if (parent >= 0) addFrom(nodes[parent].means, fromParent, sent)
    }
    for (const { parent, fromParent, fromSelf, separator, means, sent, scratch } of nodes) {
      if (parent < 0) scratch[0] = 0
      else meanInto(scratch, fromParent, nodes[parent], separator)
      if (fromSelf === undefined) continue
      for (let cell = 0; cell < scratch.length; cell++) scratch[cell] -= sent[cell]
      addFrom(means, fromSelf, scratch)
    }
    const [probabilities, means] = [this.probabilities, this.#means]
    for (let at = 0; at < gradient.length; at++) gradient[at] = probabilities[at] * means[at]
  }
}
