import type { Arguments } from "../grades/Written.ts"
import { dual } from "../effects/Dual.ts"
import * as Mechanism from "../dsl/Mechanism.ts"
import * as Query from "../kernel/Query.ts"
import { decimalPoints } from "../maths/Edges.ts"
import { invalid, requireInteger } from "../numeric/InvalidParameter.ts"
import {
  clamp,
  finiteOf,
  labelled,
  type OfAmounts,
  type Range,
  type Spending,
  type Statistic,
  statistic,
  widthOf
} from "./Options.ts"

export interface Histogram {
  /** Bin i is from `edges[i]` up to, but not including, the next edge. The end bins also hold all that lies beyond. */
  readonly edges: ReadonlyArray<number>
  readonly counts: Float64Array
  /** With the stated confidence, no count is further than this from the truth. */
  readonly error: number
}

export type Bins = (Range & { readonly bins: number }) | { readonly edges: ReadonlyArray<number> }

const edgesOf = (bins: Bins): ReadonlyArray<number> => {
  if ("edges" in bins) return [...bins.edges]
  widthOf(bins)
  return decimalPoints(bins.min, bins.max, requireInteger("bins", bins.bins, 1, 2 ** 24))
}

/**
 * Noisy counts in equal bins, or between given edges. A value that is no finite number is not counted.
 *
 * @example
 * ```ts
 * import { Effect } from "effect"
 * import { Entropy, Mechanism, Query, Source, Statistics } from "epsilonic"
 *
 * const ageGroups = Query.rows<number>().pipe(
 *   Statistics.histogram((age) => age, { min: 0, max: 100, bins: 5, epsilon: 1 }),
 *   Mechanism.map((answer) => Statistics.toRows(answer))
 * )
 * const ages = Array.from({ length: 5000 }, (_, i) => i % 90)
 * const program = Effect.flatMap(Source.fromRows(ages, { epsilon: 1 }), (source) => Source.release(source, ageGroups))
 * console.log(await Effect.runPromise(Effect.provide(program, Entropy.secure)))
 * ```
 */
export const histogram = dual<OfAmounts<Bins & Spending, Histogram, Mechanism.Accurate>>()(
  <A, Call = unknown>(
    amount: (value: A) => Query.Numeric,
    ...[options]: Arguments<[options: Bins & Spending], Call>
  ): Statistic<A, Histogram, Call, Mechanism.Accurate> =>
    statistic(options, (rows, budget, confidence) => {
      const edges = edgesOf(options)
      const size = edges.length - 1
      if (size < 1 || edges.some((edge, index) => !Number.isFinite(edge) || (index > 0 && edge <= edges[index - 1]))) {
        throw invalid("edges", "two or more finite numbers, rising", edges.slice(0, 10))
      }
      const starts = Float64Array.from(edges)
      const least = starts[0]
      const binsPerUnit = size / (edges[size] - edges[0])
      const binOf = (given: Query.Numeric): number | undefined => {
        const number = finiteOf(given)
        if (Number.isNaN(number)) return undefined
        // The guess is right at once if the bins are equal, and otherwise starts the bisection.
        let bin = clamp((number - least) * binsPerUnit, 0, size - 1) | 0
        for (let low = 0, high = size - 1; low < high; bin = (low + high) >> 1) {
          if (bin > 0 && number < starts[bin]) high = bin - 1
          else if (bin < size - 1 && number >= starts[bin + 1]) low = bin + 1
          else break
        }
        return bin
      }
      const noisy = Mechanism.noise(budget)(Query.countByIndex(Query.after(amount, binOf), { size })(rows))
      const error = Mechanism.accuracy(noisy, { confidence })
      return labelled(noisy, (counts) => ({ edges, counts, error }))
    })
)

export interface PrivateBounds extends Range {
  /** Fewer than about this many values of any one power of two lie beyond the bounds. */
  readonly threshold: number
}

/** The last stands for all that are larger. */
const powersOfTwo = [...Array.from({ length: 129 }, (_, index) => 2 ** (index - 64)), 2 ** 330]
const signedPowers = [...powersOfTwo.map((power) => -power).reverse(), 0, ...powersOfTwo]

/**
 * Bounds paid for from the data: the powers of two around every well-filled bin of a logarithmic histogram, or
 * undefined if no bin is. With the stated confidence (0.999999 by default) no empty bin widens them.
 */
export const bounds = dual<OfAmounts<Spending, PrivateBounds | undefined>>()(
  <A, Call = unknown>(
    amount: (value: A) => Query.Numeric,
    ...[options]: Arguments<[options: Spending], Call>
  ): Statistic<A, PrivateBounds | undefined, Call> =>
    statistic(options, (rows) =>
      histogram(amount, { ...options, edges: signedPowers, confidence: options.confidence ?? 0.999999 })(rows).pipe(
        Mechanism.map(({ edges, counts, error }) => {
          const isFilled = (count: number): boolean => count > error
          const first = counts.findIndex(isFilled)
          return first < 0
            ? undefined
            : { min: edges[first], max: edges[counts.findLastIndex(isFilled) + 1], threshold: error }
        })
      )
    )
)
