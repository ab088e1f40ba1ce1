import type { Hooks } from "@opencode-ai/plugin"
import { parse } from "jsonc-parser"
import { servePanel } from "../../commands/panel.ts"
import { runCommand, SLASH_COMMANDS } from "../../commands/run.ts"
import { PANEL_PREFIX } from "../../protocol.ts"
import type { Runtime } from "../../session/runtime.ts"
import { TIMEOUT_MS, withTimeout } from "../../session/timeouts.ts"
import type { Api } from "./api.ts"
import type { ChatNotices } from "./chat-notices.ts"
import { reportOrigins } from "./library.ts"
import type { Part } from "./read.ts"
import { announceHandoff, clearLeadingReports, handled, isReportOnly, showReport } from "./transcript.ts"

/** The commands that are ours: beside the legacy plugin only `/dcp`, which says why nothing happens. */
export const commandNames = ({ config, legacyPlugin }: Runtime): string[] =>
  config.commands.enabled
    ? SLASH_COMMANDS.map(({ name }) => name).filter((name) => !legacyPlugin || name === "dcp")
    : []

export const commandHooks = (runtime: Runtime, api: Api, notices: ChatNotices): Hooks => ({
  "command.execute.before": async ({ command, sessionID, arguments: line }, { parts }) => {
    const slash = SLASH_COMMANDS.find(({ name }) => name === command)
    if (!slash || !commandNames(runtime).includes(command)) return
    const session = runtime.sessions.get(sessionID)
    if (line.startsWith(PANEL_PREFIX)) {
      const request: unknown = parse(line.slice(PANEL_PREFIX.length, 4000))
      throw handled({ info: {}, parts: [], dcp: await servePanel(runtime, session, request) })
    }

    const outcome = await runCommand(runtime, session, slash.prefix + line, () => reportOrigins(api))
    // The host gives the part its ids.
    if ("prompt" in outcome) return void parts.splice(0, parts.length, { type: "text", text: outcome.prompt } as Part)
    if (outcome.handoff) {
      const { sessionID: id, report: text } = outcome.handoff
      await withTimeout(TIMEOUT_MS.history, announceHandoff(api, outcome.handoff)).catch(() => undefined)
      throw handled({ info: {}, parts: [{ type: "text", text }], dcp: { sessionID: id } })
    }
    const unshown = { info: {}, parts: [{ type: "text", text: outcome.report }] }
    throw handled(
      await withTimeout(TIMEOUT_MS.history, showReport(api, sessionID, outcome.report)).catch(() => unshown),
    )
  },

  "chat.message": async ({ sessionID }, { message, parts }) => {
    parts.push(...notices.takeFor(sessionID, message.id))
    if (isReportOnly(parts) || runtime.sessions.peek(sessionID)?.ledger.requestCount) return
    await withTimeout(TIMEOUT_MS.lookup, clearLeadingReports(api, sessionID)).catch(() => undefined)
  },
})
