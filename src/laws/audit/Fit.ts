/** Proposes probes for one pair of inputs from a first sample: rules, lists of whole outputs, and a fitted score. */
import type { Forecast } from "./Evidence.ts"
import { featuresOf, varyingPaths } from "./Features.ts"
import { cutsOf } from "./Levels.ts"
import { evaluate, type Measure } from "./Measure.ts"
import type { Probe } from "./Probe.ts"
import { rules } from "./Rules.ts"
import { fitScore } from "./Score.ts"
import { columnOf, rowHashes, type Table } from "./Table.ts"

const maxOutputs = 2048

/** The outputs that recur, ordered by how much likelier the first input makes them. */
const ranking = (tables: ReadonlyArray<Table>, paths: ReadonlyArray<string>): Measure | undefined => {
  const seen = new Map<number, { readonly side: number; readonly row: number; readonly counts: Array<number> }>()
  const hashes = tables.map((table) => rowHashes(table, paths))
  // Sorting finds the repeats without an entry for every output that is unique.
  const sorted = new Int32Array(2 * hashes[0].length)
  for (const [side, own] of hashes.entries()) sorted.set(own, side * own.length)
  sorted.sort()
  const recurring = new Set<number>()
  for (let at = 3; at < sorted.length; at++)
    if (sorted[at] === sorted[at - 3] && sorted[at] !== sorted[at + 1]) recurring.add(sorted[at])
  if (recurring.size === 0) return undefined
  for (const [side, own] of hashes.entries()) {
    for (let row = 0; row < own.length; row++) {
      const entry = seen.get(own[row])
      if (entry) entry.counts[side]++
      else if (recurring.has(own[row])) seen.set(own[row], { side, row, counts: [1 - side, side] })
    }
  }
  const outputs = [...seen]
    .map(([hash, { side, row, counts }]) => ({
      hash,
      side,
      row,
      surprise: Math.abs(counts[0] - counts[1]) / Math.sqrt(counts[0] + counts[1]),
      ratio: (counts[0] + 10) / (counts[1] + 10)
    }))
    .sort((a, b) => b.surprise - a.surprise)
    .slice(0, maxOutputs)
    .sort((a, b) => a.ratio - b.ratio)
  const columns = tables.map((table) => paths.map((path) => columnOf(table, path)))
  return {
    kind: "rank",
    paths,
    hashes: Int32Array.from(outputs, ({ hash }) => hash),
    values: Float64Array.from(outputs.flatMap(({ side, row }) => columns[side].map((column) => column[row])))
  }
}

/** `tables` are samples of equal size from the two inputs. */
export const fit = (tables: ReadonlyArray<Table>, forecast: Forecast): ReadonlyArray<Probe> => {
  const paths = varyingPaths(tables)
  if (paths.length === 0) return []
  const features = featuresOf(tables, paths)
  const simple = [...rules(features, 0, forecast), ...rules(features, 1, forecast)]
  const distinct = new Map(simple.map((probe) => [JSON.stringify([probe.guard, probe.measure]), probe]))
  const fitted = [ranking(tables, paths), fitScore(features)].flatMap((measure) =>
    measure ? [{ guard: [], measure, cuts: cutsOf(tables.map((table) => evaluate(measure, table))) }] : []
  )
  return [...distinct.values(), ...fitted]
}
