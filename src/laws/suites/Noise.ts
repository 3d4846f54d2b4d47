/** The laws of a user's own noise: that it keeps the guarantee which they state for it. */
import * as Cost from "../../budgets/Cost.ts"
import type { Budget } from "../../grades/Grade.ts"
import { drawOf, type OwnNoise, type Scale } from "../../kernel/mechanism/OwnNoise.ts"
import { requireInteger } from "../../numeric/InvalidParameter.ts"
import { leastSatisfying } from "../../numeric/Search.ts"
import { privacy } from "../audit/Audit.ts"
import { AuditError } from "../audit/AuditError.ts"
import { forEach, refuted } from "../check/Property.ts"
import { divergence } from "../exact/Divergence.ts"
import { type Distribution, walk } from "../exact/Walk.ts"
import { requireKeys } from "../Keys.ts"
import * as Law from "../Law.ts"
import { figure, show } from "../Show.ts"
import * as Suite from "../Suite.ts"
import type { Check, Run } from "../Trial.ts"
import { passed, type Verdict } from "../Verdict.ts"

/** The query that noise is tried for, and how hard it is tried. */
export interface NoiseOptions {
  /** In whole steps: 3 unless told otherwise. */
  readonly sensitivity?: number
  /** The number of entries: 1 for noise that hides a shift of one entry, and otherwise 2, unless told otherwise. */
  readonly size?: number
  /** The most runs on one input, where the noise has too many choices to walk: 20,000 unless told otherwise. */
  readonly samples?: number
}

type Vector = ReadonlyArray<number>

/** Shifts of one entry, from the least to the greatest, and the greatest shifts that are spread over all entries. */
const shiftsFor = ({ shift }: OwnNoise, { sensitivity, size }: Scale): ReadonlyArray<Vector> => {
  const vectorOf = (entry: (at: number) => number): Vector => Array.from({ length: size }, (_, at) => entry(at))
  const single = [1, Math.ceil(sensitivity / 2), sensitivity].map((steps) => vectorOf((at) => (at === 0 ? steps : 0)))
  const even = {
    entry: single[2].toReversed(),
    L1: vectorOf((at) => Math.floor((sensitivity + at) / size)),
    L2: vectorOf(() => Math.floor(sensitivity / Math.sqrt(size))),
    LInf: vectorOf(() => sensitivity)
  }[shift]
  const all = [...single, even, even.map((steps, at) => (at % 2 === 0 ? steps : 0 - steps))]
  return [...new Map(all.map((vector) => [vector.join(), vector])).values()].filter((vector) => vector.some(Boolean))
}

/** Points of the curve where a test has something to see: at its top, and where it has fallen to shares of that. */
const claimsOn = (curve: (epsilon: number) => number): ReadonlyArray<Budget> => {
  const [top, floor] = [curve(0), curve(700)]
  const fallenTo = (share: number): number =>
    leastSatisfying((epsilon) => epsilon >= 700 || curve(epsilon) <= floor + share * (top - floor))
  return [0, ...(top > floor ? [0.5, 0.1].map(fallenTo) : [])].map((epsilon) => ({
    epsilon,
    delta: Math.min(curve(epsilon), 1 - 1e-9)
  }))
}

const moved = (values: Vector, shift: Vector): Vector => values.map((value, at) => value + shift[at])

/** Past this much unexplored probability, an audit sees more than a walk does. */
const mostUnseen = 1e-3

/** Holds the chances of the noise, each of whose values is in JSON, against the same chances shifted. */
const exactVerdict = (own: Distribution, shifts: ReadonlyArray<Vector>, claim: Budget): Verdict => {
  const at = { epsilon: claim.epsilon ?? 0, delta: claim.delta ?? 0, slack: 0 }
  const shifted = (shift: Vector): Distribution => ({
    ...own,
    masses: new Map(Array.from(own.masses, ([values, mass]) => [moved(JSON.parse(values), shift).join(), mass]))
  })
  const origin = shifted(shifts[0].map(() => 0))
  for (const shift of shifts) {
    const other = shifted(shift)
    for (const { delta, rhoLower } of [divergence(origin, other, at), divergence(other, origin, at)]) {
      if (claim.rho === undefined ? delta.lower <= at.delta : rhoLower <= claim.rho) continue
      const found = claim.rho === undefined ? `δ ≥ ${figure(delta.lower)}` : `ρ ≥ ${figure(rhoLower)}`
      const message = `the claim is ${Cost.format(claim)}; exactly, a shift by ${show(shift)} has ${found}`
      return { status: "refuted", message, counterexample: shift }
    }
  }
  return passed(`no violation of ${Cost.format(claim)} found, with probability ${figure(own.unexplored)} unexplored`)
}

/** Tests noise for `Mechanism.additiveUnsafe` against its cost and its curve: exactly if it can, and else by an audit. */
export const noise = (own: OwnNoise, options: NoiseOptions = {}): Suite.Suite => {
  requireKeys("the options", options, ["sensitivity", "size", "samples"])
  const scale = {
    sensitivity: requireInteger("sensitivity", options.sensitivity ?? 3),
    size: requireInteger("size", options.size ?? (own.shift === "entry" ? 1 : 2), 1, 1000)
  }
  const once = ({ sampler }: Run): Vector => Array.from<number | bigint, number>(drawOf(own, sampler, scale), Number)
  let walked: Promise<Distribution> | undefined
  const keeps =
    (claim: Budget, factor = 1): Check =>
    async (trial) => {
      const shifts = shiftsFor(own, scale).map((shift) => shift.map((steps) => factor * steps))
      const chances = await (walked ??= walk(once, { tolerance: 1e-7, maxPaths: 30_000 }, {}))
      const thrown = [...chances.masses.keys()].find((output) => !output.startsWith("["))
      if (thrown !== undefined) throw new AuditError({ reason: "threw", message: `the draw gave ${thrown}` })
      if (chances.unexplored <= mostUnseen && !trial.twin && claim.mu === undefined)
        return exactVerdict(chances, shifts, claim)
      const pairs = shifts.map((shift) => [shift.map(() => 0), shift] as const)
      const target = { run: (totals: Vector, run: Run) => moved(once(run), totals), pairs, claim }
      return privacy(target, { samples: options.samples, shrink: false })(trial)
    }
  const { curve } = own
  const claims = curve ? claimsOn((epsilon) => curve(epsilon, scale)) : []
  const tooFar = forEach([...claims, own.cost], (claim) => keeps(claim, 4))
  return Suite.make("noise", [
    Law.make("cost", "shifts up to the sensitivity keep its cost", keeps(own.cost)),
    ...(curve ? [Law.make("curve", "they keep its curve", forEach(claims, keeps))] : []),
    Law.make("twin", "shifts four times as long are caught", refuted(tooFar))
  ])
}
