/** What every statistic is told: a budget, a confidence, and for most of them public bounds. */
import type { Budget } from "../grades/Grade.ts"
import type { Arguments, IsWritten, Spent, Written } from "../grades/Written.ts"
import * as Mechanism from "../dsl/Mechanism.ts"
import type { Neighbours } from "../kernel/Neighbours.ts"
import type * as Query from "../kernel/Query.ts"
import { invalid, requireFinite } from "../numeric/InvalidParameter.ts"

/** Any number. The literal beside it makes the compiler keep the literal that is written. */
type Amount = 0 | (number & {})

/** `{ epsilon }` adds Laplace noise; `{ epsilon, delta }`, `{ rho }` and `{ mu }` add Gaussian noise. */
export type Spending = Budget<Amount> & {
  /** Of the error bars. 0.95 by default. */
  readonly confidence?: number
}

type BudgetIn<Options> = Options extends object ? Pick<Options, keyof Options & keyof Budget> : never

/** Constant options that hold the bounds together with ε are no budget that was chosen elsewhere, and are taken at their word. */
type Checked<Call, Options = Written<Call>> = Options extends object
  ? "min" extends keyof Options
    ? number extends Options["min" & keyof Options]
      ? Call
      : IsWritten<Options, "min"> extends true
        ? Call
        : never
    : Call
  : never

type CostIn<Call> = Spent<BudgetIn<Written<Call>>, [Checked<Call>] extends [never] ? unknown : Call>

/** Turns a stream of values of type `A` into a mechanism that gives an `Out`, at the cost of the options in `Call`. */
export type Statistic<A, Out, Call, Marks = unknown> = <Row, N extends Neighbours>(
  rows: Query.Rows<Row, A, N>
) => Mechanism.Mechanism<Row, Out, CostIn<Call>, N> & Marks

/** What a statistic gives when it takes its rows first. The empty intersection makes editors show the result. */
export type Applied<Row, Out, Call, N> = Mechanism.Mechanism<Row, Out, CostIn<Call>, N> & {}

/** The form that takes its rows first, of a statistic of one number for each value. */
export type OfAmounts<Options, Out, Marks = unknown> = <Row, A, N extends Neighbours, Call = unknown>(
  rows: Query.Rows<Row, A, N>,
  amount: (value: A) => Query.Numeric,
  ...options: Arguments<[options: Options], Call>
) => Applied<Row, Out, Call, N> & Marks

export const budgetOf = ({ epsilon, delta, rho, mu }: Spending): Budget => {
  if (rho === undefined && mu === undefined) return delta ? { epsilon, delta } : { epsilon }
  if ([epsilon ?? delta, rho, mu].filter((amount) => amount !== undefined).length > 1) {
    throw invalid(rho === undefined ? "mu" : "rho", "left out when there is another budget", rho ?? mu)
  }
  return rho === undefined ? { mu } : { rho }
}

/** A statistic that takes the cost type of its caller. The cost that ledgers see is the one that `build` derives. */
export const statistic = <A, Out>(
  options: Spending,
  build: <Row, N extends Neighbours>(
    rows: Query.Rows<Row, A, N>,
    budget: Budget,
    confidence: number
  ) => Mechanism.Mechanism<Row, Out, unknown, N>
): ((rows: Query.Rows<never, A, Neighbours>) => never) => {
  if (typeof options !== "object" || options === null)
    throw invalid("the options", "an object, given after the function that reads a row's number", options)
  return (rows) => build(rows, budgetOf(options), options.confidence ?? 0.95) as never
}

/** Post-processing that leaves the numbers as they are, so that their stated error still holds. */
export const labelled = <Row, A, B, N>(
  noisy: Mechanism.Mechanism<Row, A, unknown, N> & Mechanism.Accurate,
  label: (answer: A) => B
): Mechanism.Mechanism<Row, B, unknown, N> => ({ ...noisy, ...Mechanism.map(noisy, label) })

/** Public bounds. Values beyond them count as the nearer one. */
export interface Range {
  readonly min: number
  readonly max: number
}

export const widthOf = ({ min, max }: Range): number => {
  const width = requireFinite("max", max) - requireFinite("min", min)
  if (!(width > 0 && width < 1e150)) throw invalid("max", `above min (${min}), by less than 1e150`, max)
  return width
}

export const clamp = (value: number, min: number, max: number): number =>
  value < min ? min : value > max ? max : value

/** What a callback gave, as a number; NaN unless it is a finite one. */
export const finiteOf = (amount: Query.Numeric): number => {
  const number = typeof amount === "bigint" ? Number(amount) : amount
  return typeof number === "number" && Number.isFinite(number) ? number : NaN
}
