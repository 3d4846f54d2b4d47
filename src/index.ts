export * as Accountant from "./dsl/Accountant.ts"
export type { Event, Noise } from "./accounting/Event.ts"
export * as Cost from "./budgets/Cost.ts"
export type { Approx, Budget, Gdp, Pure, Unknown, Zcdp } from "./grades/Grade.ts"
export {
  BudgetExceeded,
  EntropyError,
  LedgerError,
  type ReleaseError,
  ReleaseRefused,
  SourceError
} from "./kernel/Errors.ts"
export * as Billboard from "./kernel/Billboard.ts"
export type { Guarantee, Trust } from "./kernel/Guarantee.ts"
export * as Local from "./dsl/Local.ts"
export * as Mechanism from "./dsl/Mechanism.ts"
export type { Neighbours } from "./kernel/Neighbours.ts"
export * as Proof from "./kernel/Proof.ts"
export * as Query from "./kernel/Query.ts"
export * as Source from "./kernel/Source.ts"
export * as Strategy from "./dsl/Strategy.ts"
export { Entropy } from "./noise/Entropy.ts"
export type { Integers } from "./noise/Integers.ts"
export type { Sampler } from "./noise/Sampler.ts"
export { InvalidParameter } from "./numeric/InvalidParameter.ts"
export * as Rational from "./numeric/Rational.ts"
export * as Statistics from "./statistics/index.ts"
