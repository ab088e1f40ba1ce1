import type { Hooks, ToolDefinition } from "@opencode-ai/plugin"
import { COMPRESS, LOAD_SPEC, OTHER_SESSIONS } from "../../prompts.ts"
import { notLoaded } from "../../session/frame.ts"
import type { Runtime } from "../../session/runtime.ts"
import type { ToolOutputLimits } from "../../text/pages.ts"
import { compress } from "../../tools/compress.ts"
import { guard } from "../../tools/guard.ts"
import { loadTools } from "../../tools/load.ts"
import { recall } from "../../tools/recall.ts"
import { withAnswer } from "../../tools/subagent.ts"
import { readCall } from "../reading/call.ts"
import type { Permissions } from "./permissions.ts"

export const loadTool = ({ sessions }: Runtime): ToolDefinition => ({
  description: LOAD_SPEC.description,
  args: LOAD_SPEC.args as unknown as ToolDefinition["args"],
  execute: (args, { sessionID }) => loadTools(sessions.get(sessionID), args),
})

export function toolHooks(
  runtime: Runtime,
  permissions: Permissions,
  outputLimits: () => ToolOutputLimits | undefined,
): Hooks {
  const runCompress: ToolDefinition["execute"] = async (args, { sessionID, ask }) => {
    const { text, carried } = await compress(runtime, runtime.sessions.get(sessionID), args, () =>
      // "ask" means nothing to the host unless the tool asks; under "allow" this returns at once.
      ask({ permission: COMPRESS, patterns: ["*"], always: ["*"], metadata: {} }),
    )
    return { output: text, metadata: { dcp: carried } }
  }

  const runRecall: ToolDefinition["execute"] = async (args, { sessionID, agent, ask }) => {
    const { text, media } = await recall(
      runtime,
      runtime.sessions.get(sessionID),
      args,
      outputLimits(),
      async (what) => {
        await permissions.requireAsking(sessionID, agent, OTHER_SESSIONS)
        await ask({ permission: OTHER_SESSIONS, patterns: [what], always: ["*"], metadata: { what } })
      },
    )
    return { output: text, attachments: media.map((file) => ({ type: "file", ...file })) }
  }

  const tools = runtime.tools.map(({ name, description, args }): [string, ToolDefinition] => [
    name,
    // The host takes any zod 4 shape; its typings name its own copy of zod.
    {
      description,
      args: args as unknown as ToolDefinition["args"],
      execute: name === COMPRESS ? runCompress : runRecall,
    },
  ])

  return {
    tool: Object.fromEntries(tools),

    "tool.execute.before": async ({ tool, sessionID, callID: id }, { args: input }) => {
      const refusal = guard(runtime, sessionID, readCall({ id, tool, input, output: "" }, runtime.config.toolActions))
      if (refusal) throw new Error(refusal)
    },

    "tool.execute.after": async ({ tool, sessionID, args }, result) => {
      // The host turns a call to a tool that it did not offer into a call to this one.
      if (tool === "invalid")
        result.output = notLoaded(runtime.sessions.get(sessionID), String(args?.tool)) ?? result.output
      const child: unknown = tool === "task" ? result?.metadata?.sessionId : undefined
      if (typeof child === "string") result.output = await withAnswer(runtime, child, result.output)
    },
  }
}
