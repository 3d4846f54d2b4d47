/** Standard output holds the result alone. Standard error holds all else, and nothing depends on its being read. */
import { fstatSync, writeFileSync } from "node:fs"
import { messageOf } from "../io/Message.ts"

/** Writes a line on standard error. It must not depend on private data. */
export const say = (line: string): void => {
  process.stderr.write(`${process.stderr.isTTY ? "\x1b[K" : ""}${line}\n`)
}

/** A time that is left, in words. */
export const duration = (seconds: number): string =>
  seconds < 100
    ? `${Math.ceil(seconds)} s`
    : seconds < 6000
      ? `${Math.round(seconds / 60)} min`
      : `${(seconds / 3600).toFixed(1)} h`

/** Gives a way to show a line that the next one replaces, at most a few times a second. */
export const progressLine = (): ((line: string) => void) => {
  const { stderr } = process
  let shownAt = -Infinity
  return (line) => {
    if (performance.now() - shownAt < (stderr.isTTY ? 100 : 2000)) return
    shownAt = performance.now()
    stderr.write(stderr.isTTY ? `\x1b[K${line}\r` : `${line}\n`)
  }
}

/** Sends whatever a module prints to standard error, and gives the one way left to print on standard output. */
export const takeStreams = (): ((text: string) => Promise<void>) => {
  const { stdout, stderr } = process
  const write = stdout.write.bind(stdout)
  stdout.write = stderr.write.bind(stderr)
  for (const stream of [stdout, stderr]) stream.on("error", () => {})
  return async (text) => {
    if (stderr.isTTY) stderr.write("\x1b[K")
    try {
      // Node's stream for a file takes a write that was cut short for a whole one.
      if (fstatSync(stdout.fd).isFile()) writeFileSync(stdout.fd, `${text}\n`)
      else await new Promise((resolve, reject) => write(`${text}\n`, (error) => (error ? reject : resolve)(error)))
    } catch (cause) {
      throw new Error(`cannot write the result to standard output: ${messageOf(cause)}`)
    }
  }
}
