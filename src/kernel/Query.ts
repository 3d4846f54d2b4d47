/** Queries: exact functions of the rows whose sensitivity the library derives. */
export { type Aggregate, type Metric, type Sensitivity, sensitivity } from "./query/Aggregate.ts"
export type { Bounds } from "./query/Bounds.ts"
export { after, type Numeric } from "./query/Callback.ts"
export type { CapOptions, Keep } from "./query/Caps.ts"
export { count, countBy, countByIndex, countDistinct } from "./query/Count.ts"
export { evaluateUnsafe } from "./query/Evaluate.ts"
export { type JsonKey, type Keys, keys } from "./query/Keys.ts"
export type { Matching } from "../grades/Matching.ts"
export { groupBy, type JoinSide, join } from "./query/GroupBy.ts"
export { leastEigenvalue, lipschitzUnsafe, maximum, norm } from "./query/Lipschitz.ts"
export { outerProduct } from "./query/OuterProduct.ts"
export { quantileScores } from "./query/Quantile.ts"
export {
  type Coins,
  distinctPeople,
  filter,
  flatMap,
  map,
  mapRandom,
  people,
  perPerson,
  type Rows,
  rows
} from "./query/Rows.ts"
export type { SparseVector } from "./query/Gate.ts"
export { scores, sum, sumByIndex } from "./query/Sum.ts"
export type { Norm } from "../maths/Clip.ts"
export type { Vector } from "./query/Gate.ts"
export { splitCount } from "./query/SplitCount.ts"
export { vectorSum } from "./query/VectorSum.ts"
export * from "./query/Derived.ts"
