import type { Savings } from "../ledger/ledger.ts"
import { formatMoney, formatTokens } from "../text/format.ts"
import type { Handler } from "./command.ts"

function row(label: string, { tokens, usd }: Savings, priced: boolean): string {
  const money = priced || usd ? `, ${formatMoney(usd)}` : ""
  return `  ${label.padEnd(14)}${formatTokens(tokens)} tokens${money}${(usd || tokens) < 0 ? " (a loss)" : ""}`
}

export const stats: Handler = ({ runtime, session, snapshot }) => {
  const { saved, spentUsd } = session.ledger
  const others = runtime.store.savingsBesides(session.id)
  const priced = snapshot().model.prices.input > 0
  return [
    "Saved, net of cache rewrites, summaries and the plugin's own prompt:",
    row("This session", saved, priced),
    row("All time", { tokens: saved.tokens + others.tokens, usd: saved.usd + others.usd }, priced),
    ...(spentUsd ? [`The summariser cost ${formatMoney(spentUsd)} in this session.`] : []),
    ...(priced ? [] : ["This model has no price in the host's catalogue."]),
  ].join("\n")
}
