/** New mechanisms over a stream of queries, whose privacy is proved for every input when they are built. */
export { type AuditTarget, auditTarget } from "../prover/Counterexample.ts"
export type { Expression, Operand, Test } from "../prover/language/Expression.ts"
export { type Definition, isProgram, type Program, program, type State } from "../prover/Program.ts"
export { type Emittable, type Emitted, emit, halt, type Step, update, when } from "../prover/language/Step.ts"
export type { Laplace } from "../prover/language/Trace.ts"
export { type Handle, interactive, type Options, over, type Transcript } from "./proof/Mechanisms.ts"
export { prove, type Verdict } from "./proof/Prove.ts"
