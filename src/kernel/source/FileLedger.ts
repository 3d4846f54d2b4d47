/**
 * A ledger in a file that any number of processes may share, with no lock to be left behind by a crash.
 *
 * A charge is appended as a record that names its position and the digest of the record before it. Appends are atomic,
 * so all readers see the same order: the first record for a position wins, and a writer that lost checks the budget
 * again. A write that was cut short is no record, and its answer was never computed. After a win the first line's mark
 * is moved to the record, so that a file which later loses or spoils it is found out.
 */
import { randomUUID } from "node:crypto"
import * as fs from "node:fs"
import { dirname, resolve } from "node:path"
import * as Effect from "effect/Effect"
import * as Cost from "../../budgets/Cost.ts"
import * as ExactCost from "../../cost/ExactCost.ts"
import { reasonOf } from "../../io/InputError.ts"
import { LedgerError } from "../Errors.ts"
import type { Neighbours } from "../Neighbours.ts"
import type { Ledger, Purpose, Receipt } from "./Ledger.ts"
import {
  Charge,
  digestOf,
  load,
  Mark,
  markLength,
  markLine,
  Opening,
  Position,
  parse,
  recordLine,
  recordStart,
  sealed,
  store,
  versionFor,
  versions
} from "./LedgerFormat.ts"
import { refusalOf } from "./PrivacyFilter.ts"

const withFile = <A>(path: string, flags: number | string, use: (file: number) => A): A => {
  const file = fs.openSync(path, flags)
  try {
    return use(file)
  } finally {
    fs.closeSync(file)
  }
}

const readAt = (file: number, position: number, length: number): Buffer => {
  const bytes = Buffer.alloc(length)
  return bytes.subarray(0, fs.readSync(file, bytes, 0, length, position))
}

/** The file appears whole or not at all, and never replaces one that another process made first. */
const create = (path: string, budget: ExactCost.ExactCost, neighbours: Neighbours): void => {
  const { line, digest } = recordLine({ at: 0, after: "", id: randomUUID(), budget: store(budget), neighbours })
  const draft = `${path}.${randomUUID()}.tmp`
  try {
    fs.writeFileSync(draft, markLine(digest, versionFor(budget)) + line, { flush: true })
    fs.linkSync(draft, path)
    if (process.platform !== "win32") withFile(dirname(path), "r", fs.fsyncSync)
  } catch (cause) {
    if (!fs.existsSync(path)) throw cause
  } finally {
    fs.rmSync(draft, { force: true })
  }
}

/** The records of one file, read up to where it ended last time. */
class Journal {
  readonly receipts: Array<Receipt> = []
  remaining: ExactCost.ExactCost
  readonly #positions = new Map<string, number>()
  #last = ""
  #version = 0
  #offset = markLength

  readonly #path: string
  readonly #budget: ExactCost.ExactCost
  readonly #neighbours: Neighbours

  constructor(path: string, budget: ExactCost.ExactCost, neighbours: Neighbours) {
    this.#path = path
    this.#budget = this.remaining = budget
    this.#neighbours = neighbours
  }

  #refuse(problem: string): never {
    throw new LedgerError({ message: `the ledger ${this.#path} ${problem}` })
  }

  #damaged(detail: string): never {
    return this.#refuse(`is damaged (${detail}): restore it from a copy, since a new one would forget what was spent`)
  }

  catchUp(): void {
    withFile(this.#path, "r", (file) => {
      // The mark is read first: the record that it names is then certainly in what is read next.
      const firstLine = (): string => readAt(file, 0, 256).toString().split("\n", 1)[0]
      const text = firstLine()
      const mark = parse(text)
      if (!Mark.is(mark)) return this.#damaged("it does not start as a ledger does")
      if (!versions.includes(mark.version))
        this.#refuse(`has format version ${mark.version}, and this release reads ${versions.join(" and ")}`)
      this.#version = mark.version
      const unread = fs.fstatSync(file).size - this.#offset
      if (unread < 0) this.#damaged("it has shrunk")
      const bytes = readAt(file, this.#offset, unread)
      for (const line of bytes.toString().split("\n")) this.#take(line)
      // A last line without its end may still be being written, so it is read again next time.
      this.#offset += bytes.lastIndexOf("\n") + 1
      if (this.#positions.has(mark.seen)) return
      // A mark that was read while it was being moved is half of each.
      if (firstLine() === text) this.#damaged("a record is missing")
      this.catchUp()
    })
  }

  #take(line: string): void {
    const [, body, digest] = sealed.exec(line) ?? []
    if (body === undefined) {
      const text = line.replaceAll("\0", "")
      if (!recordStart.startsWith(text.slice(0, recordStart.length))) this.#damaged("a line is not a record")
      return
    }
    const record = parse(`${body}}`)
    if (digestOf(body) !== digest || !Position.is(record)) return this.#damaged("a record fails its checksum")
    if (record.at < this.#positions.size) return
    if (record.at > this.#positions.size || record.after !== this.#last) this.#damaged("a record is missing")
    if (record.at === 0 && Opening.is(record)) this.#checkTerms(load(record.budget), record.neighbours)
    else if (record.at > 0 && Charge.is(record)) {
      const { cost, plan, entropy, assumptions } = record
      this.remaining = ExactCost.subtract(this.remaining, load(cost))
      this.receipts.push({ cost: ExactCost.toCost(load(cost)), plan, entropy, assumptions })
    } else this.#damaged("a record lacks a field")
    this.#positions.set(digest, record.at)
    this.#last = digest
  }

  #checkTerms(budget: ExactCost.ExactCost, neighbours: string): void {
    if (this.#version !== versionFor(budget)) this.#damaged(`its budget is not of format version ${this.#version}`)
    // A stored budget may have been cut at its 15th digit from the very number that is now read as a shorter one.
    const least = ExactCost.share(this.#budget, 1e14 - 1, 1e14)
    if (ExactCost.fits(budget, this.#budget) && ExactCost.fits(least, budget) && neighbours === this.#neighbours) return
    const terms = (loss: ExactCost.ExactCost, relation: string): string =>
      `${Cost.format(ExactCost.toCost(loss))} for "${relation}" neighbours`
    this.#refuse(`holds a budget of ${terms(budget, neighbours)}, not ${terms(this.#budget, this.#neighbours)}`)
  }

  /** Appends a charge after the last record read. False if another process got there first. */
  append(price: ExactCost.ExactCost, purpose: Purpose): boolean {
    const position = { at: this.#positions.size, after: this.#last, id: randomUUID() }
    const { line, digest } = recordLine({ ...position, cost: store(price), ...purpose })
    const write = (): void =>
      withFile(this.#path, fs.constants.O_WRONLY | fs.constants.O_APPEND, (file) => {
        if (fs.writeSync(file, line) < Buffer.byteLength(line)) this.#refuse("could not take a whole record")
        fs.fsyncSync(file)
      })
    try {
      write()
    } catch {
      // The record may stand though its sync failed, and would then buy nothing. A second copy counts only if it does not.
      write()
    }
    this.catchUp()
    if (!this.#positions.has(digest)) return false
    try {
      withFile(this.#path, "r+", (file) => fs.writeSync(file, markLine(digest, this.#version), 0))
    } catch {
      // The charge is on the disk, so its release goes ahead. A mark that lags is what a crash leaves too.
    }
    return true
  }
}

const onFile = <A>(path: string, use: () => A): Effect.Effect<A, LedgerError> =>
  Effect.try({
    try: use,
    catch: (cause) =>
      cause instanceof LedgerError
        ? cause
        : new LedgerError({ message: `cannot use the ledger ${path}: ${reasonOf(cause)}` })
  })

export const openLedger = (
  path: string,
  budget: ExactCost.ExactCost,
  neighbours: Neighbours
): Effect.Effect<Ledger, LedgerError> =>
  onFile(path, () => {
    if (!fs.existsSync(path)) create(path, budget, neighbours)
    const journal = new Journal(resolve(path), budget, neighbours)
    journal.catchUp()
    const current = <A>(read: () => A): Effect.Effect<A, LedgerError> =>
      onFile(path, () => {
        journal.catchUp()
        return read()
      })
    return {
      charge: (price, purpose) =>
        Effect.flatMap(
          current(() => {
            for (;;) {
              const refusal = refusalOf(price, journal.remaining)
              if (refusal || journal.append(price, purpose())) return refusal
            }
          }),
          (refusal) => (refusal ? Effect.fail(refusal) : Effect.void)
        ),
      remaining: current(() => journal.remaining),
      receipts: current(() => [...journal.receipts])
    }
  })

/** The budget that an existing ledger was opened with, or undefined if there is no such file. */
export const budgetOf = (path: string): Effect.Effect<ExactCost.ExactCost | undefined, LedgerError> =>
  onFile(path, () => {
    if (!fs.existsSync(path)) return undefined
    const opening = parse(
      withFile(
        path,
        "r",
        (file) =>
          readAt(file, markLength + 1, 4096)
            .toString()
            .split("\n", 1)[0]
      )
    )
    return Opening.is(opening) ? load(opening.budget) : undefined
  })
