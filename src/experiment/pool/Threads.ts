/** Jobs on this machine's worker threads. */
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import * as Semaphore from "effect/Semaphore"
import { startWorker } from "../../io/Worker.ts"
import { reasonOf } from "../../io/InputError.ts"
import type { Job, News, Reply, Send } from "./Task.ts"
import { extension } from "../Digest.ts"
import type { Message, Order } from "./Thread.ts"

const patienceMilliseconds = 1000

class Thread {
  /** Why it takes no more jobs. */
  failure: string | undefined
  readonly #worker = startWorker(new URL(`Thread${extension}`, import.meta.url))
  readonly #exited = new Promise((resolve) => this.#worker.once("exit", resolve))
  #listener: ((news: News) => void) | undefined

  constructor() {
    this.#worker
      .on("message", (message: Message) =>
        "spoilt" in message ? this.#spoil(message.spoilt) : this.failure === undefined && this.#listener?.(message)
      )
      .on("error", (cause) => this.#spoil(`a worker thread stopped: ${reasonOf(cause)}`))
      .on("exit", () => this.#spoil("a worker thread stopped"))
  }

  #spoil(failure: string): void {
    this.#listener?.({ failure: (this.failure ??= failure) })
  }

  /** What spoilt the thread while it was idle fails its next job, so that it is not lost. */
  run(job: Job, isConfined: boolean, onShare?: (share: number) => void): Effect.Effect<Reply> {
    return Effect.callback((resume) => {
      if (this.failure !== undefined) return resume(Effect.succeed({ failure: this.failure }))
      this.#listener = (news) => ("share" in news ? onShare?.(news.share) : resume(Effect.succeed(news)))
      this.#worker.postMessage({ job, isConfined } satisfies Order)
    })
  }

  /** It is asked first, since Node can abort the whole process if a thread is terminated while it loads a module. */
  async end(): Promise<void> {
    this.#worker.postMessage("end" satisfies Order)
    const timer = setTimeout(() => this.#worker.terminate(), patienceMilliseconds)
    await this.#exited
    clearTimeout(timer)
  }
}

/** Threads start as jobs need them, and end with the scope. So does the thread of a job that is interrupted. */
export const open = Effect.fnUntraced(function* (
  size: number,
  isConfined: boolean
): Effect.fn.Return<Send, never, Scope.Scope> {
  const all = new Set<Thread>()
  const idle: Array<Thread> = []
  let isOpen = true
  const retire = (thread: Thread): Promise<unknown> => thread.end().then(() => all.delete(thread))
  yield* Effect.addFinalizer(() =>
    Effect.promise(() => {
      isOpen = false
      return Promise.all(Array.from(all, retire))
    })
  )
  const permits = yield* Semaphore.make(size)
  return (job, onShare) =>
    permits.withPermit(
      Effect.suspend(() => {
        if (!isOpen) return Effect.succeed({ failure: "the pool has closed" })
        const thread = idle.pop() ?? new Thread()
        all.add(thread)
        return Effect.onExit(thread.run(job, isConfined, onShare), (exit) =>
          Effect.sync(() => {
            if (exit._tag === "Success" && thread.failure === undefined) idle.push(thread)
            else void retire(thread)
          })
        )
      })
    )
})
