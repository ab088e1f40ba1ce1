// Chat Completions messages: the shape in which tests read a request, whichever wire carried it.

export const tokensOf = (value) => Math.ceil(JSON.stringify(value).length / 4)

export function textOf(message) {
  const { content } = message
  const text = Array.isArray(content) ? content.map((part) => part.text ?? "").join("\n") : (content ?? "")
  return [text, ...(message.tool_calls ?? []).map((call) => call.function.arguments)].join("\n")
}

export const hasImage = ({ content }) => Array.isArray(content) && content.some((part) => part.type === "image_url")

const hasDocument = ({ content }) => Array.isArray(content) && content.some((part) => part.type === "file")

/** An image is billed by its pixels, whatever its bytes. This is a full-size screenshot. */
const BILLED_IMAGE = "x".repeat(6000)

export const withBilledImages = (message) =>
  hasImage(message)
    ? { ...message, content: message.content.map((part) => (part.type === "image_url" ? BILLED_IMAGE : part)) }
    : message

export const toolCall = (id, name, args) => ({
  id,
  type: "function",
  function: { name, arguments: JSON.stringify(args) },
})

/** Images keep their place but not their bytes. */
export function chatMessage(role, { texts, images = 0, reasoning, calls = [] }) {
  const text = texts.join("\n")
  const content = images ? [{ type: "text", text }, ...Array(images).fill({ type: "image_url" })] : text
  return {
    role,
    content,
    ...(reasoning && { reasoning_content: reasoning }),
    ...(calls.length && { tool_calls: calls }),
  }
}

export const toolResult = (id, content) => ({ ...chatMessage("tool", content), tool_call_id: id })

/** A reply as it is streamed. */
export function replyDelta({ text, reasoning, calls }) {
  const tool_calls = calls.map(({ id, tool, args }, index) => ({ index, ...toolCall(id, tool, args) }))
  return { role: "assistant", content: text, reasoning_content: reasoning, ...(calls.length && { tool_calls }) }
}

/** Why a strict provider would refuse this history, if it would. */
export function invalid(messages) {
  const talk = messages.filter((message) => message.role !== "system")
  if (messages.slice(1).some((message) => message.role === "system")) return "second system message"
  if (talk[0]?.role !== "user") return "first message is not the user's"
  if (talk.at(-1).role === "assistant") return "ends on an assistant message"
  let open = new Set()
  for (const message of talk) {
    if (message.role === "tool") {
      if (!open.delete(message.tool_call_id)) return "tool result without its call"
      continue
    }
    if (open.size) return "tool call without its result"
    open = new Set((message.tool_calls ?? []).map((call) => call.id))
    if (!open.size && !hasImage(message) && !hasDocument(message) && !textOf(message).trim()) return "empty message"
  }
  return open.size ? "tool call without its result" : undefined
}

/** Mistral's chat templates: leaving tool traffic aside, user and assistant take turns. */
export const takesTurns = (messages) =>
  messages
    .filter(({ role, tool_calls }) => role === "user" || (role === "assistant" && !tool_calls?.length))
    .every(({ role }, index) => (role === "user") === (index % 2 === 0))

/** A request in the pieces that a prompt cache goes by. Parallel calls are one content block, and so are their results. */
export const cachePieces = (frameTokens, messages, tokenRatio = 1) => [
  { id: "frame", tokens: tokenRatio * frameTokens, blocks: 1 },
  ...messages.map((message) => {
    const { role, content, reasoning_content, tool_calls } = message
    const id = JSON.stringify(message)
    const blocks = role === "tool" ? 0 : (reasoning_content ? 1 : 0) + (content ? 1 : 0) + (tool_calls ? 2 : 0)
    return { id, tokens: (tokenRatio * id.length) / 4, blocks }
  }),
]
