/** No cost that the checker accepts is below the exact loss, and the same law refutes a checker that lacks a condition. */
import { Effect } from "effect"
import { Mechanism, Proof, Query } from "epsilonic"
import { Check, Law, Suite, Twin } from "epsilonic/laws"
import * as fc from "fast-check"
import { partsOf } from "../src/prover/Program.ts"
import { pairsOf } from "../src/prover/Pairs.ts"
import { horizonsOf, plansOf } from "../src/prover/Plans.ts"
import { playOf } from "../src/prover/Play.ts"
import { propose } from "../src/prover/Search.ts"
import { check } from "../src/checker/Checker.ts"
import { compile } from "../src/checker/Interpreter.ts"
import * as Rational from "../src/numeric/Rational.ts"
import { faults, proverWith } from "./proofs/Faults.ts"
import { analysts, build, queryOf, sources } from "./proofs/Programs.ts"
import { register } from "./support/register.ts"

const sound = { check, propose, plansOf }
const walk = { tolerance: 1e-5, maxPaths: 1500 }
const skipped = (message) => async () => ({ status: "vacuous" as const, message })

/** The search marks branches only where that is likely to help. The checker must be right about any marks. */
const blindMarks = [[0], [0, 1, 2, 3, 4, 5]]

/** The least cost that a prover's checker accepts, over all its plans. */
const leastCost = (prover, syntax, marks = blindMarks) => {
  const markings = marks.map((marked) => ({ horizons: horizonsOf(syntax), marked }))
  const costs = [...prover.plansOf(syntax), ...markings].flatMap((plan) => {
    const { proposal } = prover.propose(syntax, plan, 2)
    return (proposal && prover.check(syntax, proposal.certificate)) ?? []
  })
  return Math.min(...costs.map((cost) => Rational.toDecimal(cost, "up")))
}

/** The exact loss against an adaptive analyst, and on the answers that the search finds hardest. */
const lossIsAtMost = (epsilon, syntax, analyst) => {
  const open = compile(syntax, Rational.one)(Rational.one)
  const against = (analyst) => ({
    run: (side, { sampler }) => {
      const run = open(sampler)
      const outputs: Array<unknown> = []
      while (outputs.length < analyst.length && !run.isHalted()) {
        const { answer, difference } = analyst.next(outputs)
        outputs.push(run.step(BigInt(answer + side * difference)))
      }
      return JSON.stringify([outputs, run.isHalted(), run.finish()])
    },
    pairs: [[0, 1] as const],
    claim: { epsilon }
  })
  const play = playOf(syntax, Rational.fromDecimal(epsilon || 0.1), 2)
  const fixed = pairsOf(syntax, play?.moves ?? [])
    .slice(0, 1)
    .map(([answers, others]) => ({
      length: Math.min(3, answers.length),
      next: ({ length }) => ({ answer: answers[length], difference: others[length] - answers[length] })
    }))
  const adaptive = { length: analyst.length, next: (outputs) => queryOf(analyst, syntax.adjacency, outputs) }
  return Check.forEach([...fixed, adaptive], (each) => Check.exactPrivacy(against(each), walk))
}

/** A faulty prover is walked only where it claims much less than the sound one, which the first law holds to account. */
const costsHold = (prover, programs, cases) =>
  Check.forAll(
    fc.record({ source: programs, analyst: analysts }),
    ({ source, analyst }) => {
      const { syntax } = partsOf(build(source))
      const epsilon = leastCost(prover, syntax)
      if (epsilon === Infinity) return skipped("no cost was proved")
      if (prover !== sound && epsilon > 0.7 * leastCost(sound, syntax))
        return skipped("the fault made little difference")
      return lossIsAtMost(epsilon, syntax, analyst)
    },
    { cases, shrinks: 0 }
  )

/** The law refutes the faulty checker, and on that program the real checker turns the faulty search's proofs down. */
const planted = ({ name, edits, family }) =>
  Law.make(name, "a checker with this fault is refuted", async (trial) => {
    const faulty = await proverWith(edits)
    const verdict = await costsHold(faulty, sources[family], 1000)(trial)
    if (verdict.status !== "refuted") return Check.refuted(async () => verdict)(trial)
    const { syntax } = partsOf(build((verdict.counterexample as any).source))
    const misled = { ...(await proverWith(edits.filter(([file]) => file.startsWith("search/")))), check }
    return Check.that(() => leastCost(misled, syntax) > leastCost(faulty, syntax))(trial)
  })

const rows = Query.rows<number>()

/** The answer is `answer` without the row, and moves by `difference` whole sensitivities of 1 with it, in halves. */
const realQuery = ({ answer, difference }) =>
  rows.pipe(
    Query.sum(() => difference, { min: -1, max: 1, step: 0.5 }),
    Query.affine({ offset: answer })
  )

/** The program as a user runs it, at exactly the cost that was proved. */
const onRealQueries = Check.forAll(
  fc.record({ source: sources.any, analyst: analysts.map((steps) => steps.slice(0, 2)) }),
  ({ source, analyst }) => {
    const epsilon = leastCost(sound, partsOf(build(source)).syntax, [])
    if (epsilon === Infinity || epsilon === 0) return skipped("there is no cost to hold")
    const program = build(source, epsilon)
    const session = ({ ask, isHalted, finish }) =>
      Effect.gen(function* () {
        const outputs: Array<unknown> = []
        while (outputs.length < analyst.length && !(yield* isHalted)) {
          outputs.push(yield* ask(realQuery(queryOf(analyst, source.queries, outputs))))
        }
        return JSON.stringify([outputs, yield* finish])
      })
    const [first] = analyst
    const cells = rows.pipe(
      Query.sumByIndex(
        (row) => row,
        () => 1,
        { size: 2, min: 0, max: 1, step: 0.5 }
      ),
      Query.affine({ offset: first.map(({ answer }) => answer) })
    )
    const mechanism =
      source.queries === "all"
        ? Proof.interactive(rows, { step: 0.5 })(program).pipe(Mechanism.mapEffect(session))
        : Proof.over(cells)(program).pipe(Mechanism.map(JSON.stringify))
    return Check.exactPrivacy({ mechanism, pairs: [[[], [first[0].answer & 1]]] }, walk)
  },
  { cases: 40, shrinks: 0 }
)

register("proofs", [
  Law.make(
    "random programs",
    "the exact loss is at most any cost that the checker accepts",
    costsHold(sound, sources.any, 150)
  ),
  Suite.make("planted faults", faults.map(planted)),
  Law.make("real queries", "a proved program meets its cost on queries that move by several steps", onRealQueries),
  Law.make("real queries' twin", "noise for a single step is refuted", Check.refuted(onRealQueries, Twin.halfNoise))
])
