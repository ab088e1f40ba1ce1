// What the plugin has saved in a session and its subagents: the figures of `/dcp stats` and of the sidebar.

import { sum } from "../conversation/tokens.ts"
import type { Model } from "../cost/model.ts"
import { addBills, emptyBill, hasPruned, type Ledger } from "../ledger/ledger.ts"
import type { Status } from "../protocol.ts"
import type { Session } from "./session.ts"

export interface SessionSavings
  extends Pick<Status, "saved" | "savedShare" | "ifCached" | "estimated" | "compactionsAvoided" | "refetches"> {
  requests: number
  subagents: number
  /** What the summariser cost, already taken off `saved`. */
  spentUsd: number
}

/** Two shares closer than this read as the same figure. */
const TELLING_SHARE = 0.01

function withSubagents(session: Session): Ledger[] {
  const ledgers = new Map([[session.id, session.ledger]])
  // The loop also visits what it adds, and so reaches a subagent's own subagents.
  for (const { subagents } of ledgers.values()) {
    for (const id of subagents) if (!ledgers.has(id)) ledgers.set(id, session.subagentLedger(id))
  }
  return [...ledgers.values()]
}

const neverReportsCache = ({ cacheEvidence }: Ledger): boolean =>
  [...cacheEvidence.values()].some(({ reportsCache, misses }) => !reportsCache && misses > 0)

/** The provider's count of a request is noted with the next. */
const lacksCounts = ({ requests }: Ledger): boolean =>
  requests.length > 1 && requests.every(({ previousCount }) => previousCount === undefined)

/** `model` is the session's, with the user's settings applied. */
export function sessionSavings(session: Session, model: Model): SessionSavings {
  const ledgers = withSubagents(session)
  const total = (some: Ledger[]) => some.map(({ bill }) => bill).reduce(addBills, emptyBill())
  const { cost, plainCost, compactions, fetchedBack } = total(ledgers)
  const { discount, plainDiscount } = total(ledgers.filter(neverReportsCache))
  const usd = sum(ledgers, ({ saved }) => saved.usd)
  const reported = { usd, share: 1 - cost / plainCost }
  const cached = {
    usd: usd && usd - (plainDiscount - discount) / 1e6,
    share: 1 - (cost - discount) / (plainCost - plainDiscount),
  }
  // Until something has been left out there is only our own prompt to count, which says nothing of what is to come.
  const hasShare = ledgers.some((ledger) => hasPruned(ledger) || ledger.mcp.onDemand) && plainCost > 0
  const isInDoubt = hasShare && model.cacheMinutes === undefined && plainDiscount > plainCost * TELLING_SHARE
  const taken = model.cacheMinutes ? cached : reported
  return {
    saved: { tokens: sum(ledgers, ({ saved }) => saved.tokens), usd: taken.usd },
    savedShare: hasShare ? taken.share : undefined,
    ifCached: isInDoubt ? cached : undefined,
    estimated: ledgers.some(lacksCounts),
    compactionsAvoided: compactions,
    refetches: fetchedBack,
    requests: sum(ledgers, ({ requestCount }) => requestCount),
    subagents: ledgers.length - 1,
    spentUsd: sum(ledgers, ({ spentUsd }) => spentUsd),
  }
}
