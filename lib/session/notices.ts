import { blockRef } from "../conversation/refs.ts"
import type { Plan } from "../policy/plan.ts"
import { clip, printable } from "../text/clip.ts"
import { formatTokens, plural } from "../text/format.ts"
import type { Notice } from "../tui/protocol.ts"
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
  if (session.told.has(topic) || session.ledger.told.has(topic)) return
  session.told.add(topic)
  runtime.log(session.id, "warning", { topic })
  send(runtime, session.id, { text, level: "warning" }, "toast")
}

/** For what will still be so after a restart. */
export function warnOnceForGood(runtime: Runtime, session: Session, topic: string, text: string): void {
  if (session.ledger.told.has(topic)) return
  warnOnce(runtime, session, topic, text)
  try {
    session.journal.append({ type: "told", topic })
  } catch {
    // It is then said once for each process.
  }
}

export const rivalWarning = (rival: string): string =>
  `${rival} is loaded too, so this plugin prunes nothing. Remove one of them from your opencode config.`

/** Said at the first request, when there is a user to see it. */
export function greet(runtime: Runtime, sessionID: string): void {
  if (runtime.greeted) return
  runtime.greeted = true
  const warnings = [runtime.faults.slice(0, LISTED).join("\n"), runtime.rival ? rivalWarning(runtime.rival) : ""]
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
