// What a list of requests costs, in plain input tokens. A token is four characters, and the cache stays warm.

/**
 * Prices are multiples of plain input. With breakpoints, an edit further back than `lookback` messages rewrites
 * every message; a prefix cache keeps all that precedes the edit.
 */
export const CACHES = {
  breakpoint: { write: 1.25, read: 0.1, lookback: 20 },
  prefix: { write: 1, read: 0.1, lookback: Number.POSITIVE_INFINITY },
}
const OUTPUT_PRICE = 5

export const sum = (values) => values.reduce((total, value) => total + value, 0)

/** What is cached whole or not at all: the tools with the system prompt, then each message. */
const unitsOf = ({ tools, messages: [system, ...rest] }) =>
  [[tools, system], ...rest].map((unit) => JSON.stringify(unit))

function cachedTokens(units, previous, lookback) {
  let kept = 0
  while (kept < previous.length && units[kept] === previous[kept]) kept++
  if (kept < previous.length && units.length - kept > lookback) kept = Math.min(kept, 1)
  return sum(units.slice(0, kept).map((unit) => unit.length / 4))
}

/** Output is billed only where a plugin causes it: compress calls, and side requests such as summaries. */
export function bill(requests, { write, read, lookback }) {
  let previous = []
  let total = 0
  for (const { main, body, tokens, output = 0, compresses } of requests) {
    if (!main || compresses) total += output * OUTPUT_PRICE
    if (!main) {
      total += tokens
      continue
    }
    const units = unitsOf(body)
    const cached = cachedTokens(units, previous, lookback)
    total += cached * read + (tokens - cached) * write
    previous = units
  }
  return total
}

/** The figures of one run. `sizes` are those of the session's own requests, in order. */
export function measure(requests) {
  const tokens = requests.map((request) => request.tokens)
  return {
    breakpoint: bill(requests, CACHES.breakpoint),
    prefix: bill(requests, CACHES.prefix),
    tokens: sum(tokens),
    peak: Math.max(...tokens),
    invalid: requests.filter((request) => request.invalid || request.overflow).length,
    sizes: requests.filter((request) => request.main).map((request) => request.tokens),
  }
}
