/** Randomisers, and amplification by shuffling. */
export { type RandomisedResponse, randomisedResponse } from "./local/RandomisedResponse.ts"
export { fromMechanism, type Randomiser, reports } from "./local/Randomiser.ts"
export { epsilonWhenShuffled, shuffled } from "./local/Shuffle.ts"
