import { nearest } from "../config/nearest.ts"
import { compressRequest } from "../prompts.ts"
import { legacyPluginWarning } from "../session/notices.ts"
import type { Runtime } from "../session/runtime.ts"
import type { Session } from "../session/session.ts"
import { oneLine, printable } from "../text/clip.ts"
import { errorMessage } from "../text/format.ts"
import { decompress, listBlocks, recompress, show } from "./blocks.ts"
import { type Handler, inContext } from "./command.ts"
import { context, statusLine } from "./context.ts"
import { doctor } from "./doctor.ts"
import { manual } from "./manual.ts"
import { pin, unpin } from "./pin.ts"
import { plan } from "./plan.ts"
import { type FindOrigins, report } from "./report.ts"
import { stats } from "./stats.ts"
import { sweep } from "./sweep.ts"

/** A report for the user alone, or a prompt that starts a turn. */
export type CommandResult = { report: string } | { prompt: string }

export const SLASH_COMMANDS = [
  { name: "dcp", description: "See and steer context pruning", prefix: "" },
  { name: "dcp-compress", description: "Have the model compress finished work", prefix: "compress " },
] as const

type Action = (runtime: Runtime, session: Session, argument: string, origins: FindOrigins) => Promise<CommandResult>

const reporting =
  (writes: boolean) =>
  (handler: Handler): Action =>
  async (runtime, session, argument) => {
    if (runtime.legacyPlugin) return { report: legacyPluginWarning(runtime.legacyPlugin) }
    return { report: await inContext(runtime, session, { writes }, (found) => handler(found, argument)) }
  }
const [reads, writes] = [reporting(false), reporting(true)]

const help: Handler = ({ snapshot }) => {
  const rows = [...COMMANDS].map(([name, [takes, about]]) => `  ${`/dcp ${name} ${takes}`.padEnd(24)}${about}`)
  return [statusLine(snapshot()), "", ...rows].join("\n")
}

const askToCompress: Action = async ({ config, legacyPlugin }, _session, focus) => {
  if (legacyPlugin) return { report: legacyPluginWarning(legacyPlugin) }
  if (config.compress.permission === "deny")
    return { report: 'compress.permission is "deny", so the model cannot compress.' }
  return { prompt: compressRequest(focus) }
}

const COMMANDS = new Map<string, [takes: string, about: string, action: Action]>([
  ["context", ["", "What the next request is made of", reads(context)]],
  ["stats", ["", "Tokens and money saved", reads(stats)]],
  [
    "report",
    ["[--help]", "What it would have saved on past sessions", async (...args) => ({ report: await report(...args) })],
  ],
  ["blocks", ["", "The summaries and digests", reads(listBlocks)]],
  ["show", ["<ref>", "One summary or original", reads(show)]],
  ["plan", ["", "What the next batch would take, and when", reads(plan)]],
  ["sweep", ["[n]", "Stub this turn's tool results, or the last n", writes(sweep)]],
  ["compress", ["[focus]", "Have the model compress once", askToCompress]],
  ["decompress", ["<n>", "Restore a block's messages", writes(decompress)]],
  ["recompress", ["<n>", "Apply a restored block again", writes(recompress)]],
  ["pin", ["<ref>", "Keep a message in view", writes(pin)]],
  ["unpin", ["<ref>", "Let it be pruned again", writes(unpin)]],
  ["manual", ["[on|off]", "Manual mode for this session", writes(manual)]],
  [
    "doctor",
    [
      "",
      "Config, limits, prices and journal health",
      async (runtime, session) => ({ report: await doctor(runtime, session) }),
    ],
  ],
  ["help", ["", "This list", reads(help)]],
])

/** Never rejects: a failure is a report too. */
export async function runCommand(
  runtime: Runtime,
  session: Session,
  line: string,
  origins: FindOrigins,
): Promise<CommandResult> {
  // `opencode run` wraps an argument that holds a space in quotes.
  const text = line.trim().replace(/^"(.*)"$/s, "$1")
  const [word = ""] = text.split(/\s/, 1)
  const action = COMMANDS.get(word.toLowerCase() || "help")?.[2]
  if (!action) {
    const guess = nearest(word.toLowerCase().slice(0, 40), [...COMMANDS.keys()])
    return {
      report: `Unknown command "${oneLine(word, 40)}". ${guess ? `Did you mean /dcp ${guess}?` : "See /dcp help."}`,
    }
  }
  const outcome = await action(runtime, session, text.slice(word.length).trim(), origins).catch(
    (error: unknown): CommandResult => ({ report: errorMessage(error) }),
  )
  return "report" in outcome ? { report: printable(outcome.report) } : outcome
}
