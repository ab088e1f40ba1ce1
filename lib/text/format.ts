export function formatTokens(tokens: number): string {
  const size = Math.abs(tokens)
  if (size < 999.5) return String(Math.round(tokens))
  return size < 999_950 ? `${(tokens / 1e3).toFixed(1)}K` : `${(tokens / 1e6).toFixed(2)}M`
}

export function formatMoney(usd: number): string {
  const size = Math.abs(usd)
  return `${usd < 0 ? "-" : ""}$${size.toFixed(size > 0 && size < 0.1 ? 4 : 2)}`
}

export function bar(fraction: number, width: number): string {
  const filled = Math.round(Math.min(1, Math.max(0, fraction || 0)) * width)
  return "█".repeat(filled) + "░".repeat(width - filled)
}

export const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`

export const errorMessage = (error: unknown): string => (error instanceof Error ? error.message : String(error))

/** The first few, and how many more there are. */
export const listSome = (items: readonly string[], most: number): string =>
  items.slice(0, most).join(", ") + (items.length > most ? ` and ${items.length - most} more` : "")

export function formatAge(ms: number): string {
  const minutes = Math.floor(ms / 60_000)
  if (minutes < 1) return "just now"
  if (minutes < 120) return `${minutes} min ago`
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)} hours ago` : `${Math.floor(minutes / 1440)} days ago`
}

/** In local time, as "2026-03-14 09:30", or to the day as "2026-03-14". */
export function formatDate(time: number, to: "day" | "minute" = "minute"): string {
  const local = new Date(time - new Date(time).getTimezoneOffset() * 60_000)
  const length = to === "day" ? 10 : 16
  return local.toJSON()?.slice(0, length).replace("T", " ") ?? "an unknown date"
}

export const formatPercent = (share: number, digits = 0): string => `${Number((share * 100).toFixed(digits))}%`
