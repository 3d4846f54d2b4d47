/**
 * The sparse vector technique (Lyu, Su and Li, "Understanding the Sparse Vector Technique", Algorithm 7).
 *
 * The tests are a program of the prover's language, with noise calibrated to the cost that the checker gives. Its answers
 * are each query's excess over its threshold, in `unit`ths of that query's sensitivity and rounded down, so neighbours'
 * differ by at most `unit`. A released value is an ordinary Laplace release, on its query's own grid.
 */
import * as Effect from "effect/Effect"
import { opaque } from "../../accounting/Event.ts"
import type { Syntax } from "../../checker/Syntax.ts"
import { spendingPure } from "../../cost/Spending.ts"
import type { Pure } from "../../grades/Grade.ts"
import * as ExactCost from "../../cost/ExactCost.ts"
import type { Sampler } from "../../noise/Sampler.ts"
import { requireFinite, requireInteger, requireOneOf } from "../../numeric/InvalidParameter.ts"
import * as Rational from "../../numeric/Rational.ts"
import { thresholdsFor } from "../../prover/Thresholds.ts"
import * as ErrorBounds from "../../reports/ErrorBounds.ts"
import { dual } from "../../effects/Dual.ts"
import type { ReleaseError } from "../Errors.ts"
import type { Neighbours } from "../Neighbours.ts"
import { asking, handing } from "../proof/Answers.ts"
import { partsOf } from "../../prover/Program.ts"
import { provedCost } from "../proof/Prove.ts"
import { compile } from "../../checker/Interpreter.ts"
import type { Aggregate, AnyStatistic, Metric } from "../query/Aggregate.ts"
import { PipelineId, type Rows } from "../query/Rows.ts"
import { laplaceNoise } from "./Additive.ts"
import type { Mechanism } from "./Plan.ts"

const unit = 2 ** 10

/** An open sparse vector. It is paid for; asking costs nothing more. */
export interface Thresholder<Row, N extends Neighbours, Answer> {
  /** Tests a one-number query against a public threshold. Refused once all the hits are used. */
  readonly ask: (query: Aggregate<Row, number, Metric, N>, threshold: number) => Effect.Effect<Answer, ReleaseError>
  readonly hitsLeft: Effect.Effect<number>
  /** With this confidence (0.95 by default), none of `queries` answers is wrong by more than so many times its query's sensitivity. */
  readonly accuracy: (options: { readonly queries: number; readonly confidence?: number }) => number
}

interface Options<E> {
  readonly epsilon: E
  /** How many queries may come out above their threshold: one by default. */
  readonly hits?: number
}

const compiled = new WeakMap<Syntax, ReturnType<typeof compile>>()

const excessOf = ({ grid, sensitivity }: AnyStatistic<never>, total: bigint, threshold: number): bigint => {
  const { numerator, denominator } = Rational.divide(Rational.fromDouble(threshold), Rational.fromDouble(grid))
  return Rational.floor({
    numerator: (total * denominator - numerator) * BigInt(unit),
    denominator: denominator * BigInt(Math.ceil(sensitivity.lInf))
  })
}

const sparse = <Row, N extends Neighbours, Answer>(
  rows: Rows<Row, unknown, N>,
  options: Options<number>,
  label: string,
  spentOnTests: ExactCost.ExactCost,
  answer: (isHit: boolean, statistic: AnyStatistic<Row>, total: bigint, sampler: Sampler) => Answer
): Mechanism<Row, Thresholder<Row, N, Answer>, never, unknown> => {
  const hits = requireInteger("hits", options.hits ?? 1, 1, 2 ** 20)
  const { program, thresholdScale, queryScale } = thresholdsFor(hits)
  const { syntax } = partsOf(program)
  requireOneOf("queries", syntax.adjacency, ["all"])
  const calibrate = compiled.get(syntax) ?? compile(syntax, Rational.one)
  compiled.set(syntax, calibrate)
  const spread = Rational.divide(
    Rational.multiply(provedCost(program), Rational.make(BigInt(unit))),
    spentOnTests.amount
  )
  const open = calibrate(spread)
  const widened = (scale: number): number =>
    Rational.toDouble(Rational.multiply(Rational.fromDouble(scale), spread), "up")
  const accuracy = ErrorBounds.ofThresholds(widened(thresholdScale), widened(queryScale), unit)
  const event = opaque(`${label}, ${hits} hits`, spendingPure(options))
  return handing<Row, Thresholder<Row, N, Answer>>(event, rows[PipelineId].neighbours, (session) => {
    const run = open(session.sampler)
    let hitsLeft = hits
    // The values of `numericSparse` are paid for by this count, whatever the program does.
    const ask = asking(session, () => hitsLeft === 0 || run.isHalted(), `all ${hits} hits are used`)
    return {
      ask: (query, threshold) =>
        ask(query, (statistic) => {
          requireFinite("threshold", threshold)
          return (total) => {
            const isHit = run.step(excessOf(statistic, total, threshold)) === true
            if (isHit) hitsLeft--
            return answer(isHit, statistic, total, session.sampler)
          }
        }),
      hitsLeft: Effect.sync(() => hitsLeft),
      accuracy
    }
  })
}

/** Opens a run of threshold tests that pays only for those that come out true. `rows` fixes the relation. */
export const aboveThreshold = dual<
  <Row, N extends Neighbours, const E extends number>(
    self: Rows<Row, unknown, N>,
    options: Options<E>
  ) => Mechanism<Row, Thresholder<Row, N, boolean>, Pure<E>, N>
>()(
  <const E extends number>(options: Options<E>) =>
    <Row, N extends Neighbours>(
      rows: Rows<Row, unknown, N>
    ): Mechanism<Row, Thresholder<Row, N, boolean>, Pure<E>, N> =>
      sparse<Row, N, boolean>(rows, options, "sparse vector", spendingPure(options), (isHit) => isHit)
)

/** As `aboveThreshold`, with half of ε spent on a noisy value for each hit. A miss gives undefined. */
export const numericSparse = dual<
  <Row, N extends Neighbours, const E extends number>(
    self: Rows<Row, unknown, N>,
    options: Options<E>
  ) => Mechanism<Row, Thresholder<Row, N, number | undefined>, Pure<E>, N>
>()(
  <const E extends number>(options: Options<E>) =>
    <Row, N extends Neighbours>(
      rows: Rows<Row, unknown, N>
    ): Mechanism<Row, Thresholder<Row, N, number | undefined>, Pure<E>, N> => {
      const half = ExactCost.share(spendingPure(options), 1, 2)
      const hits = options.hits ?? 1
      return sparse<Row, N, number | undefined>(
        rows,
        options,
        "numeric sparse vector",
        half,
        (isHit, statistic, total, sampler) => {
          if (!isHit) return undefined
          const noise = laplaceNoise(
            { l1: Math.ceil(statistic.sensitivity.lInf), coordinates: 1 },
            ExactCost.share(half, 1, hits)
          )
          return noise.perturb([total], sampler)[0] * statistic.grid
        }
      )
    }
)
