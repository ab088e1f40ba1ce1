import { SLASH_COMMANDS } from "../../commands/run.ts"
import type { Config } from "../../config/schema.ts"
import { COMPRESS, OTHER_SESSIONS, RECALL } from "../../prompts.ts"
import type { ToolOutputLimits } from "../../text/pages.ts"
import { isRecord } from "../../text/values.ts"
import type { ServerConfig } from "./mcp-sizes.ts"
import { SUMMARIZER_AGENT, SUMMARIZER_AGENT_CONFIG } from "./summarizer.ts"

/** The part of opencode's resolved config that we read or add to. It is the host's copy in memory, not a file. */
export interface HostConfig {
  plugin?: (string | [string, unknown])[]
  command?: Record<string, unknown>
  agent?: Record<string, { model?: string; [setting: string]: unknown } | undefined>
  permission?: Record<string, unknown>
  experimental?: { primary_tools?: string[] }
  compaction?: { reserved?: number }
  tool_output?: ToolOutputLimits
  mcp?: Record<string, ServerConfig>
}

/** With any other template the host would paste the arguments in, and run any !`command` among them. */
const NO_ARGUMENTS = "$999"

export function registerCommands(host: HostConfig, names: readonly string[]): void {
  for (const { name, description } of SLASH_COMMANDS.filter(({ name }) => names.includes(name))) {
    host.command = { ...host.command, [name]: { template: NO_ARGUMENTS, description } }
  }
}

/** Last, so that a rule that allows everything does not answer for the user. One that names it does. */
function askingForOtherSessions(rules: Record<string, unknown>, action: unknown = "ask"): Record<string, unknown> {
  const { [OTHER_SESSIONS]: own = rules["*"] === "deny" ? "deny" : action, ...others } = rules
  return { ...others, [OTHER_SESSIONS]: own }
}

export function registerAgentAndPermissions(host: HostConfig, { compress, experimental }: Config): void {
  host.agent = { ...host.agent, [SUMMARIZER_AGENT]: SUMMARIZER_AGENT_CONFIG }
  // The last matching rule wins. Recall comes first, so that it reaches built-in agents that deny what they do not
  // list (they are pruned too), and still yields to any rule of the user's.
  const { [COMPRESS]: own, ...others } = host.permission ?? {}
  const denied = (own ?? others["*"]) === "deny"
  const permission = compress.permission === "ask" && !denied ? { ...others, [COMPRESS]: "ask" } : host.permission
  host.permission = { ...(RECALL in others ? {} : { [RECALL]: "allow" }), ...permission }
  host.permission = askingForOtherSessions(host.permission)
  for (const agent of Object.values(host.agent)) {
    if (isRecord(agent?.permission) && agent.permission["*"] === "allow")
      agent.permission = askingForOtherSessions(agent.permission, host.permission[OTHER_SESSIONS])
  }
  if (experimental.allowSubAgents) return
  host.experimental = { ...host.experimental, primary_tools: [...(host.experimental?.primary_tools ?? []), COMPRESS] }
}
