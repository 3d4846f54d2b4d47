/** The one loader for users' JavaScript and TypeScript modules. */
import { realpath } from "node:fs/promises"
import { isAbsolute, relative, resolve, sep } from "node:path"
import { pathToFileURL } from "node:url"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as t from "io-ts"
import { fields } from "../io/Decode.ts"
import { attempt, type InputError } from "../io/InputError.ts"
import { digestOfModule, extension, library } from "./Digest.ts"

/** Names a module in a job. The path is from the working folder, which may differ between machines. */
export interface Reference {
  readonly path: string
  /** SHA-256 of the file and what it imports, so that no worker runs another version of it. */
  readonly digest: string
}

export const Reference: t.Type<Reference, unknown> = fields({ path: t.string, digest: t.string })

/** Set where jobs come from a queue: they may load only modules under the working folder. */
export const IsConfined = Context.Reference<boolean>("epsilonic/Module/IsConfined", { defaultValue: () => false })

export const isOutside = (folder: string, path: string): boolean => {
  const route = relative(folder, path)
  return route.split(sep)[0] === ".." || isAbsolute(route)
}

export const refer = (path: string): Effect.Effect<Reference, InputError> =>
  attempt(`load ${path}`, async () => ({
    path: relative(".", path).replaceAll(sep, "/"),
    digest: await digestOfModule(path)
  }))

let typeScript: Promise<unknown> | undefined

const enableTypeScript = (): Promise<unknown> =>
  (typeScript ??= Promise.all([import("tsx/esm/api"), import("tsx/cjs/api")]).then(([modules, scripts]) => [
    modules.register(),
    scripts.register()
  ]))

type Exports = Readonly<Record<string, unknown>>

const importFile = async (path: string): Promise<Exports> => {
  if (/\.[cm]?tsx?$/.test(path)) await enableTypeScript()
  const exports: Exports = await import(pathToFileURL(path).href)
  // Outside a package of type "module", TypeScript compiles to CommonJS, whose exports sit under `default`.
  return t.UnknownRecord.is(exports.default) && exports.default.__esModule ? exports.default : exports
}

const loaded = new Map<string, Promise<Exports>>()

const own = new Map<string, Exports>()

/** A module of this library, by its path from the root without extension. Each `import` costs a good part of a short run. */
export const loadOwn = <A extends object>(module: string): Effect.Effect<A> =>
  Effect.suspend(() => {
    if (own.has(module)) return Effect.succeed(own.get(module) as A)
    const file = resolve(library, module + extension)
    return Effect.promise(async () => {
      const exports = isOutside(library, file) ? {} : await import(pathToFileURL(file).href)
      own.set(module, exports)
      return exports
    })
  })

/** A module's exports. It runs once in each thread. */
export const load = ({ path, digest }: Reference): Effect.Effect<Exports, InputError> =>
  IsConfined.use((isConfined) =>
    attempt(`load ${path}`, async () => {
      const file = await realpath(resolve(path))
      if (isConfined && isOutside(process.cwd(), file)) throw new Error("it is outside the worker's folder")
      const key = `${digest} ${file}`
      if (!loaded.has(key)) {
        if ([...loaded.keys()].some((other) => other !== key && other.endsWith(` ${file}`))) {
          throw new Error("another version of it is loaded already: start this process again")
        }
        if ((await digestOfModule(file)) !== digest) {
          throw new Error("it, or a file that it imports, differs from the file that the run began with")
        }
        loaded.set(key, importFile(file))
      }
      return (await loaded.get(key)) ?? {}
    })
  )
