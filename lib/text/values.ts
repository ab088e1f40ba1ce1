export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value)

export const valueAt = (value: unknown, path: readonly string[]): unknown =>
  path.reduce<unknown>((inner, key) => Reflect.get(Object(inner), key), value)

export function stringsIn(value: unknown): string[] {
  if (typeof value === "string") return [value]
  return isRecord(value) || Array.isArray(value) ? Object.values(value).flatMap(stringsIn) : []
}

/** Appends to the list under `key`, and starts one if there is none. */
export function addUnder<Key, Item>(lists: Map<Key, Item[]>, key: Key, item: Item): void {
  const list = lists.get(key)
  if (list) list.push(item)
  else lists.set(key, [item])
}

export const distinct = <Item>(items: readonly Item[]): Item[] => [...new Set(items)]

/** Adds two records of numbers, field by field. */
export function addCounts<Counts extends Record<keyof Counts, number>>(a: Counts, b: Counts): Counts {
  const total = { ...a }
  for (const key of Object.keys(a) as (keyof Counts)[]) Object.assign(total, { [key]: a[key] + b[key] })
  return total
}
