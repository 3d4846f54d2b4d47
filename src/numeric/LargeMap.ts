import { grown } from "./Grown.ts"
import { mixed, seed } from "./Interner.ts"

/** Each shard takes a different share, the greatest twice the least, so that they do not all grow at once. */
const shardAt = Uint8Array.from({ length: 1024 }, (_, slot) => 64 * Math.log2(1 + slot / 1024))

const shardOf = (key: unknown): number => {
  if (typeof key === "number" && (key | 0) === key) return shardAt[mixed(seed, key) >>> 22]
  const text = String(key)
  let hash = seed
  for (let at = 0; at < text.length; at++) hash = mixed(hash, text.charCodeAt(at))
  return shardAt[hash >>> 22]
}

const noKeys = new Uint8Array(0)

/**
 * A map of any size, for keys that come from private rows and are no objects. A `Map` throws past 2^24 keys, and no error
 * may depend on how varied the rows are. It also holds the thread while it grows. So past some size the keys are spread
 * over shards.
 */
export class LargeMap<Key, Value extends NonNullable<unknown>> {
  readonly #maxTogether: number
  #together: Map<Key, Value> | undefined = new Map()
  readonly #shards: Array<Map<Key, Value>> = []
  /** The shard of each key, in their order. */
  #order = noKeys
  #size = 0

  constructor(maxTogether = 2 ** 16) {
    this.#maxTogether = maxTogether
  }

  get(key: Key): Value | undefined {
    return (this.#together ?? this.#shards[shardOf(key)])?.get(key)
  }

  set(key: Key, value: Value): void {
    const together = this.#together
    if (together === undefined) return this.#setInShard(key, value)
    if (together.set(key, value).size < this.#maxTogether) return
    this.#together = undefined
    together.forEach((held, earlier) => this.#setInShard(earlier, held))
  }

  #setInShard(key: Key, value: Value): void {
    const shard = shardOf(key)
    const map = (this.#shards[shard] ??= new Map())
    if (map.size === map.set(key, value).size) return
    if (this.#size === this.#order.length) this.#order = grown(this.#order, 2 * this.#size + 1)
    this.#order[this.#size++] = shard
  }

  /** In the order in which the keys were first set. */
  *[Symbol.iterator](): Iterator<readonly [Key, Value]> {
    yield* this.#together ?? []
    const entries = this.#shards.map((map) => map.entries())
    for (let at = 0; at < this.#size; at++) yield entries[this.#order[at]].next().value as [Key, Value]
  }
}
