const MOVES = ["up", "down", "pageUp", "pageDown", "first", "last"] as const

export type Move = (typeof MOVES)[number]
export type Action =
  | Move
  | "open"
  | "toggle"
  | "pin"
  | "drop"
  | "note"
  | "attach"
  | "scope"
  | "nextTab"
  | "previousTab"
  | "search"
  | "back"

/** In the key names that both hosts' keymaps parse. */
export const KEYS: Readonly<Record<string, Action>> = {
  up: "up",
  k: "up",
  down: "down",
  j: "down",
  pageup: "pageUp",
  pagedown: "pageDown",
  space: "pageDown",
  home: "first",
  end: "last",
  return: "open",
  r: "toggle",
  p: "pin",
  d: "drop",
  n: "note",
  a: "attach",
  o: "scope",
  tab: "nextTab",
  right: "nextTab",
  left: "previousTab",
  "/": "search",
  escape: "back",
  q: "back",
}

export const isMove = (action: Action): action is Move => MOVES.some((move) => move === action)

/** Where a move leads from `position`, within 0 to `last`. */
export function moved(position: number, move: Move, { page, last }: { page: number; last: number }): number {
  const steps: Record<Move, number> = { up: -1, down: 1, pageUp: -page, pageDown: page, first: -last, last }
  return Math.max(0, Math.min(last, Math.min(position, last) + steps[move]))
}
