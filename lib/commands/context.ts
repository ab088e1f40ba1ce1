import { sum } from "../conversation/tokens.ts"
import { type Category, largest, splitIntoParts } from "../policy/breakdown.ts"
import { whyItStays } from "../policy/explain.ts"
import type { Snapshot } from "../policy/snapshot.ts"
import { sessionSavings } from "../session/savings.ts"
import { bar, formatTokens } from "../text/format.ts"
import { describeSavedShare } from "../text/savings.ts"
import type { CommandContext, Handler } from "./command.ts"
import { serverLines } from "./mcp.ts"
import { briefRows, rowLines } from "./rows.ts"

const exact = (tokens: number): string => Math.round(tokens).toLocaleString("en-US")

export function statusLine({ session, snapshot }: CommandContext): string {
  const { requestTokens, limits, model, manual, off } = snapshot()
  const limit = Number.isFinite(limits.max) && !off ? ` of ${formatTokens(limits.max)}` : ""
  const state = off ? "pruning is off" : (describeSavedShare(sessionSavings(session, model)) ?? "nothing pruned yet")
  return `DCP: ${state}; the next request is ${formatTokens(requestTokens)}${limit} tokens${manual ? "; manual mode" : ""}`
}

export function limitLines({ limits, model }: Snapshot): string[] {
  const upper = Number.isFinite(limits.max) ? `, and must above ${exact(limits.max)}` : ""
  return [
    `Pruning may start at ${exact(limits.min)} tokens${upper}.`,
    model.window
      ? `The model takes ${exact(model.window)}, and opencode compacts at ${exact(model.compactsAt)}.`
      : "opencode does not know how much this model takes.",
  ]
}

const IN_VIEW: readonly [Category, label: string][] = [
  ["user", "Your messages"],
  ["assistant", "The model's words"],
  ["tools", "Tool calls, results"],
  ["summaries", "Summaries"],
]
const LARGEST = 6

export const context: Handler = async (found) => {
  const snapshot = found.snapshot()
  const { requestTokens, calibration } = snapshot
  const parts = snapshot.view.flatMap((item) => splitIntoParts(snapshot, item))
  const briefs = briefRows(found)
  const sizes = IN_VIEW.map(([name, label]): [string, number] => [
    label,
    Math.floor(sum(parts, ({ category, tokens }) => (category === name ? tokens : 0))),
  ])
  // This row takes the rounding, so that the rows add up.
  sizes.unshift(["System prompt, tools", requestTokens - sum(sizes, ([, tokens]) => tokens)])
  return [
    `Next request: ${calibration.measured ? "" : "about "}${exact(requestTokens)} tokens`,
    ...sizes.map(
      ([label, tokens]) => `  ${label.padEnd(21)}${bar(tokens / requestTokens, 30)} ${exact(tokens).padStart(9)}`,
    ),
    ...limitLines(snapshot),
    ...(await serverLines(found)),
    ...(briefs.length ? ["Briefs, which say what the work must achieve (/dcp unpin <ref> dismisses one):"] : []),
    ...briefs.map(({ ref, topic, tokens, note }) => rowLines(ref, topic, `${formatTokens(tokens)}: ${note}`)),
    ...(parts.length ? ["The largest items, and why they stay:"] : []),
    ...largest(parts, LARGEST).map(({ ref, what, tokens, item, call }) =>
      rowLines(ref, what, `${formatTokens(tokens)}: ${item && whyItStays(snapshot, item, call)}`),
    ),
  ].join("\n")
}
