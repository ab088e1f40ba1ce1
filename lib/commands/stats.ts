import { toProviderTokens } from "../cost/calibration.ts"
import { type SessionSavings, sessionSavings } from "../session/savings.ts"
import { formatMoney, formatTokens, plural } from "../text/format.ts"
import { describeMoney, describeSavedShare, describeTokens, UNREPORTED_CACHE } from "../text/savings.ts"
import type { CommandContext, Handler } from "./command.ts"
import { describeLoads } from "./mcp.ts"

const row = (label: string, text: string): string => `  ${label.padEnd(14)}${text}`

function moneyLines({ saved, ifCached, estimated }: SessionSavings, isPriced: boolean): string[] {
  if (!isPriced && !saved.usd) return [row("Money", "this model has no price")]
  if (!ifCached) return [row("Money", `${estimated ? "about " : ""}${describeMoney(saved.usd)}`)]
  return [
    row("Money", `${describeMoney(saved.usd)} if the provider has no cache`),
    row("", `${describeMoney(ifCached.usd)} if it has one`),
  ]
}

function headline(savings: SessionSavings): string {
  const subject = savings.subagents ? `This session and ${plural(savings.subagents, "subagent")}` : "This session"
  const share = describeSavedShare(savings)
  return share ? `${subject}: ${share} on input, against no plugin.` : `${subject}, against no plugin.`
}

function sessionLines({ runtime, snapshot }: CommandContext, savings: SessionSavings): string[] {
  const { saved, savedShare, spentUsd, refetches, requests } = savings
  const { calibration, model, ledger } = snapshot()
  const loads = describeLoads(ledger)
  if (savedShare === undefined && saved.tokens <= 0) {
    const own = formatTokens(toProviderTokens(calibration, runtime.ownFrame))
    return [`This session: nothing saved yet. The plugin adds ${own} tokens to a request.`]
  }
  return [
    headline(savings),
    row("Tokens", describeTokens(saved.tokens)),
    ...moneyLines(savings, model.prices.input > 0),
    row("Compactions", `${savings.compactionsAvoided} avoided`),
    row("Fetched back", `in ${refetches} of ${plural(requests, "step")}, the model needed pruned content again`),
    ...(loads ? [row("MCP tools", loads)] : []),
    ...(spentUsd ? [row("Summaries", `cost ${formatMoney(spentUsd)}`)] : []),
    "These count the provider's cache, summaries and the plugin's own prompt.",
    ...(savings.ifCached ? [UNREPORTED_CACHE] : []),
    ...(savings.estimated ? ["The provider reports no usage, so sizes and cache hits are estimates."] : []),
  ]
}

export const stats: Handler = (context) => {
  const { runtime, session } = context
  const savings = sessionSavings(session, context.snapshot().model)
  // The other sessions include this one's subagents.
  const others = runtime.store.savingsBesides(session.id)
  const { tokens, usd } = session.ledger.saved
  const total = [describeTokens(tokens + others.tokens), ...(usd + others.usd ? [describeMoney(usd + others.usd)] : [])]
  const all = `All sessions${savings.ifCached ? ", by the cache hits that were reported" : ""}: ${total.join(", ")}.`
  return [...sessionLines(context, savings), ...(others.tokens ? [all] : [])].join("\n")
}
