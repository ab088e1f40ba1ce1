import { sum } from "../conversation/tokens.ts"
import { activeBlocks } from "../pipeline/sync.ts"
import { type Category, largest, splitIntoParts } from "../policy/breakdown.ts"
import type { Snapshot } from "../policy/snapshot.ts"
import { oneLine } from "../text/clip.ts"
import { bar, formatMoney, formatTokens, plural } from "../text/format.ts"
import type { Handler } from "./command.ts"

const exact = (tokens: number): string =>
  Number.isFinite(tokens) ? Math.round(tokens).toLocaleString("en-US") : "none"

export function statusLine(snapshot: Snapshot): string {
  const { requestTokens, limits, ledger, manual } = snapshot
  const limit = Number.isFinite(limits.max) ? ` of ${formatTokens(limits.max)}` : ""
  const saved = ledger.saved.usd ? formatMoney(ledger.saved.usd) : `${formatTokens(ledger.saved.tokens)} tokens`
  const blocks = plural(activeBlocks(snapshot.coverage).length, "block")
  return `DCP: ${formatTokens(requestTokens)}${limit} tokens, ${blocks}, saved ${saved}${manual ? ", manual mode" : ""}`
}

export const limitsLine = ({ limits, model }: Pick<Snapshot, "limits" | "model">): string =>
  `Limits: lower ${exact(limits.min)}, upper ${exact(limits.max)}; ` +
  (model.window ? `window ${exact(model.window)}, host compacts at ${exact(model.compactsAt)}` : "window unknown")

const IN_VIEW: readonly Category[] = ["user", "assistant", "tools", "summaries"]

export const context: Handler = (found) => {
  const snapshot = found.snapshot()
  const { requestTokens, calibration } = snapshot
  const parts = snapshot.view.flatMap((item) => splitIntoParts(snapshot, item))
  const sizes = IN_VIEW.map((name): [string, number] => [
    name,
    Math.floor(sum(parts, ({ category, tokens }) => (category === name ? tokens : 0))),
  ])
  // The frame takes the rounding, so that the rows add up.
  sizes.unshift(["frame", requestTokens - sum(sizes, ([, tokens]) => tokens)])
  return [
    `Next request: ${exact(requestTokens)} tokens${calibration.measured ? "" : " (not yet calibrated)"}`,
    ...sizes.map(
      ([name, tokens]) => `  ${name.padEnd(10)} ${bar(tokens / requestTokens, 30)} ${exact(tokens).padStart(9)}`,
    ),
    limitsLine(snapshot),
    ...(parts.length ? ["Largest:"] : []),
    ...largest(parts, 5).map(
      ({ ref, what, tokens }) => `  ${ref.padEnd(9)}${formatTokens(tokens).padStart(6)}  ${oneLine(what, 56)}`,
    ),
  ].join("\n")
}
