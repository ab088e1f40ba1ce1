import { COMPRESS, OTHER_SESSIONS, RECALL } from "../../prompts.ts"
import type { Runtime } from "../../session/runtime.ts"
import { isRecord } from "../../text/values.ts"
import { readCompressArguments, readRecallArguments } from "../../tools/arguments.ts"
import { compress } from "../../tools/compress.ts"
import { guard } from "../../tools/guard.ts"
import { recall } from "../../tools/recall.ts"
import { withAnswer } from "../../tools/subagent.ts"
import { readCall } from "../reading/call.ts"
import type { PluginContext } from "./api.ts"
import { readHostSettings } from "./settings.ts"

type Tool = Parameters<Parameters<Parameters<PluginContext["tool"]["transform"]>[0]>[0]["add"]>[0]

export async function registerTools(context: PluginContext, runtime: Runtime): Promise<void> {
  const runCompress: Tool["execute"] = async (args, { sessionID, agent, messageID, id }) => {
    const { text, carried } = await compress(runtime, runtime.sessions.get(sessionID), args, () =>
      // "ask" means nothing to the host unless the tool asks; under "allow" this returns at once.
      context.permission.assert({
        sessionID,
        agent,
        action: COMPRESS,
        resources: ["*"],
        source: { type: "tool", messageID, id },
      }),
    )
    return { content: text, metadata: { dcp: carried } }
  }

  const runRecall: Tool["execute"] = async (args, { sessionID, agent, messageID, id }) => {
    const { toolOutput } = readHostSettings(context.location)
    const { text, media } = await recall(runtime, runtime.sessions.get(sessionID), args, toolOutput, (what) =>
      context.permission.assert({
        sessionID,
        agent,
        action: OTHER_SESSIONS,
        resources: [what],
        source: { type: "tool", messageID, id },
      }),
    )
    return {
      content: [{ type: "text", text }, ...media.map(({ mime, url: uri }) => ({ type: "file" as const, mime, uri }))],
    }
  }

  await context.tool.transform((tools) => {
    for (const { name, description, schema } of runtime.tools) {
      // With code mode on, the tool would be hidden behind `execute`.
      tools.add({
        name,
        description,
        input: schema,
        options: { codemode: false },
        execute: name === COMPRESS ? runCompress : runRecall,
      })
    }
  })

  // This built-in agent denies what it does not list, and it is pruned like any other.
  await context.agent.transform((agents) => {
    const rules = agents.get("explore")?.permissions
    if (!rules || rules.some(({ action }) => action === RECALL)) return
    agents.update(
      "explore",
      ({ permissions }) =>
        void permissions.push(
          { action: RECALL, resource: "*", effect: "allow" },
          { action: OTHER_SESSIONS, resource: "*", effect: "ask" },
        ),
    )
  })

  await context.tool.hook("execute.before", (call) => {
    // This host validates against the schema next, so loose arguments are put into its shape first.
    if (call.tool === COMPRESS) call.input = inSchemaShape(call.input)
    if (call.tool === RECALL) call.input = JSON.parse(JSON.stringify(readRecallArguments(call.input)))
    const { id, tool, input, sessionID } = call
    const refusal = guard(runtime, sessionID, readCall({ id, tool, input, output: "" }, runtime.config.toolActions))
    if (refusal) throw new Error(refusal)
  })

  await context.tool.hook("execute.after", async (call) => {
    if (call.tool !== "subagent" || call.status !== "completed") return
    const { content, metadata } = call.result
    const child: unknown = isRecord(metadata) ? metadata.sessionID : undefined
    const text =
      typeof content === "string" ? content : content?.map((part) => ("text" in part ? part.text : "")).join("\n")
    const answered = typeof child === "string" && text !== undefined ? await withAnswer(runtime, child, text) : text
    if (answered !== text) call.result = { ...call.result, content: answered }
  })

  // The host allows whatever no rule names.
  const toAsk = [OTHER_SESSIONS, ...(runtime.config.compress.permission === "ask" ? [COMPRESS] : [])]
  await context.permission.hook("evaluate", (request) => {
    if (toAsk.includes(request.action) && request.effect === "allow") request.effect = "ask"
  })
}

/** Valid in both modes. */
function inSchemaShape(raw: unknown): unknown {
  const { topic, content } = readCompressArguments(raw)
  return { topic, content: content.map((item) => ({ ...item, messageId: `${item.startId}..${item.endId}` })) }
}
