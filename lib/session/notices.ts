import { toProviderTokens } from "../cost/calibration.ts"
import { describePlan, explainPlan } from "../policy/explain.ts"
import type { Batch } from "../policy/plan.ts"
import type { Snapshot } from "../policy/snapshot.ts"
import type { Notice } from "../protocol.ts"
import { clip, oneLine, printable } from "../text/clip.ts"
import { formatTokens } from "../text/format.ts"
import type { Runtime } from "./runtime.ts"
import type { Session } from "./session.ts"

const LISTED = 8
const SHOWN_SUMMARY_LENGTH = 2000

/** A turn never waits for a notice, and a notice that fails is only lost. */
function send({ host }: Runtime, sessionID: string, notice: Notice, where: "chat" | "toast"): void {
  const text = printable(`DCP: ${notice.text}`)
  host.notify(sessionID, { ...notice, text }, where).catch(() => undefined)
}

export function warnOnce(runtime: Runtime, session: Session, topic: string, text: string): void {
  if (session.warned.has(topic) || session.ledger.warned.has(topic)) return
  session.warned.add(topic)
  runtime.log(session.id, "warning", { topic })
  send(runtime, session.id, { text, level: "warning" }, "toast")
}

/** Like `warnOnce`, but noted in the journal, so that a restart does not repeat it. */
export function warnOncePerSession(runtime: Runtime, session: Session, topic: string, text: string): void {
  if (session.ledger.warned.has(topic)) return
  warnOnce(runtime, session, topic, text)
  try {
    session.journal.append({ type: "told", topic })
  } catch {
    // With no journal to note it in, the warning comes again after a restart.
  }
}

export const legacyPluginWarning = (legacyPlugin: string): string =>
  `${legacyPlugin} is loaded too, so this plugin prunes nothing. Remove one of them from your opencode config.`

/** Said at the first request with these settings, when there is a user to see it. */
export function warnAboutSetup(runtime: Runtime, sessionID: string): void {
  if (runtime.warnedAboutSetup) return
  runtime.warnedAboutSetup = true
  const warnings = [
    runtime.faults.slice(0, LISTED).join("\n"),
    runtime.needsRestart?.length ? `restart opencode for the change to ${runtime.needsRestart.join(", ")}.` : "",
    runtime.legacyPlugin ? legacyPluginWarning(runtime.legacyPlugin) : "",
  ]
  for (const text of warnings.filter(Boolean)) send(runtime, sessionID, { text, level: "warning" }, "toast")
}

const PURPOSES: Record<Batch["cause"], string> = {
  routine: "of finished work",
  emergency: "to stay under the limit",
  compress: "with the model's own summary",
  sweep: "as you asked",
  plan: "as you asked",
}

export function announceBatch(runtime: Runtime, session: Session, snapshot: Snapshot, batch: Batch): void {
  const { plan, cause, reason } = batch
  const { pruneNotification, pruneNotificationType, compress } = snapshot.config
  if (pruneNotification === "off") return
  const freed = formatTokens(toProviderTokens(snapshot.calibration, plan.freed))
  const lines = [`freed ${freed} tokens ${PURPOSES[cause]}: ${describePlan(snapshot, plan)}`]
  if (pruneNotification === "detailed") {
    const taken = explainPlan(snapshot, plan, cause)
    lines.push(
      `Why now: ${reason}.`,
      ...taken.slice(0, LISTED).map(({ ref, what, why }) => `${ref} ${oneLine(what, 60)} (${why})`),
      ...(taken.length > LISTED ? [`and ${taken.length - LISTED} more: see /dcp blocks`] : []),
    )
  }
  if (compress.showCompression) {
    const written = plan.blocks.filter(({ origin }) => origin !== "digest")
    lines.push(...written.map(({ summary }) => clip(summary, SHOWN_SUMMARY_LENGTH)))
  }
  send(runtime, session.id, { text: lines.join("\n"), level: "info" }, pruneNotificationType)
}
