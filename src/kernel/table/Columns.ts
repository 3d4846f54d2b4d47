/** From rows to the columns of a block, and back. */
import { type Block, type Column, narrowed, valueAt } from "../../files/Block.ts"
import { copyOf, isShared } from "./Copy.ts"

const areNumbers = (values: ReadonlyArray<unknown>): values is ReadonlyArray<number> => {
  for (let row = 0; row < values.length; row++) if (typeof values[row] !== "number") return false
  return true
}

const columnOf = (values: ReadonlyArray<unknown>): Column =>
  areNumbers(values)
    ? { kind: "numbers", data: narrowed(new Float64Array(values)), blank: NaN }
    : { kind: "values", data: values }

const isRecord = (row: unknown): row is Record<string, unknown> =>
  !isShared(row) && Object.getPrototypeOf(row) === Object.prototype

/** Snapshots as a block: a column for each field if they all have the same ones, and otherwise whole. */
export const blockOf = (rows: ReadonlyArray<unknown>): Block => {
  const whole = (): Block => ({ length: rows.length, names: undefined, columns: [columnOf(rows)] })
  if (!isRecord(rows[0]) || Object.getOwnPropertySymbols(rows[0]).length > 0) return whole()
  const names = Object.keys(rows[0])
  const fields = names.map((): Array<unknown> => [])
  for (const row of rows) {
    if (!isRecord(row)) return whole()
    let column = 0
    for (const name in row) {
      if (name !== names[column]) return whole()
      fields[column++].push(row[name])
    }
    if (column < names.length) return whole()
  }
  return { length: rows.length, names, columns: fields.map(columnOf) }
}

const holdsObjects = (column: Column): boolean =>
  column.kind === "numbers" ? !isShared(column.blank) : column.kind !== "texts" && !column.data.every(isShared)

const isFlatList = (value: unknown): boolean => Array.isArray(value) && !isShared(value) && value.every(isShared)

/** As `valueAt`, for the column whose parts are in the variables d, and b, m, o or c. */
const expressionOf = (column: Column, n: number): string => {
  switch (column.kind) {
    case "numbers":
      return column.data instanceof Float64Array ? `(d${n}[row] === d${n}[row] ? d${n}[row] : b${n})` : `d${n}[row]`
    case "texts":
      return `d${n}.slice((row * m${n} | 0) + o${n}[row], ((row + 1) * m${n} | 0) + o${n}[row + 1])`
    case "coded":
      return `d${n}[c${n}[row]]`
    case "values":
      return `d${n}[row]`
  }
}

/** Hands `take` a fresh copy of each row from `from` up to `to`, with `extra` beside it. */
export type Loop<Row> = <Extra>(take: (row: Row, extra: Extra) => void, extra: Extra, from: number, to: number) => void

/** The ways to a block's rows. Each gives fresh copies. */
export interface Rows<out Row> {
  readonly rowAt: (row: number) => Row
  /**
   * The engine inlines a call only where it has seen one callee. A long pass therefore keeps a loop of its own for each
   * sink, in `own`, into which the callbacks are then inlined, and no row object is ever made.
   */
  readonly loopIn?: ((own: Map<string, unknown>) => Loop<Row>) | undefined
}

type Factory<A> = (columns: ReadonlyArray<Column>, copy: typeof copyOf) => A

const shared = new Map<string, unknown>()
const maxShared = 256
let copies = 0

/** Undefined where a page's security policy forbids compiling. */
const compiledIn = <A>(cache: Map<string, unknown>, source: string): Factory<A> | undefined => {
  if (!cache.has(source)) {
    if (cache.size === maxShared) cache.clear()
    try {
      // The number keeps the engine from taking it for an earlier copy.
      // oxlint-disable-next-line no-implied-eval
      cache.set(source, new Function("columns, copy", `${source} // ${copies++}`))
    } catch {
      cache.set(source, undefined)
    }
  }
  return cache.get(source) as Factory<A> | undefined
}

/**
 * A row is compiled to one object literal, which is several times faster than storing under computed keys. Only the
 * columns' names enter the code, as JSON strings.
 */
export const rowsOf = <Row>({ names, columns }: Block): Rows<Row> => {
  const values = columns.map((column, n) => {
    const value = expressionOf(column, n)
    if (!holdsObjects(column)) return value
    return column.kind === "values" && column.data.every(isFlatList) ? `${value}.slice()` : `copy(${value})`
  })
  const keyOf = (name: string): string => (name === "__proto__" ? '["__proto__"]' : JSON.stringify(name))
  const row = names ? `({ ${names.map((name, n) => `${keyOf(name)}: ${values[n]}`).join(", ")} })` : values[0]
  const parts = columns
    .map((_, n) => `const { data: d${n}, blank: b${n}, mean: m${n}, offsets: o${n}, codes: c${n} } = columns[${n}]`)
    .join("\n")
  const rowAt = compiledIn<Rows<Row>["rowAt"]>(shared, `${parts}\nreturn (row) => ${row}`)?.(columns, copyOf)
  if (rowAt === undefined) {
    return {
      rowAt: (at) => {
        const cells = columns.map((column) => copyOf(valueAt(column, at)))
        return (names ? Object.fromEntries(names.map((name, n) => [name, cells[n]])) : cells[0]) as Row
      }
    }
  }
  const loop = `return (take, extra, row, to) => {\n${parts}\nfor (; row < to; row++) take(${row}, extra) }`
  return { rowAt, loopIn: (own) => compiledIn<Loop<Row>>(own, loop)?.(columns, copyOf) ?? loopOver(rowAt) }
}

export const loopOver =
  <Row>(rowAt: (row: number) => Row): Loop<Row> =>
  (take, extra, from, to) => {
    for (let row = from; row < to; row++) take(rowAt(row), extra)
  }
