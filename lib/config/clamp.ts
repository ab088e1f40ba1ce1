import * as z from "zod"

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
