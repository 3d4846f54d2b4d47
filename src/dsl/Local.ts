/** Local privacy: randomisers, frequency estimates from their reports, and amplification by shuffling. */
export * from "../kernel/Local.ts"
export { type Frequencies, frequencies } from "./local/Frequencies.ts"
