import { invalid, textOf, tokensOf, toolCall } from "../real/chat.js"

/** opencode 1's messages as the rig's provider would record them. */
export function requestOf(list, { tokenRatio, frame }) {
  const messages = list.flatMap(chatMessages)
  return {
    messages,
    tokens: Math.ceil(tokenRatio * (frame + tokensOf(messages))),
    get text() {
      return messages.map(textOf).join("\n")
    },
    get invalid() {
      return invalid(messages)
    },
  }
}

function chatMessages({ info, parts }) {
  const of = (type) => parts.filter((part) => part.type === type)
  const content = [...of("compaction").map(() => "What did we do so far?"), ...of("text").map(({ text }) => text)].join(
    "\n",
  )
  if (info.role === "user") return [{ role: "user", content, ...(of("file").length && { files: of("file").length }) }]
  const calls = of("tool")
  const reasoning = of("reasoning")[0]?.text
  return [
    {
      role: "assistant",
      content,
      ...(reasoning && { reasoning_content: reasoning }),
      ...(calls.length && { tool_calls: calls.map(({ callID, tool, state }) => toolCall(callID, tool, state.input)) }),
    },
    ...calls.map(({ callID, state }) => ({
      role: "tool",
      tool_call_id: callID,
      content: state.output ?? state.error,
      ...(state.attachments?.length && { files: state.attachments.length }),
    })),
  ]
}
