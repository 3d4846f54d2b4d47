/** Public bounds on a value, and the grid on which values within them are summed. */
import type { Integers } from "../../noise/Integers.ts"
import { invalid, requireFinite, requirePositive } from "../../numeric/InvalidParameter.ts"
import { numberFrom } from "../../numeric/NumberFrom.ts"
import type { Rounding } from "../../reports/Rounding.ts"
import type { Neighbours } from "../Neighbours.ts"
import { withinRange } from "./Gate.ts"
import type { Pipeline } from "./Pipeline.ts"
import { gridBits } from "./Totals.ts"

/** The public range to which each value is clamped. It must not be taken from the data. */
export interface Bounds {
  readonly min: number
  readonly max: number
  /** The sum is rounded to a multiple of this. By default, a power of two about a billionth of the larger bound. */
  readonly step?: number
  /** Stands in for anything but a finite number. By default such a value contributes nothing. */
  readonly fallback?: number
}

/** The finest grid on which `magnitude` is at most 2^30 steps. */
export const gridFor = (parameter: string, magnitude: number): number => {
  if (!(magnitude >= 1e-100 && magnitude <= 1e100)) throw invalid(parameter, "from 1e-100 to 1e100 in size", magnitude)
  const grid = 2 ** (Math.ceil(Math.log2(magnitude)) - gridBits)
  return magnitude / grid > 2 ** gridBits ? 2 * grid : grid
}

/**
 * Values are added on the finest grid that divides the step by a power of two, and only the total is rounded to the
 * step, lest many small values vanish. Rounding keeps order and commutes with whole steps, so totals that differ by
 * `low` to `high` whole steps still do so afterwards.
 */
export interface Quantiser {
  readonly grid: number
  /** The least and greatest terms in steps of the grid, 0 included if a row can give nothing. */
  readonly low: number
  readonly high: number
  readonly rounding: Rounding
  /** The whole term for anything that a callback returns, or NaN if it contributes nothing. */
  readonly term: (value: unknown) => number
  /** Sums of terms, in steps of the grid. */
  readonly inSteps: (sums: Integers) => Integers
}

export const quantiser = (
  bounds: Bounds,
  pipeline: Pick<Pipeline<never, unknown, Neighbours>, "exchanges" | "canDrop">
): Quantiser => {
  const min = requireFinite("min", bounds.min)
  const max = requireFinite("max", bounds.max)
  if (min >= max) throw invalid("max", `above min (${min})`, max)
  const finest = gridFor(Math.abs(min) > Math.abs(max) ? "min" : "max", Math.max(Math.abs(min), Math.abs(max)))
  const grid = bounds.step === undefined ? finest : requirePositive("step", bounds.step)
  if (grid < finest) throw invalid("step", `at least ${finest} for these bounds`, grid)
  let bits = 0
  while (bits < 52 && grid / 2 ** (bits + 1) >= finest) bits++
  const termsPerStep = 2 ** bits
  const termsPerUnit = termsPerStep / grid
  const rounded = (value: number): number => Math.floor(value * termsPerUnit + 0.5)
  const least = rounded(min)
  const greatest = rounded(max)
  const termOf = (value: number): number => withinRange(rounded(value), least, greatest)

  // A replaced row cannot vanish, so there "nothing" is the value within the bounds that is nearest to 0.
  const alwaysPresent = pipeline.exchanges && !pipeline.canDrop
  const declared = bounds.fallback === undefined ? undefined : requireFinite("fallback", bounds.fallback)
  if (declared !== undefined && (declared < min || declared > max)) {
    throw invalid("fallback", `from ${min} to ${max}`, declared)
  }
  const fallback = declared !== undefined ? termOf(declared) : alwaysPresent ? termOf(0) : NaN
  const low = Math.floor(least / termsPerStep)
  const high = Math.ceil(greatest / termsPerStep)
  return {
    grid,
    low: alwaysPresent ? low : Math.min(0, low),
    high: alwaysPresent ? high : Math.max(0, high),
    rounding: { once: bits === 0 ? 0 : 0.5, perValue: 0.5 / termsPerStep },
    term: (value) => {
      const number = numberFrom(value)
      return Number.isFinite(number) ? termOf(number) : fallback
    },
    inSteps: (sums) => {
      if (bits === 0) return sums
      if (sums instanceof Float64Array) return sums.map((sum) => Math.round(sum / termsPerStep) + 0)
      return sums.map((sum) => (sum + BigInt(termsPerStep / 2)) >> BigInt(bits))
    }
  }
}

/** How far one value more, or one exchanged, moves a sum of such terms. At least one step, so that there is noise. */
export const termSensitivity = ({ low, high }: Quantiser, exchanges: boolean): number =>
  Math.max(1, exchanges ? high - low : Math.max(-low, high))
