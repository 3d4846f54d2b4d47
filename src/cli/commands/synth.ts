import { randomInt } from "node:crypto"
import * as Effect from "effect/Effect"
import * as t from "io-ts"
import { count as wholeNumber, decode, fields, positive } from "../../io/Decode.ts"
import { InputError } from "../../io/InputError.ts"
import * as Output from "../../io/Output.ts"
import { readJson } from "../../io/Text.ts"
import { type Budget, Cost, Entropy, Source } from "../../index.ts"
import { requireInteger, requireOneOf } from "../../numeric/InvalidParameter.ts"
import {
  aim,
  Domain,
  dualQuery,
  type Fitted,
  ModelFile,
  mst,
  mwem,
  type OnProgress,
  type Shortfall,
  type Synthesiser,
  type Synthetic,
  Workload
} from "../../synthesis/index.ts"
import { groupCounts } from "../../synthesis/model/Link.ts"
import { maxRows } from "../../synthesis/Synthetic.ts"
import * as TableFile from "../../synthesis/TableFile.ts"
import { type Command, type Flag, forceFlag, type Invocation, numberFlag, refuseFlags } from "../Command.ts"
import { duration } from "../Streams.ts"
import * as SynthOutput from "../SynthOutput.ts"
import * as SynthSource from "../SynthSource.ts"
import { tableFlags } from "../TableFlags.ts"

const methods = ["aim", "mst", "mwem", "dualquery"] as const
const ignoredFlags = { aim: [], mst: ["workload"], mwem: ["max-cells"], dualquery: ["max-cells"] }

const names = t.array(t.string, "a list of columns")
const sets = t.array(
  t.union([names, fields({ columns: names }, { weight: positive, optional: t.boolean })]),
  "a list of sets of columns"
)

const ofDegree = fields({ degree: wholeNumber })

const readWorkload = Effect.fnUntraced(function* (path: string) {
  const content = yield* readJson(path, t.unknown)
  return yield* t.UnknownRecord.is(content) ? decode(ofDegree, content, path) : decode(sets, content, path)
})

const warnings: Readonly<Record<Shortfall["cause"], string>> = {
  lost: "Linked in the data, but with too few rows for each value to keep most of the link",
  coarse: "Measured only in blocks of neighbouring values, so any finer link is lost",
  noisy: "Measured with too much noise for the rows in a cell, so a link may be weak or lost",
  unmeasured: "Not measured, so kept only as far as other marginals imply"
}
const maxListed = 8

const shortfallLines = (shortfalls: ReadonlyArray<Shortfall>): ReadonlyArray<string> =>
  Object.entries(warnings).flatMap(([cause, warning]) => {
    const own = shortfalls
      .filter((each) => each.cause === cause)
      .map(({ columns, widths }) => `${columns.join(" × ")}${widths ? ` (blocks of ${widths.join(" × ")})` : ""}`)
    const more = own.length > maxListed ? ` and ${own.length - maxListed} more` : ""
    return own.length === 0 ? [] : `${warning}: ${own.slice(0, maxListed).join(", ")}${more}.`
  })

const synthesiserOf = Effect.fnUntraced(function* (
  invocation: Invocation,
  method: (typeof methods)[number],
  domain: Domain.Domain,
  budget: Budget
): Effect.fn.Return<Synthesiser<string, Budget, Synthetic & Partial<Fitted>>, InputError> {
  const path = invocation.flags.workload
  const onProgress: OnProgress = (done, seconds) =>
    invocation.progress(`${method}: ${Math.floor(100 * done)}%${seconds ? `, about ${duration(seconds)} left` : ""}`)
  const options = { maxModelCells: yield* numberFlag(invocation, "max-cells"), onProgress }
  yield* refuseFlags(invocation, ignoredFlags[method], `to ${method}`)
  if (method === "mst") return mst(domain, budget, options)
  const workload = Workload.marginals(domain, path === undefined ? {} : yield* readWorkload(path))
  if (method === "aim") return aim(domain, budget, { ...options, workload })
  return method === "mwem" ? mwem(workload, budget, options) : dualQuery(workload, budget, options)
})

const rowsFlag = (invocation: Invocation, domain: Domain.Domain): Effect.Effect<number | undefined, InputError> =>
  Effect.map(numberFlag(invocation, "rows"), (count) =>
    count === undefined ? count : requireInteger("--rows", count, 0, maxRows(domain))
  )

const releaseFlags: Readonly<Record<string, Flag>> = {
  domain: { value: "D.json", description: "the public description of each column; required for DATA" },
  epsilon: { value: "E", description: "the ε of this release; required for DATA" },
  delta: { value: "D", description: "its δ, or 0 for pure privacy; required for DATA" },
  method: { value: "M", description: "aim (the default), mst, mwem or dualquery" },
  workload: {
    value: "W.json",
    description: 'the sets of columns that matter, or {"degree": 2} for all pairs; by default, all triples'
  },
  "max-cells": { value: "N", description: "the size cap of the model of aim or mst" },
  person: { value: "COLUMN", description: "protect all the rows that share a key in this column" },
  "max-rows": { value: "N", description: "with --person, the most rows of one person that count" },
  "save-model": { value: "MODEL", description: "also save the fitted model, to draw more rows from" },
  ledger: { value: "FILE", description: "charge the release to this ledger, which is made on first use" },
  "total-epsilon": { value: "E", description: "the whole ε of a new ledger; by default, this release's" },
  "total-delta": { value: "D", description: "the whole δ of a new ledger" },
  ...tableFlags
}

const release: Command["run"] = Effect.fnUntraced(function* (invocation) {
  const { flags } = invocation
  const { domain: domainPath = "", out = "", ledger, "save-model": model } = flags
  const absent = ["domain", "epsilon", "delta"].find((name) => flags[name] === undefined)
  if (absent !== undefined) {
    return yield* new InputError({
      message: `--${absent} ${releaseFlags[absent].value} is required, unless --from-model is given`
    })
  }
  yield* refuseFlags(invocation, ["seed"], "without --from-model: the noise of a release is never seeded")
  const method = requireOneOf("--method", flags.method?.toLowerCase() ?? "aim", methods)
  const budget = {
    epsilon: (yield* numberFlag(invocation, "epsilon")) ?? 0,
    delta: (yield* numberFlag(invocation, "delta")) ?? 0
  }
  const domain = yield* Domain.fromFile(domainPath)
  const count = yield* rowsFlag(invocation, domain)
  const table = yield* SynthSource.describe(invocation, domain)
  const mechanism = (yield* synthesiserOf(invocation, method, domain, budget))(table.rows)
  const output = yield* SynthOutput.secure(invocation, domain, count)
  const source = yield* table.open(budget)

  // The key's column, which comes last, is not copied.
  const { length } = domain.names
  const header = source.header && {
    names: source.header.names.slice(0, length),
    positions: source.header.positions.slice(0, length)
  }
  const { result, rows } = yield* output.deliver(
    Cost.format(budget),
    Effect.provide(Source.release(source, mechanism), Entropy.secure),
    (codes) => TableFile.render(domain, codes, header),
    header
  )

  const left = ledger === undefined ? undefined : yield* Source.remaining(source)
  const remaining = left && { epsilon: 0, delta: 0, ...left, _tag: undefined }
  const measurements = result.measurements?.map(({ columns, widths, groups, deviation }) => ({
    columns,
    ...(groups ? { groups: groupCounts(groups) } : { widths }),
    deviation
  }))
  const { shortfalls } = result
  return {
    json: {
      spent: budget,
      remaining,
      rows,
      method,
      out,
      model,
      neighbours: source.neighbours,
      measurements,
      shortfalls
    },
    text: [
      `Wrote ${rows} synthetic rows to ${out}, by ${method}${measurements ? ` from ${measurements.length} noisy marginals` : ""}.`,
      ...shortfallLines(shortfalls ?? []),
      ...(model === undefined
        ? []
        : [`Saved the model to ${model}. With --from-model, it gives more rows at no cost.`]),
      `Spent ${Cost.format(budget)}, for neighbours that add or remove ${table.unit}.`,
      left
        ? `The ledger ${ledger} has ${Cost.format(left)} left.`
        : "No ledger was kept: each run spends its budget again."
    ].join("\n")
  }
}, Effect.scoped)

const draw: Command["run"] = Effect.fnUntraced(function* (invocation) {
  const [model] = invocation.operands
  // Whoever asks for more rows wants other rows.
  const { out = "", force, seed = String(randomInt(1, 2 ** 32)) } = invocation.flags
  yield* refuseFlags(invocation, Object.keys(releaseFlags), "to a saved model")
  const saved = yield* ModelFile.read(model)
  const count = yield* rowsFlag(invocation, saved.domain)
  const { save } = yield* Output.reserve(out, 0, { force: force !== undefined, inputs: [model] })
  const codes = saved.codes({ count, seed })
  yield* save(TableFile.render(saved.domain, codes, saved.header, seed))
  const rows = codes[0].length
  return {
    json: { rows, out, model, seed },
    text: `Wrote ${rows} synthetic rows to ${out}, from ${model} with the seed ${seed}.\nNothing was spent.`
  }
}, Effect.scoped)

export const command: Command = {
  operands: ["DATA|MODEL"],
  flags: {
    out: { value: "OUT.csv", description: "where the synthetic table goes", required: true },
    force: forceFlag,
    rows: { value: "N", description: "how many rows to write; by default, a private estimate of the input's" },
    "from-model": { description: "draw the rows from a saved MODEL, which needs no data and no budget" },
    seed: { value: "S", description: "with --from-model, the same seed gives the same rows; by default, a new one" },
    ...releaseFlags
  },
  run: (invocation) => (invocation.flags["from-model"] === undefined ? release(invocation) : draw(invocation))
}
