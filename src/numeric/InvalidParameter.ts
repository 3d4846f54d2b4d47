import * as Data from "effect/Data"

/** A public parameter is out of range. Constructors throw it; no data has been read and nothing is charged. */
export class InvalidParameter extends Data.TaggedError("InvalidParameter")<{
  readonly parameter: string
  readonly message: string
}> {}

const show = (value: unknown): string => (typeof value === "string" ? JSON.stringify(value) : String(value))

/** The error for a `parameter` that should be `expected` and is `value` if that is given. Never pass private data as `value`. */
export const invalid = (parameter: string, expected: string, ...value: [unknown?]): InvalidParameter =>
  new InvalidParameter({
    parameter,
    message: `${parameter} must be ${expected}${value.length > 0 ? `, but is ${show(value[0])}` : ""}`
  })

const requirement =
  (expected: string, holds: (value: number) => boolean) =>
  (parameter: string, value: unknown): number => {
    if (typeof value !== "number" || !holds(value)) throw invalid(parameter, expected, value)
    return value
  }

export const requireFinite = requirement("a finite number", Number.isFinite)
export const requirePositive = requirement("a finite number above 0", (x) => x > 0 && x < Infinity)
export const requireNonNegative = requirement("a finite number, 0 or more", (x) => x >= 0 && x < Infinity)
export const requireProbability = requirement("above 0 and below 1", (x) => x > 0 && x < 1)
export const requireDelta = requirement("0 or more and below 1", (x) => x >= 0 && x < 1)

/** Requires a whole number from `min` to `max`. */
export const requireInteger = (parameter: string, value: unknown, min = 1, max = Number.MAX_SAFE_INTEGER): number => {
  if (typeof value === "number" && Number.isInteger(value) && value >= min && value <= max) return value
  const range = max === Number.MAX_SAFE_INTEGER ? `${min} or more` : `from ${min} to ${max}`
  throw invalid(parameter, `a whole number, ${range}`, value)
}

/** Requires the reason that an escape hatch puts on receipts. */
export const requireReason = (reason: unknown): string => {
  if (typeof reason !== "string" || reason.trim() === "") throw invalid("reason", "a sentence", reason)
  return reason
}

/** Requires one of a few words. */
export const requireOneOf = <const Word extends string>(
  parameter: string,
  value: unknown,
  words: ReadonlyArray<Word>
): Word => {
  const word = words.find((candidate) => candidate === value)
  if (word === undefined) throw invalid(parameter, `one of ${words.map(show).join(", ")}`, value)
  return word
}

export const isInvalidParameter = (value: unknown): value is InvalidParameter =>
  value instanceof Error && "_tag" in value && value._tag === "InvalidParameter"
