/** From a cell's names and settings to the environment, adversary and learner themselves. */
import * as Effect from "effect/Effect"
import * as t from "io-ts"
import { decode, oneOf } from "../../io/Decode.ts"
import { InputError, reasonOf } from "../../io/InputError.ts"
import { type Area, type Entry, entry, type Setting, type Trial } from "../Catalog.ts"
import * as Module from "../Module.ts"
import type { Cell, Part } from "./Design.ts"

/** The user's modules, by their paths as the experiment spells them. */
export type Modules = Readonly<Record<string, Module.Reference>>

type Role = "environments" | "adversaries" | "learners"

const areaNames = ["learning", "robust", "secure"]

/** Decodes `value` as if it stood at `path` in the file, so that a message gives the whole path. */
const decodeAt = <A>(
  path: string,
  codec: t.Decoder<unknown, A>,
  value: unknown,
  origin: string
): Effect.Effect<A, InputError> => {
  const context = [
    { key: "", type: codec, actual: { [path]: value } },
    { key: path, type: codec, actual: value }
  ]
  return decode({ ...codec, decode: () => codec.validate(value, context) }, value, origin)
}

interface Found {
  readonly entry: Entry
  readonly settings: unknown
  /** Undefined for a user's own part, which `simulate` runs. */
  readonly area?: Area
}

const isEntry = (value: unknown): value is Entry =>
  t.UnknownRecord.is(value) && "settings" in value && typeof value.make === "function"

/** An export is a catalog entry, a function of the settings, or the part itself, which then takes no settings. */
const entryOf = (exported: unknown): Entry =>
  isEntry(exported)
    ? exported
    : typeof exported === "function"
      ? { settings: t.unknown, make: (settings, setting) => exported(settings, setting) }
      : entry({}, {}, () => exported)

const find = Effect.fnUntraced(function* (
  role: Role,
  part: Part,
  path: string,
  { modules, origin }: { modules: Modules; origin: string }
): Effect.fn.Return<Found, InputError> {
  if ("module" in part) {
    const { module, export: name = "default", ...settings } = part
    const exports = yield* Module.load(modules[yield* decodeAt(`${path}.module`, t.string, module, origin)])
    const found = entryOf(exports[yield* decodeAt(`${path}.export`, oneOf(...Object.keys(exports)), name, origin)])
    return { entry: found, settings: yield* decodeAt(path, found.settings, settings, origin) }
  }
  const { name, ...settings } = part
  const known: Array<string> = []
  for (const areaName of areaNames) {
    const { area } = yield* Module.loadOwn<{ area: Area }>(`experiment/catalog/${areaName}`)
    const entries = area[role] ?? {}
    if (typeof name === "string" && Object.hasOwn(entries, name)) {
      return { area, entry: entries[name], settings: yield* decodeAt(path, entries[name].settings, settings, origin) }
    }
    known.push(...Object.keys(entries))
  }
  return yield* Effect.andThen(decodeAt(`${path}.name`, oneOf(...known), name, origin), Effect.die("unreachable"))
})

const canStart = (part: unknown): boolean => t.UnknownRecord.is(part) && typeof part.start === "function"

export interface Assembled {
  readonly trial: Trial
  /** Undefined if `simulate` runs the learner. */
  readonly run: Area["run"]
}

/** Makes a cell's parts for one seed. Areas are loaded one by one, and only until each name is found. */
export const assemble = Effect.fnUntraced(function* (
  cell: Omit<Cell, "key" | "point">,
  seed: string,
  modules: Modules,
  origin: string
): Effect.fn.Return<Assembled, InputError> {
  const { horizon, checkpoints } = cell
  const make = Effect.fnUntraced(function* (role: Role, part: Part, path: string, environment?: unknown) {
    const { entry: found, settings, area } = yield* find(role, part, path, { modules, origin })
    const made = yield* Effect.try({
      try: () => found.make(settings as never, { horizon, seed, environment } as Setting<never>),
      catch: (cause) => new InputError({ message: `${origin}: ${path}: ${reasonOf(cause)}` })
    })
    return { made, path, run: area?.run }
  })
  const environment = yield* make("environments", cell.environment, "environment")
  const adversary = cell.adversary && (yield* make("adversaries", cell.adversary, "adversary", environment.made))
  const learner = yield* make("learners", cell.learner, `learners.${cell.label}`, environment.made)
  const refuse = (problem: string): InputError => new InputError({ message: `${origin}: ${problem}` })
  const { run } = learner
  if (run && adversary) return yield* refuse(`${learner.path} does not run under an adversary`)
  const stray = run ? undefined : [environment, learner, adversary].find((part) => part && !canStart(part.made))
  if (stray) return yield* refuse(`${stray.path} must give an object with a "start" function`)
  const parts = { environment: environment.made, adversary: adversary?.made, learner: learner.made }
  return { trial: { horizon, seed, checkpoints, ...parts }, run }
})
