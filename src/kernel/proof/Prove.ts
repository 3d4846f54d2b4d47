/** Joins the search to the checker. Every cost that leaves this file is the checker's. */
import { InvalidParameter } from "../../numeric/InvalidParameter.ts"
import * as Rational from "../../numeric/Rational.ts"
import { findingOf, verdictInWords } from "../../prover/Finding.ts"
import { type Parts, type Program, partsOf } from "../../prover/Program.ts"
import { check, rounding } from "../../checker/Checker.ts"

interface Attempt {
  /** Undefined if no cost was proved. */
  readonly cost: Rational.Rational | undefined
  readonly isProved: boolean
}

const attempts = new WeakMap<Parts, Attempt>()

export const attemptOf = (parts: Parts): Attempt => {
  const known = attempts.get(parts)
  if (known) return known
  const { certificate } = findingOf(parts)
  const cost = certificate && check(parts.syntax, certificate)
  const enough = Rational.multiply(parts.claim.amount, rounding)
  const attempt = { cost, isProved: cost !== undefined && Rational.compare(cost, enough) <= 0 }
  attempts.set(parts, attempt)
  return attempt
}

/** What the prover made of a program. */
export interface Verdict {
  /** Whether the claim holds for every input. If not, the program may still be private: only an audit can refute it. */
  readonly proved: boolean
  /** The cost that was proved, rounded up, or undefined if none was. It may be above the claim. */
  readonly epsilon: number | undefined
  /** The ε that the program claims. */
  readonly claim: number
  /** The proof, or the reason why there is none, for a reader. */
  readonly message: string
}

/**
 * Looks for a proof of a program's claim, for every number of queries, however they are chosen.
 *
 * The search tries shifts from −2 to 2, and doubles that range, up to 256, while it stays cheap. A scale is rounded up
 * to 15 digits. If rounding takes the cost past the claim by less than one part in 10¹², the noise is widened to meet
 * the claim.
 */
export const prove = (program: Program): Verdict => {
  const parts = partsOf(program)
  const { cost, isProved } = attemptOf(parts)
  const claim = Rational.toDecimal(parts.claim.amount, "up")
  const epsilon = cost && Math.min(Rational.toDecimal(cost, "up", 13), isProved ? claim : Infinity)
  const verdict = { proved: isProved, epsilon, claim }
  return { ...verdict, message: verdictInWords(parts, verdict) }
}

/** The cost of a program whose claim is proved. Any other is refused. */
export const provedCost = (program: Program): Rational.Rational => {
  const { cost, isProved } = attemptOf(partsOf(program))
  if (cost === undefined || !isProved)
    throw new InvalidParameter({ parameter: "claim", message: prove(program).message })
  return cost
}
