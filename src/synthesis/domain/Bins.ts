/** Columns of numbers in bins. A bin holds its start and not its end, except that the last holds the maximum. */
import { decimalPoints } from "../../maths/Edges.ts"
import { invalid, requireFinite, requireInteger } from "../../numeric/InvalidParameter.ts"
import type { Numbers, Range, Value } from "./Description.ts"
import { asNumber, boundsOf, maxSize, type Values } from "./Values.ts"

const defaultBins = 32

/** An edge that a program worked out, such as 3 × 0.1, stands for the short decimal beside it. */
const asMeant = (edge: number): number => {
  const short = Number(edge.toPrecision(12))
  return !Number.isInteger(edge) && Math.abs(short - edge) <= 2 ** -50 * Math.abs(edge) ? short : edge
}

const edgesOf = (name: string, { min, max, bins, integer }: Numbers, end: number): ReadonlyArray<number> => {
  if (typeof bins !== "object") {
    const asked = bins ?? (integer && end - min <= 128 ? end - min : defaultBins)
    return decimalPoints(min, end, requireInteger(`the bins of ${name}`, asked, 1, maxSize))
  }
  if (bins.every((edge, at) => edge >= min && edge <= end && !(edge <= bins[at - 1]))) return bins.map(asMeant)
  throw invalid(`the bins of ${name}`, `in rising order from ${min} to ${max}`, bins.join(", "))
}

/**
 * A bin is split where one of `selections` starts or ends, so that each selects whole bins. `read` gives the number
 * that a cell or a bound stands for, or NaN.
 */
export const binned = (
  name: string,
  description: Numbers,
  selections: ReadonlyArray<Value | Range>,
  read: (cell: unknown) => number = asNumber
): Values => {
  const { min, max, integer: isWhole = false } = description
  const end = requireFinite(`the max of ${name}`, max) + (isWhole ? 1 : 0)
  if (!(end > requireFinite(`the min of ${name}`, min) && end - min < Infinity)) {
    throw invalid(`the max of ${name}`, `above its min (${min})`, max)
  }
  if (isWhole && !(Number.isSafeInteger(min) && Number.isSafeInteger(end))) {
    throw invalid(`the bounds of ${name}`, "whole numbers", `${min} and ${max}`)
  }
  const bounds = (selected: Value | Range): readonly [number, number] =>
    boundsOf(name, selected, { min, end, isWhole, read })
  const inner = [...edgesOf(name, description, end), ...selections.flatMap(bounds)]
    .map((edge) => (isWhole ? Math.ceil(edge) : edge))
    .filter((edge) => edge > min && edge < end)
  const edges = [min, ...new Set(inner), end].sort((a, b) => a - b)
  const size = edges.length - 1

  const nearest = (value: number): number => {
    let low = 0
    for (let high = size - 1; low < high; ) {
      const middle = (low + high + 1) >> 1
      if (edges[middle] <= value) low = middle
      else high = middle - 1
    }
    return Number.isNaN(value) ? -1 : low
  }
  return {
    size,
    kind: "numbers",
    locate: (cell) => {
      const value = read(cell)
      return value >= min && value <= max ? nearest(value) : -1
    },
    standIn: (cell, fallback) => (fallback >= 0 ? fallback : nearest(read(cell))),
    decode: (code, position) => {
      const start = edges[code]
      const width = edges[code + 1] - start
      if (isWhole) return start + Math.floor(position * width)
      // Digits beyond a hundredth of the bin would be noise that looks like precision.
      const places = Math.min(100, Math.max(0, 2 - Math.floor(Math.log10(width))))
      const value = Number((start + position * width).toFixed(places))
      return value >= start && value < edges[code + 1] ? value : start
    },
    span: (selected) => {
      const [from, to] = bounds(selected)
      return [nearest(from), to === end ? size : nearest(to)]
    }
  }
}
