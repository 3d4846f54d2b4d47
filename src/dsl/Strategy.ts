/** Strategies for `Mechanism.correlated`: how the noise of one leaf is shared with the later ones. */
export { banded, buffered, squareRoot } from "../maths/Strategies.ts"
export type { Strategy } from "../maths/Toeplitz.ts"
export type { Schedule } from "../numeric/Schedule.ts"
