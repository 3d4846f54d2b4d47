/** Mechanisms: private functions of the rows, with their cost in their type. */
export * from "../kernel/Mechanism.ts"
export { type AccuracyOptions, type Accurate, accuracy } from "../reports/Accuracy.ts"
export type { RunningNoise, TreeNoise } from "../reports/RunningNoise.ts"
export { all } from "./mechanism/All.ts"
export { bind, Do } from "./mechanism/Bind.ts"
export { explain } from "./mechanism/Explain.ts"
export { gaussian, laplace } from "./mechanism/Noise.ts"
export { within } from "./mechanism/Within.ts"
