/** `call` counts from 1. */
export type Ref = { kind: "message"; message: number; call?: number } | { kind: "block"; block: number }

export const messageRef = (number: number): string => `m${String(number).padStart(4, "0")}`

/** A step's only call goes by the step's ref. */
export const callRef = (number: number, index: number, calls: number): string =>
  calls > 1 ? `${messageRef(number)}.${index + 1}` : messageRef(number)

export const blockRef = (id: number): string => `b${id}`

/** Reads a ref however it was spelled: `M42`, `[m0042.2]`, `(b3)`, `block 3`. A bare number is of the kind `bare`. */
export function parseRef(value: unknown, bare: Ref["kind"] = "message"): Ref | undefined {
  if (typeof value !== "string" && typeof value !== "number") return undefined
  const text = String(value)
    .slice(0, 200)
    .replace(/<\/?dcp-[^>]*>/g, "")
    .replace(/[\s"'`()[\]{}<>#_]/g, "")
  const match = /^(m|msg|message|b|block)?(\d{1,12})(?:\.(\d{1,6}))?$/i.exec(text)
  if (!match) return undefined
  const [, prefix = bare, digits, call] = match
  if (prefix.toLowerCase().startsWith("b")) return call ? undefined : { kind: "block", block: Number(digits) }
  return { kind: "message", message: Number(digits), ...(call && { call: Number(call) }) }
}

/** The refs in a list such as "m3, m7.2 b4" or "1-5": each alone, or with the end of its range. */
export function splitRefs(list: string): [first: string, last?: string][] {
  if (parseRef(list) && !/\d\s+\d/.test(list)) return [[list]]
  return list
    .replace(/\s+/g, " ")
    .replace(/ ?(?:[-–]|\.\.+| to ) ?/g, "-")
    .split(/[\s,;]+/)
    .filter(Boolean)
    .map((item) => {
      const [first = "", last] = item.split("-")
      return [first, last]
    })
}
