// Sizes come in two units, and the compiler refuses one where the other is wanted. Only cost/calibration.ts converts.

/** Our own estimate, from bytes. The size of every message, view and plan is in this unit. */
export type EstimatedTokens = number & { readonly unit?: "estimated" }
/** As the provider counts and bills. Limits, prices and all that the user is shown are in this unit. */
export type ProviderTokens = number & { readonly unit?: "provider" }

export const BYTES_PER_TOKEN = 4
export const MESSAGE_OVERHEAD = 8
export const CALL_OVERHEAD = 28

/** By bytes, since a character outside ASCII costs more tokens as it costs more bytes. */
export const estimateTokens = (text: string): EstimatedTokens => Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN)

/** How many characters of `text` make about this many tokens. */
export const lengthFor = (text: string, tokens: EstimatedTokens): number =>
  Math.floor((text.length * tokens) / Math.max(1, estimateTokens(text)))

/** The size as JSON, without building the JSON. */
export function estimateJsonTokens(value: unknown): EstimatedTokens {
  if (typeof value === "string") return estimateTokens(value)
  if (typeof value !== "object" || value === null) return 1
  let tokens = 0
  for (const key in value) tokens += 1 + (key.length >> 2) + estimateJsonTokens(value[key as keyof typeof value])
  return tokens
}

export function sum<Item>(items: Iterable<Item>, measure: (item: Item) => number): number {
  let total = 0
  for (const item of items) total += measure(item)
  return total
}
