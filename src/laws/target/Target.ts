/** What can be audited, and the one form that the auditor and the exact checker take it in. */
import type { Budget } from "../../grades/Grade.ts"
import * as ExactCost from "../../cost/ExactCost.ts"
import { reasonOf } from "../../io/InputError.ts"
import * as Mechanism from "../../dsl/Mechanism.ts"
import type { PersonKey } from "../../kernel/Neighbours.ts"
import type { Entropy } from "../../noise/Entropy.ts"
import { InvalidParameter } from "../../numeric/InvalidParameter.ts"
import { AuditError } from "../audit/AuditError.ts"
import { requireKeys } from "../Keys.ts"
import { show } from "../Show.ts"
import type { Outcome, Run } from "../Trial.ts"
import { inventPairs } from "./Invent.ts"
import {
  type AnyMechanism,
  borrowing,
  type Library,
  linedUp,
  opener,
  type Rows,
  relationOf,
  requireNeighbours
} from "./Library.ts"

/** Two neighbouring inputs. Both orders are tried. */
export type Pair<Input> = readonly [Input, Input]

/** Any function. Its randomness may come from `run`, which makes an audit replayable, or from anywhere else. */
export interface BlackBox<Input> {
  readonly run: (input: Input, run: Run) => Outcome<unknown>
  readonly pairs: ReadonlyArray<Pair<Input>>
  readonly claim: Budget
}

/** Another program. It reads `{ input, count, seed }` as JSON, and prints `count` outputs, one on each line. */
export interface Program {
  readonly command: ReadonlyArray<string>
  readonly cwd?: string
  readonly pairs: ReadonlyArray<Pair<unknown>>
  readonly claim: Budget
}

type MechanismOn<Row> = Mechanism.Mechanism<Row, unknown, unknown, never, unknown, Entropy>

/** A mechanism of this library to audit, and the data to try it on. */
export interface LibraryTarget<Row> {
  readonly mechanism: MechanismOn<Row>
  /** Data sets, which are checked to be neighbours. Without them, pairs are made from `rows`. */
  readonly pairs?: ReadonlyArray<Pair<ReadonlyArray<Row>>>
  /** Rows to make pairs from. Without them, rows are invented from what the mechanism reads. */
  readonly rows?: ReadonlyArray<Row>
  /** The mechanism's cost unless told otherwise. */
  readonly claim?: Budget
  /** Whose row this is. Without it, all rows are one person's. */
  readonly person?: (row: Row) => PersonKey
  /** How many steps apart a pair may be, for a claim about groups: 1 unless told otherwise. */
  readonly distance?: number
  /** The pairs are meant to make a row callback throw or give the wrong shape, so that is not reported. */
  readonly quiet?: boolean
}

/** A whole program, with all that it computes from the rows before it has a mechanism. */
export interface BuildTarget<Row> extends Pick<LibraryTarget<Row>, "claim" | "person" | "distance" | "quiet"> {
  /** Makes the mechanism, which is then released on the same rows. */
  readonly build: (rows: Array<Row>) => MechanismOn<Row>
  /** Data sets, which are checked to be neighbours. */
  readonly pairs: ReadonlyArray<Pair<ReadonlyArray<Row>>>
}

/** Anything that can be audited. */
export type Target<Input = never> =
  BlackBox<Input> | Program | BuildTarget<Input> | LibraryTarget<Input> | MechanismOn<Input>

const keysOf = {
  build: ["build", "pairs", "claim", "person", "distance", "quiet"],
  mechanism: ["mechanism", "pairs", "rows", "claim", "person", "distance", "quiet"],
  run: ["run", "pairs", "claim"],
  command: ["command", "cwd", "pairs", "claim"]
}

type Form = keyof typeof keysOf

/** A target's claim and pairs. It is plain data. */
export interface Outline {
  readonly claim: Budget
  readonly pairs: ReadonlyArray<Pair<unknown>>
  /** The target gave no pairs. */
  readonly isInvented?: boolean
  /** The key that gave the target its code. */
  readonly form: Form
}

/** For a mechanism that comes with no pairs. */
interface Invention {
  /** Text, such as its source code, whose literals may make good rows. */
  readonly hints?: string
  /** The pairs that were invented for it elsewhere. */
  readonly invented?: unknown
}

/** A target that runs in this process. */
export interface Callable extends Outline {
  /** With `rebuilds`, each run builds its mechanism anew. */
  readonly open: (input: unknown, rebuilds?: boolean) => (run: Run) => Outcome<unknown>
  readonly library?: Library
}

export type Subject = (Program & Outline) | Callable

const maxPairs = 256

const wrong = (parameter: string, expected: string, value: unknown): InvalidParameter =>
  new InvalidParameter({
    parameter,
    message: `${parameter} must be ${expected}, but is ${value === undefined ? "missing" : show(value).slice(0, 120)}`
  })

const claimOf = (claim: unknown): Budget => {
  const known = ["epsilon", "delta", "rho", "mu", "_tag"]
  if (typeof claim !== "object" || claim === null || Object.keys(claim).some((key) => !known.includes(key))) {
    throw wrong("claim", "{ epsilon }, { epsilon, delta }, { rho } or { mu }", claim)
  }
  const { _tag, ...budget } = ExactCost.toCost(ExactCost.ofCost(claim as Budget))
  return budget
}

const pairsOf = (pairs: unknown): ReadonlyArray<Pair<unknown>> => {
  if (!Array.isArray(pairs) || pairs.length === 0 || pairs.length > maxPairs) {
    throw wrong("pairs", `a list of 1 to ${maxPairs} pairs of inputs, as in [[a, b]]`, pairs)
  }
  const stray = pairs.findIndex((pair) => !Array.isArray(pair) || pair.length !== 2)
  if (stray >= 0) throw wrong(`pairs[${stray}]`, "a list of two inputs", pairs[stray])
  return pairs
}

const dataSetsOf = (pairs: unknown): ReadonlyArray<Pair<Rows>> => {
  const listed = pairsOf(pairs)
  const stray = listed.findIndex((pair) => !pair.every(Array.isArray))
  if (stray >= 0) throw wrong(`pairs[${stray}]`, "two lists of rows", listed[stray])
  return listed as ReadonlyArray<Pair<Rows>>
}

/** The mechanism for the first data set that has one. A failure on only some of them is a leak, and is found later. */
const firstBuilt = (build: Library["build"], dataSets: ReadonlyArray<Rows>): AnyMechanism => {
  let failure: unknown
  for (const rows of dataSets) {
    try {
      return build(rows)
    } catch (error) {
      failure ??= error
    }
  }
  throw new AuditError({ reason: "threw", message: `build threw on every data set: ${reasonOf(failure)}` })
}

const builderOf = (target: LibraryTarget<unknown> | BuildTarget<unknown>): Library["build"] => {
  if ("mechanism" in target) return () => target.mechanism
  if (typeof target.build !== "function") throw wrong("build", "a function from the rows to a mechanism", target.build)
  // It gets a copy, which it may sort.
  return (rows) => target.build([...rows])
}

const librarySubject = async (
  target: LibraryTarget<unknown> | BuildTarget<unknown>,
  { hints = "", invented }: Invention
): Promise<Subject> => {
  const { person = () => "someone", distance = 1 } = target
  const isFixed = "mechanism" in target
  const rows = isFixed ? target.rows : undefined
  if (rows !== undefined && (!Array.isArray(rows) || rows.length === 0)) throw wrong("rows", "a list of rows", rows)
  if (typeof person !== "function") throw wrong("person", "a function from a row to its key", person)
  const build = builderOf(target)
  const mechanism = firstBuilt(build, isFixed ? [[]] : dataSetsOf(target.pairs).flat())
  if (!Mechanism.isMechanism(mechanism))
    throw wrong(isFixed ? "mechanism" : "what build returns", "a mechanism", mechanism)
  const cost = Mechanism.cost(mechanism)
  const claim = target.claim ?? cost
  if (claim === undefined) {
    const message = "this mechanism's cost is not known in advance: cap it with Mechanism.within, or give a claim"
    throw new InvalidParameter({ parameter: "claim", message })
  }
  // Invented rows are often of the wrong shape.
  const isQuiet = target.quiet === true || !target.pairs
  const library = { build, cost, isFixed, isQuiet, relation: await relationOf(mechanism), person, distance }
  const pairs = dataSetsOf(
    target.pairs ??
      invented ??
      (await inventPairs(
        borrowing(mechanism, library.relation),
        library.relation,
        rows,
        `${hints} ${Mechanism.explain(mechanism)}`
      ))
  )
  for (const [index, pair] of pairs.entries()) requireNeighbours(`pairs[${index}]`, pair, library)
  return {
    form: isFixed ? "mechanism" : "build",
    claim: claimOf(claim),
    pairs: pairs.map((pair) => linedUp(pair, library)),
    isInvented: !target.pairs,
    library,
    open: (input, rebuilds) => opener(library, rebuilds)(input as Rows)
  }
}

/** Checks a target's shape. */
export const subjectOf = async (target: unknown, invention: Invention = {}): Promise<Subject> => {
  if (Mechanism.isMechanism(target)) return subjectOf({ mechanism: target }, invention)
  const form = (Object.keys(keysOf) as Array<Form>).find((key) => key in Object(target))
  if (form === undefined) {
    const forms =
      "a mechanism, { build, pairs }, { mechanism, pairs }, { run, pairs, claim } or { command, pairs, claim }"
    throw wrong("the target", forms, target)
  }
  requireKeys("the target", target, keysOf[form])
  if (form === "build" || form === "mechanism") return librarySubject(target as LibraryTarget<unknown>, invention)
  const { run, command, cwd = ".", pairs, claim } = target as Partial<BlackBox<unknown> & Program>
  const outline = { form, pairs: pairsOf(pairs), claim: claimOf(claim) }
  if (form === "run") {
    if (typeof run !== "function") throw wrong("run", "a function", run)
    return { ...outline, open: (input) => (randomness) => run.call(target, input, randomness) }
  }
  if (!Array.isArray(command) || command.length === 0 || command.some((word) => typeof word !== "string")) {
    throw wrong("command", `a program and its arguments, as in ["python3", "mechanism.py"]`, command)
  }
  return { ...outline, command, cwd }
}
