/** Hands the places where a proof fails to the auditor, which alone can say that a claim is false. */
import type { Sampler } from "../noise/Sampler.ts"
import * as Rational from "../numeric/Rational.ts"
import { findingOf } from "./Finding.ts"
import { type Program, partsOf } from "./Program.ts"
import { pairsOf } from "./Pairs.ts"
import { playOf } from "./Play.ts"
import { compile } from "../checker/Interpreter.ts"

type Answers = ReadonlyArray<number>

/** A program as `audit` and `exactLoss` take it. An input is a list of the answers of counting queries. */
export interface AuditTarget {
  /** What each step emitted, or undefined where it emitted nothing, and what the finish did. It is not private. */
  readonly run: (
    answers: Answers,
    run: { readonly sampler: Sampler }
  ) => { readonly steps: ReadonlyArray<unknown>; readonly result: unknown }
  /** Neighbouring lists of answers, shortest first. */
  readonly pairs: ReadonlyArray<readonly [Answers, Answers]>
  readonly claim: { readonly epsilon: number }
}

/** A program, proved or not, with the neighbouring inputs on which the search found it hardest to align. */
export const auditTarget = (program: Program): AuditTarget => {
  const parts = partsOf(program)
  const { syntax, claim } = parts
  const open = compile(syntax, Rational.one)(Rational.one)
  const play = playOf(syntax, claim.amount, findingOf(parts).radius)
  return {
    run: (answers, { sampler }) => {
      const run = open(sampler)
      const steps: Array<unknown> = []
      while (steps.length < answers.length && !run.isHalted()) steps.push(run.step(BigInt(answers[steps.length])))
      return { steps, result: run.finish() }
    },
    pairs: play ? pairsOf(syntax, play.moves) : [[[0], [1]]],
    claim: { epsilon: Rational.toDecimal(claim.amount, "up") }
  }
}
