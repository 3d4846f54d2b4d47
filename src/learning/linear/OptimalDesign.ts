/** Near G-optimal designs: where to sample so that every arm's least-squares estimate is about equally precise. */
import { addScaled, Cholesky, dot } from "../../maths/Matrix.ts"
import { argmax } from "../protocol/Greedy.ts"

export interface Design {
  /** The arms in an orthonormal basis of their span, where their Gram matrix has an inverse. */
  readonly vectors: ReadonlyArray<Float64Array>
  readonly rank: number
  /** They add up to 1, unless every arm is 0, and give each arm aᵀΓ⁻¹a ≤ 2 × rank. */
  readonly weights: Float64Array
}

export const gramOf = ({ vectors, rank }: Design, weights: ArrayLike<number>): Cholesky => {
  const matrix = new Float64Array(rank * rank)
  vectors.forEach((vector, arm) => {
    for (let row = 0; row < rank; row++) {
      const weight = weights[arm] * vector[row]
      if (weight !== 0) addScaled(matrix.subarray(row * rank, (row + 1) * rank), vector, weight)
    }
  })
  const gram = new Cholesky(rank)
  gram.factor(matrix)
  return gram
}

/** The largest aᵀG⁻¹a. */
export const largestVariance = (gram: Cholesky, vectors: ReadonlyArray<Float64Array>): number =>
  vectors.reduce((most, vector) => Math.max(most, gram.inverseForm(vector)), 0)

/** A remainder that is this much shorter than the longest arm may be rounding alone. */
const ROUNDING = 1e-12

/** Gram-Schmidt on the longest remainder. Its pivots are a well-spread first support (Kumar and Yildirim). */
const span = (arms: ReadonlyArray<ArrayLike<number>>): Design => {
  const remainders = arms.map((arm) => Float64Array.from(arm))
  const squares = remainders.map((remainder) => dot(remainder, remainder))
  const vectors = arms.map((arm) => new Float64Array(arm.length))
  const isPivot = new Float64Array(arms.length)
  const negligible = ROUNDING ** 2 * squares[argmax(squares)]
  let rank = 0
  for (; rank < arms[0].length; rank++) {
    const pivot = argmax(squares)
    if (squares[pivot] <= negligible) break
    const length = Math.sqrt(squares[pivot])
    const direction = remainders[pivot].map((entry) => entry / length)
    for (let arm = 0; arm < arms.length; arm++) {
      const along = dot(remainders[arm], direction)
      if (along === 0) continue
      vectors[arm][rank] = along
      addScaled(remainders[arm], direction, -along)
      squares[arm] = dot(remainders[arm], remainders[arm])
    }
    isPivot[pivot] = 1
  }
  return {
    vectors: vectors.map((vector) => vector.subarray(0, rank)),
    rank,
    weights: isPivot.map((flag) => flag && 1 / rank)
  }
}

/** Frank-Wolfe with exact line search. Each step adds at most one arm and raises ln det Γ by a constant. */
export const optimalDesign = (arms: ReadonlyArray<ArrayLike<number>>): Design => {
  const design = span(arms)
  const { vectors, rank, weights } = design
  const gram = gramOf(design, weights)
  const variances = vectors.map((vector) => gram.inverseForm(vector))
  // The weights grow and are scaled only at the end, so a step is one update of rank 1 (Sherman and Morrison).
  for (let total = 1; ; ) {
    const worst = argmax(variances)
    const variance = variances[worst] * total
    if (!(variance > 2 * rank)) return { ...design, weights: weights.map((weight) => weight / total) }
    const added = (total * (variance - rank)) / (variance * (rank - 1))
    const solved = gram.solve(vectors[worst])
    const shrink = added / (1 + added * variances[worst])
    for (let arm = 0; arm < vectors.length; arm++) variances[arm] -= shrink * dot(vectors[arm], solved) ** 2
    gram.update(vectors[worst], added)
    weights[worst] += added
    total += added
  }
}
