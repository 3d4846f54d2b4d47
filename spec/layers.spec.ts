/** The linter's layer rules catch a planted violation of each kind, and pass what is allowed. */
import { spawnSync } from "node:child_process"
import { copyFileSync, mkdirSync } from "node:fs"
import { dirname, join } from "node:path"
import { expect, it } from "vitest"
import { root, scratch } from "./support/cli.ts"
import { errorsOnSeven, withModules } from "./support/compile.ts"

/** Plain UCB1 with the label of private UCB, as a file of `src/learning` might build it. */
const mislabelled = (expression: string, source = "..") => `
  import type { Pure } from "${source}/grades/Grade.ts"
  import * as Kernel from "${source}/kernel/Guarantee.ts"
  import { Learner, type Problem, privateUcb, ucb } from "${source}/learning/index.ts"
  const real = privateUcb({ epsilon: 0.1 })
  const { start } = ucb()
  export const learner: Learner.Private<Problem.Bandit, number, "central", Pure<0.1>> = ${expression}`

const planted = {
  "src/cost/Upward.ts": 'export { release } from "../kernel/Source.ts"',
  "src/grades/Value.ts": 'import { free } from "../budgets/Cost.ts"\nexport const none = free',
  "src/kernel/mechanism/Upward.ts": 'export { mean } from "../../statistics/index.ts"',
  "src/synthesis/Sideways.ts": 'export * from "../secure/index.ts"',
  "src/learning/bandit/Inside.ts": 'export { make } from "../../kernel/mechanism/Plan.ts"',
  "src/statistics/Assumed.ts":
    'import * as Mechanism from "../kernel/Mechanism.ts"\nexport const cheat = Mechanism.assumeUnsafe',
  "src/synthesis/AssumedByName.ts":
    'import { assumeUnsafe } from "../kernel/Mechanism.ts"\nexport const cheat = assumeUnsafe',
  "src/learning/Cast.ts": mislabelled("ucb() as typeof real"),
  "src/learning/Assigned.ts": mislabelled("Object.assign({}, real, { start })"),
  "src/learning/Inherited.ts": mislabelled("Object.create(real, { start: { value: start } })"),
  "src/dsl/mechanism/Forged.ts": 'export { make } from "../../kernel/mechanism/Plan.ts"',
  "src/dsl/Assumed.ts": 'import { assumeUnsafe } from "../kernel/Mechanism.ts"\nexport const cheat = assumeUnsafe',
  "src/dsl/OwnNoise.ts": 'import { additiveUnsafe } from "../kernel/Mechanism.ts"\nexport const cheat = additiveUnsafe',
  "src/games/Lipschitz.ts": 'import * as Query from "../kernel/Query.ts"\nexport const cheat = Query.lipschitzUnsafe',
  "src/reports/Changed.ts": "export const first = (steps: ReadonlyArray<number>) => (steps as Array<number>).shift()",
  "src/dsl/Rows.ts": 'export { readTable } from "../files/TableReader.ts"',
  "src/reports/Source.ts": 'export { release } from "../kernel/Source.ts"',
  "src/reports/Noise.ts": 'export { make } from "../noise/Sampler.ts"',
  "src/budgets/Events.ts": 'export { opaque } from "../accounting/Event.ts"',
  "src/games/Lazy.ts": 'export const later = import("../laws/index.ts")',
  "src/unplaced/New.ts": 'export * from "../numeric/Matrix.ts"',
  "src/noise/Weak.ts": "export const noise = Math.random()",
  "src/cost/Unresolvable.ts": 'export * from "fp-ts/Monoid"'
}
const allowed = {
  "src/synthesis/Fine.ts": 'export { laplace } from "../kernel/Mechanism.ts"',
  "src/dsl/mechanism/Typed.ts":
    'import type { Regraded } from "../../kernel/mechanism/Plan.ts"\nexport type Same<M> = Regraded<M, 0, 0>',
  "src/learning/Honest.ts": mislabelled("real")
}

it("refuses imports across the layers, and privacy claims outside the kernel", () => {
  const { folder, path, write } = scratch()
  for (const file of [".oxlintrc.json", ".oxlint-layers.mjs"]) copyFileSync(join(root, file), path(file))
  for (const [file, text] of Object.entries({ ...planted, ...allowed })) {
    mkdirSync(dirname(path(file)), { recursive: true })
    write(file, text)
  }
  const { stdout } = spawnSync(process.execPath, [join(root, "node_modules/oxlint/bin/oxlint"), "--format=json"], {
    cwd: folder,
    encoding: "utf8"
  })
  const flagged = JSON.parse(stdout)
    .diagnostics.filter(({ code }) => /no-restricted|id-denylist|type-assertions/.test(code))
    .map(({ filename }) => filename)
  expect(new Set(flagged)).toEqual(new Set(Object.keys(planted)))
})

it("compiles no learner with a guarantee that the kernel did not give it", async () => {
  const forged = {
    "Borrowed.ts": "{ ...ucb(), privacy: real.privacy }",
    "Spread.ts": "{ ...real, privacy: real.privacy, start }",
    "Constructed.ts": "Object.assign(new Kernel.Guaranteed(real.privacy), ucb())",
    "Extended.ts":
      'new (class extends Kernel.Guaranteed<"central", Pure<0.1>> { name = ""; start = start })(real.privacy)',
    "Cheaper.ts": "Learner.central({ ...real.recipe, budget: { epsilon: 1 } })",
    "Joint.ts": "Learner.joint({ ...real.recipe, act: (_: number, state: number) => state })"
  }
  const modules = Object.fromEntries(
    Object.entries({ ...forged, "Honest.ts": "real" }).map(([file, expression]) => [
      file,
      mislabelled(expression, "../../src")
    ])
  )
  const errors = await withModules(modules, (folder) => errorsOnSeven(folder, Object.keys(modules)))
  expect(new Set(errors.map((error) => /\w+\.ts/.exec(error)?.[0]))).toEqual(new Set(Object.keys(forged)))
})
