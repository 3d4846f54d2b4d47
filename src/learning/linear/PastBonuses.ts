/** Far more than rounding can add to a variance that should only fall. */
const ROUNDING = 1 + 1e-9

/**
 * Bounds on the bonuses of finitely many pairs, from when each was last worked out. That takes O(d²), and is needless
 * for an action whose bound trails the leader. While Λ only grows, φᵀΛ⁻¹φ only falls, and the logarithm of the
 * sampling term stays below its tangent in the samples.
 */
export class PastBonuses {
  /** By state. */
  readonly leaders: Int32Array
  readonly #roots: Float64Array
  readonly #intercepts: Float64Array
  readonly #slopes: Float64Array

  constructor(states: number, actions: number) {
    this.leaders = new Int32Array(states)
    this.#roots = new Float64Array(states * actions).fill(Infinity)
    this.#intercepts = new Float64Array(states * actions)
    this.#slopes = new Float64Array(states * actions)
  }

  note(pair: number, variance: number, logTerm: number, share: number): void {
    const slope = variance / (1 + variance * share)
    this.#roots[pair] = ROUNDING * Math.sqrt(variance)
    this.#intercepts[pair] = logTerm - slope * share
    this.#slopes[pair] = slope
  }

  /** Infinite or NaN until the pair has been noted. */
  ceiling(pair: number, bonus: number, deviation: number, share: number): number {
    return this.#roots[pair] * (bonus + deviation * Math.sqrt(this.#intercepts[pair] + this.#slopes[pair] * share))
  }
}
