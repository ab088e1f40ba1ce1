// The two ways to fit a list to a budget. Put what matters most first.

/** Each item that still fits when its turn comes. */
export function thoseThatFit<Item>(items: readonly Item[], budget: number, sizeOf: (item: Item) => number): Item[] {
  let room = budget
  return items.filter((item) => {
    const size = sizeOf(item)
    if (size > room) return false
    room -= size
    return true
  })
}

/** The items before the first that does not fit. */
export function firstThatFit<Item>(items: readonly Item[], budget: number, sizeOf: (item: Item) => number): Item[] {
  let room = budget
  const end = items.findIndex((item) => {
    room -= sizeOf(item)
    return room < 0
  })
  return end < 0 ? [...items] : items.slice(0, end)
}
