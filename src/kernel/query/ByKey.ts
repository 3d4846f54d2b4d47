/** Answers by key. They may be exact, as under `lipschitzUnsafe`. */
import type { Steps } from "../../effects/Steps.ts"
import { isComposite, textOf } from "../../numeric/KeyText.ts"

/** A map whose `get` and `has` find tuples and records by value. */
class ValueMap<Key, Value> extends Map<Key, Value> {
  #own: ReadonlyMap<string | undefined, Key> | undefined

  #find(key: Key): Key {
    this.#own ??= new Map([...this.keys()].filter(isComposite).map((own) => [textOf(own), own]))
    const text = isComposite(key) ? textOf(key) : undefined
    return (text === undefined ? undefined : this.#own.get(text)) ?? key
  }

  override get(key: Key): Value | undefined {
    return super.get(this.#find(key))
  }

  override has(key: Key): boolean {
    return super.has(this.#find(key))
  }
}

/** An answer for each key, in their order. */
export function* byKey<Key, Value>(
  keys: ReadonlyArray<Key>,
  valueAt: (position: number) => Value
): Steps<ReadonlyMap<Key, Value>> {
  const answers = keys.some(isComposite) ? new ValueMap<Key, Value>() : new Map<Key, Value>()
  for (let position = 0; position < keys.length; position++) {
    answers.set(keys[position], valueAt(position))
    if (position % 4096 === 4095) yield
  }
  return answers
}
