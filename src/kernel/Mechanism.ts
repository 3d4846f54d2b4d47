/** The operators that make a privacy claim. `dsl/Mechanism.ts` adds those that can be written with them. */
export { noise } from "./mechanism/Additive.ts"
export { assumeUnsafe } from "./mechanism/Assume.ts"
export { sampleBatch } from "./mechanism/Batch.ts"
export { type BestOfOptions, bestOf } from "./mechanism/BestOf.ts"
export { flatMap, map, mapEffect, succeed } from "./mechanism/Chain.ts"
export { all, iterate, repeat } from "./mechanism/Compose.ts"
export { epochs } from "./mechanism/Epochs.ts"
export { type BoundedRange, exponential, exponentialSamples, topK } from "./mechanism/Exponential.ts"
export { adaptive, cap, type Spend } from "./mechanism/Filter.ts"
export { cost, event, neighbours } from "./mechanism/Inspect.ts"
export { additiveUnsafe, type OwnNoise, type Scale, type Shift } from "./mechanism/OwnNoise.ts"
export { partition } from "./mechanism/Partition.ts"
export type { Any, CostOf, Mechanism, NeighboursOf, OutputOf, RowOf } from "./mechanism/Plan.ts"
export { isMechanism } from "./mechanism/Plan.ts"
export { type QuantileOptions, quantiles } from "./mechanism/Quantiles.ts"
export {
  type CorrelatedOptions,
  type CorrelatedTotals,
  correlated,
  type RunningTotals,
  tree
} from "./mechanism/RunningTotals.ts"
export { permuteAndFlip } from "./mechanism/PermuteAndFlip.ts"
export { aboveThreshold, numericSparse, type Thresholder } from "./mechanism/SparseVector.ts"
export { stableChoice } from "./mechanism/StableChoice.ts"
export { frequentKeys, selectKeys } from "./mechanism/UnknownKeys.ts"
export * from "./mechanism/Convert.ts"
export { keeping } from "./mechanism/Keep.ts"
