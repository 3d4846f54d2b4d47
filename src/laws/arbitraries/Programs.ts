/** Whole random programs of the DSL, each with the cost that the library claims for it. */
import * as Effect from "effect/Effect"
import * as fc from "fast-check"
import * as Cost from "../../budgets/Cost.ts"
import * as Mechanism from "../../dsl/Mechanism.ts"
import type { Neighbours } from "../../kernel/Neighbours.ts"
import { isInvalidParameter } from "../../numeric/InvalidParameter.ts"
import { show } from "../Show.ts"
import type { Pair } from "../target/Target.ts"
import { neighbours, personNeighbours } from "./Neighbours.ts"
import { type Row, type Stream, scores, streams, sums } from "./Queries.ts"
import { extended, type Term, term } from "./Term.ts"

/** The generator keeps relations and currencies straight, so the types forget them. */
type Program = Mechanism.Mechanism<Row, unknown, unknown, Neighbours>
type Programs = fc.Arbitrary<Term<Program>>
type Operator<A> = (k: number) => readonly [string, (value: A) => Mechanism.Any]
type Currency = "epsilon" | "rho"

/** Large enough for a wrong δ to show. */
const delta = 0.01

const through = <A>(terms: fc.Arbitrary<Term<A>>, ...operators: ReadonlyArray<Operator<A>>): Programs =>
  extended(terms, ...operators) as Programs

const costOf = (program: Program): Cost.Cost => Mechanism.cost(program) ?? Cost.free

/** A question that any output can answer, for branching on. */
const isHigh = (output: unknown): boolean =>
  typeof output === "object" && output !== null
    ? isHigh((output instanceof Map ? [...output.values()] : Object.values(output))[0])
    : Number(output) > 0

const primitives = (relation: Neighbours, currency: Currency, unit: number): Programs => {
  const spending =
    <A, B extends object>(
      name: string,
      budgetOf: (epsilon: number) => B,
      make: (budget: B) => (query: A) => Mechanism.Any,
      rest = ""
    ): Operator<A> =>
    (k) => [`Mechanism.${name}(${show(budgetOf(k * unit))}${rest})`, make(budgetOf(k * unit))]
  const pure = (epsilon: number): { readonly epsilon: number } => ({ epsilon })
  const approx = (epsilon: number): { readonly epsilon: number; readonly delta: number } => ({ epsilon, delta })
  const keys: Operator<Stream<Neighbours>> = (k) => [
    `Mechanism.frequentKeys((x) => x & 1, ${show(approx(k * unit))})`,
    Mechanism.frequentKeys((x: number) => x & 1, approx(k * unit))
  ]
  return fc.oneof(
    through(
      sums(relation),
      spending("laplace", pure, (budget) => Mechanism.laplace(budget)),
      currency === "rho"
        ? spending(
            "gaussian",
            (epsilon) => ({ rho: (epsilon * epsilon) / 2 }),
            (budget) => Mechanism.gaussian(budget)
          )
        : spending("gaussian", approx, (budget) => Mechanism.gaussian(budget))
    ),
    through(
      scores(relation),
      spending("exponential", pure, (budget) => Mechanism.exponential(budget)),
      spending("permuteAndFlip", pure, (budget) => Mechanism.permuteAndFlip(budget)),
      spending("topK", pure, (budget) => Mechanism.topK(budget, 2), ", 2"),
      spending("exponentialSamples", pure, (budget) => Mechanism.exponentialSamples(budget, 2), ", 2")
    ),
    ...(currency === "rho" ? [] : [through(streams(relation), keys)])
  )
}

const wrapped = (inner: Programs, relation: Neighbours, currency: Currency): Programs => {
  const partition: Operator<Program> = (k) => [
    `(m) => Mechanism.partition({ by: (row) => [row.value & 1, 0], keys: [0, 1], maxCells: ${k} }, () => m)`,
    (m) => Mechanism.partition({ by: (row: Row) => [row.value & 1, 0], keys: [0, 1], maxCells: k }, () => m)
  ]
  const sample: Operator<Program> = (k) => [`Mechanism.sample({ rate: ${k / 4} })`, Mechanism.sample({ rate: k / 4 })]
  return through(
    inner,
    () => ["Mechanism.map(isHigh)", Mechanism.map(isHigh)],
    () => ["Mechanism.repeat(2)", Mechanism.repeat(2)],
    () => [
      "(m) => Mechanism.iterate({ times: 2, initial: [] }, (all) => m.pipe(Mechanism.map((x) => [...all, x])))",
      (m) =>
        Mechanism.iterate({ times: 2, initial: [] as Array<unknown> }, (all) =>
          m.pipe(Mechanism.map((x) => [...all, x]))
        )
    ],
    // The second spend must be refused.
    () => [
      "(m) => Mechanism.adaptive(cost(m), (spend) => Effect.all([spend(m), Effect.option(spend(m))]))",
      (m) =>
        Mechanism.adaptive(costOf(m), (spend: Mechanism.Spend<Row>) => Effect.all([spend(m), Effect.option(spend(m))]))
    ],
    () =>
      currency === "rho"
        ? ["Mechanism.toZcdp", Mechanism.toZcdp]
        : [`Mechanism.repeatAdvanced(2, { delta: ${delta} })`, Mechanism.repeatAdvanced(2, { delta })],
    ...{ addRemove: [partition, sample], replace: [], person: [partition] }[relation]
  )
}

const programs = (relation: Neighbours, currency: Currency, depth: number, unit: number): Programs => {
  if (depth === 0) return primitives(relation, currency, unit)
  const inner = programs(relation, currency, depth - 1, unit)
  const both = fc
    .tuple(inner, inner)
    .map(([a, b]) =>
      term(`Mechanism.all([${a.source}, ${b.source}])`, (): Program => Mechanism.all([a.build(), b.build()]))
    )
  // The cap is the cost that the types give: the first step's, plus the dearer branch's.
  const branching = fc.tuple(inner, inner, inner).map((parts) =>
    term(
      `${parts[0].source}.pipe(Mechanism.flatMap((x) => (isHigh(x) ? ${parts[1].source} : ${parts[2].source}).pipe(Mechanism.map((y) => [x, y]))))`,
      (): Program => {
        const [first, high, low] = parts.map(({ build }) => build())
        return first.pipe(
          Mechanism.flatMap((x) => (isHigh(x) ? high : low).pipe(Mechanism.map((y) => [x, y]))),
          Mechanism.cap(Cost.add(costOf(first), Cost.max(costOf(high), costOf(low))))
        )
      }
    )
  )
  const addRemove = relation === "addRemove" ? inner : programs("addRemove", currency, depth - 1, unit)
  const converted = {
    addRemove: [],
    replace: [through(addRemove, () => ["Mechanism.toReplace", Mechanism.toReplace])],
    person: [through(addRemove, (k) => [`Mechanism.toPerson({ maxRows: ${k} })`, Mechanism.toPerson({ maxRows: k })])]
  }[relation]
  const fromRho =
    currency === "rho"
      ? []
      : [
          through(programs(relation, "rho", depth - 1, unit), () => [
            `Mechanism.toApprox({ delta: ${delta} })`,
            Mechanism.toApprox({ delta })
          ])
        ]
  const choices = [
    { weight: 4, arbitrary: wrapped(inner, relation, currency) },
    both,
    branching,
    ...converted,
    ...fromRho
  ]
  return fc.oneof({ withCrossShrink: true }, inner, ...choices)
}

/** A generated program, with two neighbouring data sets to run it on. */
export interface RandomProgram {
  readonly program: Term<Program>
  readonly pair: Pair<ReadonlyArray<Row>>
}

/** How large and how costly generated programs are. */
export interface ProgramOptions {
  /** How deeply operators nest: 2 unless told otherwise. */
  readonly depth?: number
  /** Each primitive spends this or twice this: 1 unless told otherwise. */
  readonly epsilon?: number
}

/** The library refuses a program whose δ adds up to 1. */
const isValid = ({ build }: Term<Program>): boolean => {
  try {
    const cost = costOf(build())
    return cost._tag !== "Approx" || cost.delta < 1
  } catch (error) {
    if (isInvalidParameter(error) && /δ|delta/.test(error.message)) return false
    throw error
  }
}

/** A mechanism, and neighbours of its relation. Under person neighbours, a row's `person` is its key. */
export const program = ({ depth = 2, epsilon = 1 }: ProgramOptions = {}): fc.Arbitrary<RandomProgram> => {
  const value = fc.integer({ min: -3, max: 3 })
  const row = value.map((value): Row => ({ person: 0, value }))
  const cases = (["addRemove", "replace", "person"] as const).flatMap((relation) =>
    (["epsilon", "rho"] as const).map((currency) =>
      fc.record(
        {
          program: programs(relation, currency, depth, epsilon).filter(isValid),
          pair:
            relation === "person" ? personNeighbours(value, { maxRows: 3 }) : neighbours(row, { relation, maxRows: 2 })
        },
        { noNullPrototype: true }
      )
    )
  )
  return fc.oneof(...cases)
}
