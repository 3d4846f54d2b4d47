/** An experiment as its file gives it, and the cells that its sweep expands to. */
import * as Effect from "effect/Effect"
import * as t from "io-ts"
import { count, decode, fields, finite, numberWhere } from "../../io/Decode.ts"
import { InputError, reasonOf } from "../../io/InputError.ts"
import { recent } from "./Recent.ts"

/** `{ name, …settings }` from the catalog, or `{ module, export?, …settings }` from the user's own file. */
export type Part = Readonly<Record<string, unknown>>

/** One value of a variable of the sweep. */
export type Level = number | string | boolean

/** An experiment, as its file describes it. */
export interface Design {
  readonly title?: string
  readonly description?: string
  readonly environment: Part
  readonly adversary?: Part
  readonly learners: Readonly<Record<string, Part>>
  /** Rounds, episodes or steps; or a variable of the sweep. */
  readonly horizon: number | string
  readonly repetitions?: number
  readonly seed?: number | string
  /** At most how many points each curve has: 100 unless given, half of them evenly spaced and half geometrically. */
  readonly checkpoints?: number
  /** Each variable's levels. The string "$epsilon" anywhere above stands for each level of `epsilon` in turn. */
  readonly sweep?: Readonly<Record<string, ReadonlyArray<Level>>>
}

const mostRuns = 1_000_000
const mostCells = 10_000
const mostCheckpoints = 10_000
const deepestSetting = 32

const anObject = <Value extends t.Mixed>(value: Value): t.RecordC<t.StringC, Value> =>
  t.record(t.string, value, "an object")
const text = new t.Type("text", t.string.is, t.string.validate, t.identity)
const variable = t.refinement(t.string, (word) => word.startsWith("$"), 'a variable such as "$T"')

export const Part: t.Type<Part, unknown> = anObject(t.unknown)
export const Level: t.Type<Level, unknown> = t.union([finite, text, t.boolean])

/** Checks the contents of an experiment's file. */
export const Design: t.Type<Design, unknown> = fields(
  { environment: Part, learners: anObject(Part), horizon: t.union([count, variable]) },
  {
    title: text,
    description: text,
    adversary: Part,
    repetitions: count,
    seed: t.union([finite, text]),
    checkpoints: numberWhere(
      `a whole number from 1 to ${mostCheckpoints}`,
      (x) => Number.isInteger(x) && x >= 1 && x <= mostCheckpoints
    ),
    sweep: anObject(t.readonlyArray(Level, "a list"))
  }
)

export type Point = Readonly<Record<string, Level>>

/** One learner at one point of the sweep. */
export interface Cell {
  /** The label, followed by the levels of the variables that this learner's runs depend on. */
  readonly key: string
  readonly label: string
  readonly point: Point
  readonly environment: Part
  readonly adversary: Part | undefined
  readonly learner: Part
  readonly horizon: number
  readonly checkpoints: ReadonlyArray<number>
}

export const repetitionsOf = (design: Design): number => design.repetitions ?? 1

export const keyOf = (label: string, point: Point): string => {
  const levels = Object.entries(point).map(([name, level]) => `${name}=${level}`)
  return levels.length === 0 ? label : `${label} (${levels.join(", ")})`
}

/** Half are evenly spaced and half geometrically, so that a curve is smooth on linear and on log axes. */
const checkpointsOf = (horizon: number, most: number): ReadonlyArray<number> => {
  const [even, geometric] = [Math.ceil(most / 2), Math.floor(most / 2)]
  const rounds = [
    ...Array.from({ length: even }, (_, index) => Math.ceil(horizon * ((index + 1) / even))),
    ...Array.from({ length: geometric }, (_, index) => Math.round(horizon ** (index / geometric)))
  ]
  return [...new Set(rounds)].sort((a, b) => a - b)
}

/** Replaces each variable in `value`. */
const substitute = (
  value: unknown,
  levelOf: (name: string, path: string) => unknown,
  path = "",
  depth = 0
): unknown => {
  if (depth > deepestSetting) throw new Error(`${path.slice(1, 60)}… is nested more than ${deepestSetting} deep`)
  if (variable.is(value)) return levelOf(value.slice(1), path.slice(1))
  if (Array.isArray(value)) return value.map((item, index) => substitute(item, levelOf, `${path}[${index}]`, depth + 1))
  if (!t.UnknownRecord.is(value)) return value
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, substitute(item, levelOf, `${path}.${key}`, depth + 1)])
  )
}

const Concrete = t.type({
  environment: Part,
  adversary: t.union([Part, t.undefined]),
  learners: anObject(Part),
  horizon: count
})

/** Each label with its parts at each point of the variables that they use. */
const expand = (design: Design): ReadonlyArray<{ label: string; point: Point; parts: unknown }> => {
  const { environment, adversary, horizon, learners, sweep = {} } = design
  const names = Object.keys(sweep)
  const flawed = names.find(
    (name) => sweep[name].length === 0 || new Set(sweep[name].map(String)).size < sweep[name].length
  )
  if (flawed !== undefined) throw new Error(`sweep.${flawed} must list at least one level, and each only once`)
  const templates = Object.entries(learners).map(([label, learner]) => {
    const template = { environment, adversary, horizon, learners: { [label]: learner } }
    const used = new Set<string>()
    substitute(template, (name, path) => {
      if (names.includes(name)) return used.add(name)
      throw new Error(
        `${path} is "$${name}", but sweep has ${names.length > 0 ? `only ${names.join(", ")}` : "no variables"}`
      )
    })
    return { label, template, used: names.filter((name) => used.has(name)) }
  })
  if (templates.length === 0) throw new Error("learners must hold at least one labelled learner")
  const idle = names.find((name) => templates.every(({ used }) => !used.includes(name)))
  if (idle !== undefined) throw new Error(`sweep.${idle} is not used: write "$${idle}" where its levels belong`)
  const cells = templates.reduce((sum, { used }) => sum + used.reduce((size, name) => size * sweep[name].length, 1), 0)
  if (cells > mostCells) throw new Error(`the sweep has ${cells} cells, and the limit is ${mostCells}`)
  const runs = cells * repetitionsOf(design)
  if (runs > mostRuns) throw new Error(`the sweep has ${runs} runs, and the limit is ${mostRuns}`)
  return templates.flatMap(({ label, template, used }) =>
    used
      .reduce<ReadonlyArray<Point>>(
        (points, name) => points.flatMap((point) => sweep[name].map((level) => ({ ...point, [name]: level }))),
        [{}]
      )
      .map((point) => ({ label, point, parts: substitute(template, (name) => point[name]) }))
  )
}

export const cellsOf = Effect.fnUntraced(function* (
  design: Design,
  origin: string
): Effect.fn.Return<ReadonlyArray<Cell>, InputError> {
  const refuse = (cause: unknown): InputError => new InputError({ message: `${origin}: ${reasonOf(cause)}` })
  const cells = new Map<string, Cell>()
  const checkpointsFor = recent((horizon: number) => checkpointsOf(horizon, design.checkpoints ?? 100))
  for (const { label, point, parts } of yield* Effect.try({ try: () => expand(design), catch: refuse })) {
    const { environment, adversary, learners, horizon } = yield* decode(Concrete, parts, origin)
    const key = keyOf(label, point)
    if (cells.has(key)) return yield* refuse(`two results would both be named "${key}"`)
    cells.set(key, {
      key,
      label,
      point,
      environment,
      adversary,
      learner: learners[label],
      horizon,
      get checkpoints() {
        return checkpointsFor(horizon)
      }
    })
  }
  return [...cells.values()]
})
