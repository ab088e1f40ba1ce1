import type { Status } from "../protocol.ts"
import { bar, formatMoney, formatTokens, plural } from "../text/format.ts"
import { describeMoney, describeShare, describeTokens } from "../text/savings.ts"
import { bold, type Line, span, type Tone } from "./line.ts"

/** Leaves room for a percentage in both hosts' sidebars. */
const CHART_WIDTH = 28
const NEARLY_FULL = 0.8
/** In tokens: what is ready to prune, and a session that is dear to send again. */
const WORTH_A_MENTION = 1000
const WORTH_A_HANDOFF = 60_000
const LEVELS = "▁▂▃▄▅▆▇█"

/** The latest sizes, on the scale of the bar above: from zero to the limit. */
export function sparkline(sizes: number[], width: number, limit: number): string {
  const shown = sizes.slice(-width)
  const top = Math.max(1, limit, ...shown)
  return shown.map((size) => LEVELS.charAt(Math.round((size / top) * (LEVELS.length - 1)))).join("")
}

const muted = (text: string): Line => [span(text, "muted")]

function usageTone(fraction: number): Tone {
  if (fraction > 1) return "bad"
  return fraction >= NEARLY_FULL ? "warning" : "accent"
}

function usage({ tokens, limit }: Status): Line[] {
  if (limit === 0) return [muted(`${formatTokens(tokens)} tokens`)]
  const fraction = tokens / limit
  return [
    muted(`${formatTokens(tokens)} of ${formatTokens(limit)} limit`),
    [span(bar(fraction, CHART_WIDTH), usageTone(fraction)), span(` ${Math.round(fraction * 100)}%`, "muted")],
  ]
}

/** Tokens and money each get their own verdict: a cache rewrite can save the one and lose the other. */
function savings(status: Status): Line[] {
  const { savedShare, saved, ifCached, estimated, compactionsAvoided, refetches, ready = 0 } = status
  if (savedShare === undefined) {
    return [muted(ready >= WORTH_A_MENTION ? `${formatTokens(ready)} ready · /dcp plan` : "Nothing pruned yet")]
  }
  const amounts = [describeTokens(saved.tokens), ...(saved.usd ? [describeMoney(saved.usd)] : [])]
  const otherEnd = ifCached && (ifCached.usd ? describeMoney(ifCached.usd) : describeShare(ifCached.share))
  return [
    [bold(`${estimated ? "About " : ""}${describeShare(savedShare)} on input`, savedShare < 0 ? "warning" : "good")],
    muted(amounts.join(", ")),
    ...(otherEnd ? [muted(`${otherEnd} if cached · /dcp stats`)] : []),
    ...(compactionsAvoided ? [muted(`${plural(compactionsAvoided, "compaction")} avoided`)] : []),
    ...(refetches ? [muted(`Model fetched back ${plural(refetches, "time")}`)] : []),
  ]
}

/** "Up to", since a cold cache is when the plugin prunes for free. */
function cacheLines({ cache, tokens }: Status, now: number): Line[] {
  if (!cache) return []
  const minutes = Math.ceil((cache.warmUntil - now) / 60_000)
  if (minutes > 0)
    return [muted(`Cache warm for ${minutes < 120 ? `${minutes} min` : `${Math.floor(minutes / 60)} hours`}`)]
  const price = cache.coldUsd ? formatMoney(cache.coldUsd) : `${formatTokens(tokens)} uncached`
  return [
    [span("Cache cold", "warning")],
    muted(`Next prompt: up to ${price}`),
    ...(tokens >= WORTH_A_HANDOFF ? [muted("/dcp handoff starts a small session")] : []),
  ]
}

export function sidebarLines(status: Status | undefined, now = Date.now()): Line[] {
  if (!status) return [[bold("DCP")], muted("No requests yet")]
  const { sizes, limit, blocks, stubs, manual, off } = status
  if (off) return [[bold("DCP"), span(" off", "warning")], muted(`${formatTokens(status.tokens)} tokens, not pruned`)]
  return [
    [bold("DCP"), ...(manual ? [span(" manual", "warning")] : [])],
    ...savings(status),
    ...usage(status),
    ...(sizes.length > 1 ? [[span(sparkline(sizes, CHART_WIDTH, limit), "accent")]] : []),
    ...cacheLines(status, now),
    ...(blocks + stubs > 0 ? [muted(`${plural(blocks + stubs, "item")} pruned · /dcp-panel`)] : []),
  ]
}
