// The one table of what each tool does.

import type { Config } from "../../config/schema.ts"
import { matchingPatterns } from "../../config/scopes.ts"
import type { Action, Effect } from "../../conversation/action.ts"
import { COMPRESS, LOAD, RECALL } from "../../prompts.ts"

/** The rows that the user has added. They win over ours. */
export type ToolRows = Config["toolActions"]

const ACTIONS = new Map<string, Action["kind"]>(
  Object.entries({
    read: ["read"],
    change: ["edit", "write", "multiedit", "apply_patch", "patch"],
    shell: ["bash", "shell"],
    search: ["grep", "glob", "list"],
    fetch: ["webfetch", "websearch", "codesearch", "lsp"],
    skill: ["skill"],
    subagent: ["task", "subagent"],
    plan: ["plan_exit", "ExitPlanMode"],
    todo: ["todowrite", "todoread"],
    answer: ["question"],
    compress: [COMPRESS],
    recall: [RECALL],
    load: [LOAD],
  }).flatMap(([kind, tools]) => tools.map((tool) => [tool, kind as Action["kind"]] as const)),
)

/** opencode 1's name for a tool, and opencode 2's. */
const RENAMED = [
  ["bash", "shell"],
  ["task", "subagent"],
  ["apply_patch", "patch"],
]

/** The names that a tool has on either host. opencode 2's MCP tool "docs.find" is opencode 1's "docs_find". */
export const namesOf = (tool: string): string[] =>
  RENAMED.find((pair) => pair.includes(tool)) ?? [...new Set([tool, tool.replaceAll(".", "_")])]

export function actionOf(tool: string, rows: ToolRows): Action["kind"] {
  if (tool === COMPRESS || tool === RECALL || tool === LOAD) return ACTIONS.get(tool) ?? "other"
  const [row] = namesOf(tool)
    .flatMap((name) => matchingPatterns(rows, name).slice(-1))
    .sort((a, b) => b.length - a.length)
  return (row === undefined ? ACTIONS.get(tool) : rows[row]) ?? "other"
}

const VERB =
  /\b(?:(create|post|send|add|update|delete|remove|merge(?! request)|deploy|publish|start|write|set)|get|list|read|load|view|fetch|find|query|\w{0,12}search)\b/

/** A tool that we have no row for goes by the first verb in its name. The "merge" of a merge request is none. */
export function effectOfTool(name: string): Effect {
  const verb = VERB.exec(name.replace(/([a-z])([A-Z])|[_.-]/g, "$1 $2").toLowerCase())
  return !verb ? "unknown" : verb[1] ? "outside" : "fetch"
}
