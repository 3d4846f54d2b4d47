/** Accountants: upper bounds on the (ε, δ) of a plan that is fixed in advance, far below the sum of its costs. */
export type { Described, Description, Sampling } from "../accounting/Description.ts"
export type { Method } from "../accounting/Tightest.ts"
export { delta, epsilon, type Options, type Subject } from "../kernel/Accountant.ts"
export { advantage, tradeOff } from "./accountant/Attacks.ts"
export { calibrate, type Target } from "./accountant/Calibrate.ts"
