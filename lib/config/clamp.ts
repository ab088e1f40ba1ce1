import * as z from "zod"

/** A number, true or false means the same in quotes, and a number may have separators there, or end in "k". */
export function unquote(schema: z.ZodType, value: unknown): unknown {
  if (typeof value !== "string" || schema.safeParse(value).success) return value
  const text = value.trim().toLowerCase()
  if (text === "true" || text === "false") return text === "true"
  const [, digits, unit] = /^(\d+(?:[,_ ]\d{3})*(?:\.\d+)?) ?([km])?$/.exec(text) ?? []
  return digits ? Number(digits.replace(/[,_ ]/g, "") + (unit === "k" ? "e3" : unit ? "e6" : "")) : value
}

/** Brings a count or a percentage into range, as @tarquinen/opencode-dcp does, so that its configs keep working. */
export function clamp(schema: z.ZodType, value: unknown): unknown {
  if (typeof value === "number" && schema instanceof z.ZodNumber) {
    const least = schema.minValue ?? Number.NEGATIVE_INFINITY
    const isCount = least >= 1
    return isCount ? Math.max(least, Math.floor(value)) : value
  }
  const percent = typeof value === "string" && /^(-?\d+(?:\.\d+)?) ?%$/.exec(value)
  if (!percent || schema.safeParse("").success) return value
  const share = Number(percent[1])
  return share < 0 ? "0%" : share > 100 ? "100%" : `${percent[1]}%`
}
