import { nearest } from "../config/nearest.ts"
import { compressRequest } from "../prompts.ts"
import type { Handoff } from "../protocol.ts"
import { legacyPluginWarning } from "../session/notices.ts"
import type { Runtime } from "../session/runtime.ts"
import type { Session } from "../session/session.ts"
import { oneLine, printable } from "../text/clip.ts"
import { errorMessage } from "../text/format.ts"
import { listBlocks } from "./blocks.ts"
import { type Handler, inContext, requireOn, requireShort } from "./command.ts"
import { context, statusLine } from "./context.ts"
import { doctor } from "./doctor.ts"
import { find } from "./find.ts"
import { handOff } from "./handoff.ts"
import { manual } from "./manual.ts"
import { note } from "./note.ts"
import { turnOff, turnOn } from "./off.ts"
import { attach } from "./other-sessions.ts"
import { pin, unpin } from "./pin.ts"
import { plan, planNow } from "./plan.ts"
import { type FindOrigins, report } from "./report.ts"
import { decompress, recompress } from "./restore.ts"
import { show } from "./show.ts"
import { stats } from "./stats.ts"
import { sweep } from "./sweep.ts"

/** A report for the user alone, or a prompt that starts a turn. */
export type CommandResult = { report: string; handoff?: Handoff } | { prompt: string }

export const SLASH_COMMANDS = [
  { name: "dcp", description: "See and steer context pruning", prefix: "" },
  { name: "dcp-compress", description: "Have the model compress finished work", prefix: "compress " },
] as const

type Action = (runtime: Runtime, session: Session, argument: string, origins: FindOrigins) => Promise<CommandResult>

const reporting =
  (writes: boolean) =>
  (handler: Handler): Action =>
  async (runtime, session, argument) => {
    // A note has a limit of its own.
    if (handler !== note) requireShort(argument)
    return { report: await inContext(runtime, session, { writes }, (found) => handler(found, argument)) }
  }
const [reads, writes] = [reporting(false), reporting(true)]

const help: Handler = (found) => {
  const row = ([name, takes, about]: Command): string => `  ${`/dcp ${name} ${takes}`.padEnd(26)}${about}`
  const groups = Object.entries(GROUPS).flatMap(([title, commands]) => ["", title, ...commands.map(row)])
  return [statusLine(found), ...groups].join("\n")
}

const askToCompress: Action = async (runtime, session, focus) => {
  if (runtime.config.compress.permission === "deny")
    return { report: 'compress.permission is "deny", so the model cannot compress.' }
  await inContext(runtime, session, { writes: false }, requireOn)
  return { prompt: compressRequest(focus) }
}

const runPlan: Action = (runtime, session, argument, origins) =>
  (argument ? writes(planNow) : reads(plan))(runtime, session, argument, origins)
const runHandoff: Action = async (runtime, session, goal) => {
  const handoff = await handOff(runtime, session, goal)
  return { report: handoff.report, handoff }
}

const runReport: Action = async (...args) => ({ report: await report(...args) })
const runDoctor: Action = async (runtime, session) => ({ report: await doctor(runtime, session) })

type Command = [name: string, takes: string, about: string, action: Action]

const GROUPS: Record<string, Command[]> = {
  "Every day": [
    ["context", "", "What the next request holds, and why", reads(context)],
    ["find", "<text>", "Search this session; --project, the others", reads(find)],
    ["pin", "<path or ref>", "Keep a file or a message in view", writes(pin)],
    ["note", "[block] <text>", "Add a standing note, or correct a summary", writes(note)],
    ["handoff", "<goal>", "Carry the work on in a fresh session", runHandoff],
  ],
  "See more": [
    ["stats", "", "What the plugin has saved", reads(stats)],
    ["blocks", "[all]", "What was pruned, when and why", reads(listBlocks)],
    ["plan", "[now]", "What is pruned next; now does it", runPlan],
    ["show", "<ref>", "Read a summary (b3) or a message (m0042)", reads(show)],
    ["report", "[--help]", "What it would have saved on past sessions", runReport],
    ["doctor", "", "Check the settings, limits and prices", runDoctor],
    ["help", "", "This list", reads(help)],
  ],
  "Overrule it": [
    ["off", "", "Send this session's whole history", writes(turnOff)],
    ["on", "", "Prune it again", writes(turnOn)],
    ["unpin", "<path or ref>", "Let it be pruned again", writes(unpin)],
    ["decompress", "<blocks>", "Bring back b3, 1-5 or all", writes(decompress)],
    ["recompress", "<blocks>", "Prune them again", writes(recompress)],
    ["sweep", "[n or ref]", "Prune this turn's results, or those", writes(sweep)],
    ["compress", "[focus]", "Have the model summarise finished work", askToCompress],
    ["attach", "<ref>", "Add another session's message to this one", reads(attach)],
    ["manual", "[on|off]", "Summarise only when you ask", writes(manual)],
  ],
}

const COMMANDS = new Map(
  Object.values(GROUPS).flatMap((group) => group.map(([name, , , action]) => [name, action] as const)),
)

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
  const action = COMMANDS.get(word.toLowerCase() || "help")
  if (!action) {
    const guess = nearest(word.toLowerCase().slice(0, 40), [...COMMANDS.keys()])
    return {
      report: `Unknown command "${oneLine(word, 40)}". ${guess ? `Did you mean /dcp ${guess}?` : "See /dcp help."}`,
    }
  }
  // Those two change nothing, and help to choose between the plugins.
  if (runtime.legacyPlugin && action !== runDoctor && action !== runReport)
    return { report: legacyPluginWarning(runtime.legacyPlugin) }
  const outcome = await action(runtime, session, text.slice(word.length).trim(), origins).catch(
    (error: unknown): CommandResult => ({ report: errorMessage(error) }),
  )
  return "report" in outcome ? { ...outcome, report: printable(outcome.report) } : outcome
}
