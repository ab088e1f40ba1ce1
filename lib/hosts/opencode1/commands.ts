import type { Hooks } from "@opencode-ai/plugin"
import { parse } from "jsonc-parser"
import { servePanel } from "../../commands/panel.ts"
import { runCommand, SLASH_COMMANDS } from "../../commands/run.ts"
import { PATIENCE_MS, within } from "../../session/host.ts"
import type { Runtime } from "../../session/runtime.ts"
import { PANEL_PREFIX } from "../../tui/protocol.ts"
import type { Api } from "./api.ts"
import type { Part } from "./messages.ts"
import { clearLeadingReports, handled, isReportOnly, showReport } from "./transcript.ts"

/** The commands that are ours: beside a rival only `/dcp`, which says why nothing happens. */
export const commandNames = ({ config, rival }: Runtime): string[] =>
  config.commands.enabled ? SLASH_COMMANDS.map(({ name }) => name).filter((name) => !rival || name === "dcp") : []

export const commandHooks = (runtime: Runtime, api: Api): Hooks => ({
  "command.execute.before": async ({ command, sessionID, arguments: line }, { parts }) => {
    const slash = SLASH_COMMANDS.find(({ name }) => name === command)
    if (!slash || !commandNames(runtime).includes(command)) return
    const session = runtime.sessions.get(sessionID)
    if (line.startsWith(PANEL_PREFIX)) {
      const request: unknown = parse(line.slice(PANEL_PREFIX.length, 1000))
      throw handled({ info: {}, parts: [], dcp: await servePanel(runtime, session, request) })
    }

    const outcome = await runCommand(runtime, session, slash.prefix + line)
    // The host gives the part its ids.
    if ("prompt" in outcome) return void parts.splice(0, parts.length, { type: "text", text: outcome.prompt } as Part)
    const unshown = { info: {}, parts: [{ type: "text", text: outcome.report }] }
    throw handled(await within(PATIENCE_MS.history, showReport(api, sessionID, outcome.report)).catch(() => unshown))
  },

  "chat.message": async ({ sessionID }, { parts }) => {
    if (isReportOnly(parts) || runtime.sessions.peek(sessionID)?.ledger.rounds) return
    await within(PATIENCE_MS.lookup, clearLeadingReports(api, sessionID)).catch(() => undefined)
  },
})
