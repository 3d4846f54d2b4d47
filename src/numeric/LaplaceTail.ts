/**
 * A size that discrete Laplace noise exceeds with at most the given probability, since
 * P(|k| > t) = 2 q^(t + 1) / (1 + q), with q = exp(−1 / scale).
 */
export const laplaceTail = (scale: number, failure: number): number =>
  Math.max(0, Math.ceil(scale * Math.log(2 / (failure * (1 + Math.exp(-1 / scale))))) - 1)
