const MOST_ON_TOP = 200

/**
 * A map that never changes, and is cheap to extend. Every request adds to the ledger's two largest maps, and immer
 * would copy all of each. Here new entries go into a small layer, which is merged down only now and then.
 */
export class LayeredMap<Value> {
  readonly #base: ReadonlyMap<string, Value>
  readonly #top: ReadonlyMap<string, Value>

  constructor(base: ReadonlyMap<string, Value> = new Map(), top = new Map<string, Value>()) {
    this.#base = base
    this.#top = top
  }

  get(key: string): Value | undefined {
    return this.#top.get(key) ?? this.#base.get(key)
  }

  has(key: string): boolean {
    return this.get(key) !== undefined
  }

  with(entries: Iterable<readonly [string, Value]>): LayeredMap<Value> {
    const top = new Map([...this.#top, ...entries])
    return top.size > MOST_ON_TOP ? new LayeredMap(new Map([...this.#base, ...top])) : new LayeredMap(this.#base, top)
  }

  /** In the order in which they were first added. */
  keys(): string[] {
    return [...new Set([...this.#base.keys(), ...this.#top.keys()])]
  }
}
