/** What the search finds for a program, and the words for what the checker made of that. */
import { rounding } from "../checker/Checker.ts"
import * as Rational from "../numeric/Rational.ts"
import { failureInWords } from "./FailureInWords.ts"
import type { Parts } from "./Program.ts"
import { proofInWords } from "./ProofInWords.ts"
import { type Finding, search } from "./Search.ts"

const findings = new WeakMap<Parts, Finding>()

export const findingOf = (parts: Parts): Finding => {
  const finding = findings.get(parts) ?? search(parts.syntax, Rational.multiply(parts.claim.amount, rounding))
  findings.set(parts, finding)
  return finding
}

export const verdictInWords = (
  parts: Parts,
  { proved, epsilon, claim }: { readonly proved: boolean; readonly epsilon: number | undefined; readonly claim: number }
): string => {
  const { name, syntax } = parts
  const finding = findingOf(parts)
  const refusal = `not proved: ${name} claims ε = ${claim}, but`
  if (epsilon === undefined || finding.certificate === undefined) {
    return [`${refusal} no cost could be proved`, ...failureInWords(syntax, parts.claim.amount, finding)].join("\n")
  }
  const headline = proved
    ? `proved: ${name} costs ε = ${epsilon}, and claims ε = ${claim}`
    : `${refusal} the least cost proved is ε = ${epsilon}`
  return [headline, ...proofInWords(syntax, finding.certificate)].join("\n")
}
