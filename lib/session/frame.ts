// The one gate for changes to the tools and to our part of the system prompt. Those head the request, so any change loses
// all of the cache, and the thinking that is bound to it. An adapter sends only what the journal has.

import { createHash } from "node:crypto"
import type { HostTools } from "../conversation/mcp-tool.ts"
import { type EstimatedTokens, estimateTokens } from "../conversation/tokens.ts"
import { toProviderTokens } from "../cost/calibration.ts"
import { stillCached } from "../cost/forecast.ts"
import { schemaTokens, toolsToHide } from "../policy/mcp.ts"
import type { Snapshot } from "../policy/snapshot.ts"
import { LOAD_SPEC, unloadedText } from "../prompts.ts"
import type { Runtime } from "./runtime.ts"
import type { Session } from "./session.ts"

const LOAD_TOKENS = estimateTokens(JSON.stringify([LOAD_SPEC.name, LOAD_SPEC.description, LOAD_SPEC.schema]))

function hashOf({ mcp, version }: HostTools): string {
  const facts = [...mcp.flatMap(({ name, hostDefers }) => (hostDefers ? [] : name)).sort(), version].join("\n")
  return facts && createHash("sha256").update(facts).digest("hex").slice(0, 16)
}

/** Journals the host's tools and those that are to be `hidden`, if either has changed. See the entry for `late`. */
export function noteTools({ journal, ledger, hostTools }: Session, hidden?: readonly string[], late?: true): void {
  if (!hostTools) return
  const off = new Set(hidden)
  const sent = schemaTokens(hostTools.mcp.filter(({ name }) => !off.has(name)))
  const tokens = sent + (hidden ? estimateTokens(unloadedText(hidden)) + LOAD_TOKENS : 0)
  const host = hashOf(hostTools)
  if (host !== ledger.mcp.host || tokens !== ledger.mcp.tokens || hidden?.join() !== ledger.mcp.hidden?.join())
    journal.append({ type: "offer", host, hidden: hidden && [...hidden], tokens, late })
}

/** Makes the changes that are due or that pay, and with them those that were waiting. */
export function changeFrame({ prompts }: Runtime, session: Session, current: () => Snapshot, now: number): void {
  const { hostTools, journal } = session
  const hidden = hostTools && toolsToHide(current(), hostTools, now)?.map(({ name }) => name)
  noteTools(session, hidden)
  const { ledger, calibration, requestTokens } = current()
  if (ledger.decisions.whole || prompts.system === ledger.systemText) return
  // New words save nothing, so they wait until most of the conversation has to be cached again anyway.
  const isMostlyLost =
    ledger.rewritten.size > 0 && stillCached(current(), now) < (calibration.frame + requestTokens) / 2
  if (ledger.systemText === undefined || isMostlyLost || !stillCached(current(), now))
    journal.append({ type: "system", text: prompts.system })
}

/** What we add to the system prompt of the request that has just been decided. */
export const systemText = ({ prompts }: Runtime, { ledger }: Session): string | undefined =>
  ledger.decisions.whole ? undefined : (ledger.systemText ?? prompts.system)

/** What follows that text: the names of the tools that can be loaded. */
export const offerText = ({ ledger }: Session): string => unloadedText(ledger.mcp.hidden ?? [])

/** The tools of the host's that the request goes without. */
export const toolsLeftOut = ({ ledger }: Session): readonly string[] => ledger.mcp.hidden ?? [LOAD_SPEC.name]

/** How much larger the request's frame would be if every tool were sent. */
export const tokensLeftOut = ({ hostTools, ledger }: Session): EstimatedTokens =>
  hostTools ? schemaTokens(hostTools.mcp) - ledger.mcp.tokens : 0

/** With the size that the request will have if it is to get every tool. It journals nothing, as the user may yet think again. */
export function withToolsDue(session: Session, snapshot: Snapshot, now: number): Snapshot {
  if (!session.hostTools || toolsToHide(snapshot, session.hostTools, now)) return snapshot
  const more = toProviderTokens(snapshot.calibration, tokensLeftOut(session))
  const calibration = { ...snapshot.calibration, frame: snapshot.calibration.frame + more }
  return { ...snapshot, calibration, requestTokens: snapshot.requestTokens + more }
}

/** For a call to a tool that the request went without. */
export function notLoaded({ lastGood }: Session, name: string): string | undefined {
  if (!lastGood?.ledger.mcp.hidden?.includes(name)) return undefined
  const how = `${LOAD_SPEC.name} ${JSON.stringify({ load: [name] })}`
  return `${name} was not loaded, so nothing was done. Call ${how}, and then call it again in your next step.`
}
