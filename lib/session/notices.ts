import { blockRef } from "../conversation/refs.ts"
import type { Plan } from "../policy/plan.ts"
import type { Notice } from "../protocol.ts"
import { clip, printable } from "../text/clip.ts"
import { formatTokens, plural } from "../text/format.ts"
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

/** Said at the first request, when there is a user to see it. */
export function warnAboutSetup(runtime: Runtime, sessionID: string): void {
  if (runtime.warnedAboutSetup) return
  runtime.warnedAboutSetup = true
  const warnings = [
    runtime.faults.slice(0, LISTED).join("\n"),
    runtime.legacyPlugin ? legacyPluginWarning(runtime.legacyPlugin) : "",
  ]
  for (const text of warnings.filter(Boolean)) send(runtime, sessionID, { text, level: "warning" }, "toast")
}

export function announceBatch(runtime: Runtime, session: Session, plan: Plan, freed: number, cause: string): void {
  const { pruneNotification, pruneNotificationType, compress } = runtime.config
  if (pruneNotification === "off") return
  const { blocks, stubs } = plan
  const counts = [blocks.length && plural(blocks.length, "block"), stubs.length && plural(stubs.length, "stub")]
  const lines = [`freed ${formatTokens(freed)} tokens (${counts.filter(Boolean).join(", ")})`]
  if (pruneNotification === "detailed") {
    lines.push(
      `Why: ${cause}`,
      ...blocks.slice(0, LISTED).map(({ id, span, topic }) => `${blockRef(id)} ${span} ${topic}`),
    )
  }
  if (compress.showCompression) {
    const written = blocks.filter(({ origin }) => origin !== "digest")
    lines.push(...written.map(({ summary }) => clip(summary, SHOWN_SUMMARY_LENGTH)))
  }
  send(runtime, session.id, { text: lines.join("\n"), level: "info" }, pruneNotificationType)
}
