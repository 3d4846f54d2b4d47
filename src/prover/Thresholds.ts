/** The tests of the sparse vector technique (Lyu, Su and Li, "Understanding the Sparse Vector Technique", Algorithm 7). */
import { emit, when } from "./language/Step.ts"
import { type Program, program } from "./Program.ts"

export interface Thresholds {
  /** It emits whether each answer is above 0, until so many have been. */
  readonly program: Program
  readonly thresholdScale: number
  readonly queryScale: number
}

const byHits = new Map<number, Thresholds>()

/** One program, and so one proof, serves every ε, since only the ratio of the scales matters. */
export const thresholdsFor = (maxHits: number): Thresholds => {
  const known = byHits.get(maxHits)
  if (known) return known
  // Splitting the cost 1 : (2 hits)^(2/3) gives a comparison the least variance.
  const thresholdScale = Math.round(100 * (2 * maxHits) ** (2 / 3))
  const queryScale = 100 * 2 * maxHits
  const tests = program({
    claim: { epsilon: 1 / thresholdScale + 1 / 100 },
    start: (laplace) => ({ bar: laplace(thresholdScale), hits: 0 }),
    step: ({ bar, hits }, excess, laplace) =>
      when(excess.plus(laplace(queryScale)).atLeast(bar), emit(true, { hits: hits.plus(1) }), emit(false)),
    until: ({ hits }) => hits.atLeast(maxHits)
  })
  const thresholds = { program: tests, thresholdScale, queryScale }
  byHits.set(maxHits, thresholds)
  return thresholds
}
