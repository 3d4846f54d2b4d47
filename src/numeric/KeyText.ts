/** The text that stands for a key, which depends on its value alone. */

const maxDepth = 8

const encode = (key: unknown, depth: number): string => {
  if (typeof key === "string") return JSON.stringify(key)
  if (typeof key === "number" && Math.abs(key) === Infinity) return key < 0 ? "-1e999" : "1e999"
  if (typeof key === "function" || typeof key === "symbol" || depth > maxDepth) throw new TypeError("not data")
  if (key === null || key === undefined) return "null"
  if (typeof key === "number" || typeof key === "bigint" || typeof key === "boolean") return String(key)
  if (key instanceof Date) return `@${key.getTime()}`
  if (Array.isArray(key)) return `[${key.map((member) => encode(member, depth + 1)).join()}]`
  const fields = Object.entries(key).sort(([a], [b]) => (a < b ? -1 : 1))
  if (fields.length === 0 && Object.getPrototypeOf(key) !== Object.prototype) throw new TypeError("not data")
  return `{${fields.map(([name, field]) => `${JSON.stringify(name)}:${encode(field, depth + 1)}`).join()}}`
}

/** One text for all keys that are equal by value, which is JSON if the key is. Undefined for what is not plain data. */
export const textOf = (key: unknown): string | undefined => {
  try {
    return encode(key, 0)
  } catch {
    return undefined
  }
}

export const isComposite = (key: unknown): boolean => typeof key === "object" && key !== null
