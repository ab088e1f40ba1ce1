import { toProviderTokens } from "../cost/calibration.ts"
import { hasPruned } from "../ledger/ledger.ts"
import { savedShare } from "../session/status.ts"
import { formatMoney, formatTokens, plural } from "../text/format.ts"
import { describeMoney, describeShare, describeTokens } from "../text/savings.ts"
import type { CommandContext, Handler } from "./command.ts"

const row = (label: string, text: string): string => `  ${label.padEnd(14)}${text}`

function sessionLines({ runtime, session: { ledger }, snapshot }: CommandContext): string[] {
  const { saved, spentUsd, bill, refetches, requestCount } = ledger
  const { calibration, model } = snapshot()
  const share = savedShare(ledger)
  if (!hasPruned(ledger) || (share === undefined && !saved.tokens)) {
    const own = formatTokens(toProviderTokens(calibration, runtime.ownFrame))
    return [`This session: nothing saved yet. The plugin adds ${own} tokens to a request.`]
  }
  return [
    `This session${share === undefined ? "" : `: ${describeShare(share)} on input`}, against no plugin.`,
    row("Tokens", describeTokens(saved.tokens)),
    row("Money", model.prices.input > 0 || saved.usd ? describeMoney(saved.usd) : "this model has no price"),
    row("Compactions", `${bill.compactions} avoided`),
    row("Fetched back", `in ${refetches.size} of ${plural(requestCount, "step")}, the model got pruned content again`),
    ...(spentUsd ? [row("Summaries", `cost ${formatMoney(spentUsd)}`)] : []),
    "These count the provider's cache, summaries and the plugin's own prompt.",
  ]
}

export const stats: Handler = (context) => {
  const { runtime, session } = context
  const others = runtime.store.savingsBesides(session.id)
  const { tokens, usd } = session.ledger.saved
  const total = [describeTokens(tokens + others.tokens), ...(usd + others.usd ? [describeMoney(usd + others.usd)] : [])]
  return [...sessionLines(context), ...(others.tokens ? [`All sessions: ${total.join(", ")}.`] : [])].join("\n")
}
