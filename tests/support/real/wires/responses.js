// OpenAI Responses, stateless: reasoning comes back as the encrypted content that was handed out.
import { chatMessage, invalid, toolCall, toolResult } from "../chat.js"

function contentOf(content) {
  if (typeof content === "string") return { texts: [content] }
  return {
    texts: content.flatMap(({ text }) => text ?? []),
    images: content.filter(({ type }) => type === "input_image").length,
  }
}

const fromModel = (item) => item?.role === "assistant" || ["reasoning", "function_call"].includes(item?.type)

/** One model step is several items here, and one message in a chat. */
function stepToChat(items) {
  const ofType = (type) => items.filter((item) => item.type === type)
  return chatMessage("assistant", {
    texts: items.filter(({ role }) => role).flatMap(({ content }) => contentOf(content).texts),
    reasoning: ofType("reasoning")
      .flatMap(({ summary }) => contentOf(summary).texts)
      .join("\n"),
    calls: ofType("function_call").map((call) => toolCall(call.call_id, call.name, JSON.parse(call.arguments))),
  })
}

function read({ model, instructions, input, tools = [] }) {
  const frame = instructions ? [instructions] : []
  const messages = []
  let step = []
  for (const [index, item] of input.entries()) {
    if (fromModel(item)) step.push(item)
    else if (item.type === "function_call_output") messages.push(toolResult(item.call_id, contentOf(item.output)))
    else if (item.role === "user") messages.push(chatMessage("user", contentOf(item.content)))
    else frame.push(...contentOf(item.content).texts)
    if (step.length && !fromModel(input[index + 1])) {
      messages.push(stepToChat(step))
      step = []
    }
  }
  return {
    model,
    messages: [chatMessage("system", { texts: frame }), ...messages],
    tools: tools.map(({ name }) => name),
  }
}

function checkReasoning({ model, input }, issued) {
  const seen = new Set()
  for (const [index, item] of input.entries()) {
    if (item.type === "reasoning") {
      const partner = issued.get(item.encrypted_content)
      const next = input[index + 1]
      if (!partner) return "reasoning item that was never issued"
      if (partner !== (next?.call_id ?? next?.role)) return "reasoning item without the item after it"
      seen.add(item.encrypted_content)
    }
    const origin = item.type === "function_call" && issued.get(item.call_id)
    if (origin?.model === model && !seen.has(origin.reasoning)) return "function call without its reasoning item"
  }
}

/** The events of one output item: it is added empty, filled by deltas, and then given whole. */
function itemEvents({ item, empty, deltas }, output_index) {
  return [
    { type: "response.output_item.added", output_index, item: { ...item, ...empty } },
    ...deltas.map((delta) => ({ ...delta, item_id: item.id, output_index })),
    { type: "response.output_item.done", output_index, item },
  ]
}

const reasoningItem = (text, encrypted_content, serial) => ({
  item: { type: "reasoning", id: `rs_${serial}`, encrypted_content, summary: [{ type: "summary_text", text }] },
  empty: { summary: [] },
  deltas: [
    { type: "response.reasoning_summary_part.added", summary_index: 0 },
    { type: "response.reasoning_summary_text.delta", summary_index: 0, delta: text },
    { type: "response.reasoning_summary_part.done", summary_index: 0 },
  ],
})

const messageItem = (text, serial) => ({
  item: {
    type: "message",
    id: `msg_${serial}`,
    role: "assistant",
    content: [{ type: "output_text", text, annotations: [] }],
  },
  empty: { content: [] },
  deltas: [{ type: "response.output_text.delta", content_index: 0, delta: text }],
})

const callItem = ({ id, tool, args }) => ({
  item: {
    type: "function_call",
    id: `fc_${id}`,
    call_id: id,
    name: tool,
    arguments: JSON.stringify(args),
    status: "completed",
  },
  empty: { arguments: "", status: "in_progress" },
  deltas: [{ type: "response.function_call_arguments.delta", delta: JSON.stringify(args) }],
})

function stream({ text, reasoning, calls, cutOff }, { model, usage, output, serial }, issued) {
  const items = [...(text ? [messageItem(text, serial)] : []), ...calls.map(callItem)]
  if (reasoning) {
    const encrypted = `encrypted-${serial}`
    items.unshift(reasoningItem(reasoning, encrypted, serial))
    issued.set(encrypted, text || !calls.length ? "assistant" : calls[0].id)
    for (const { id } of calls) issued.set(id, { model, reasoning: encrypted })
  }
  const response = { id: `resp_${serial}`, created_at: 0, model }
  const counts = {
    input_tokens: usage.input,
    input_tokens_details: { cached_tokens: usage.cached ?? 0 },
    output_tokens: output,
  }
  const end = cutOff
    ? { status: "incomplete", incomplete_details: { reason: "max_output_tokens" } }
    : { status: "completed" }
  return {
    content: [{ type: "response.created", response }, ...items.flatMap(itemEvents)],
    ending: [{ type: `response.${end.status}`, response: { ...response, ...end, usage: counts } }],
  }
}

const error = (message, code) => ({ error: { type: "invalid_request_error", message, code } })

export const responses = {
  packages: { 1: "@ai-sdk/openai", 2: "@opencode/ai/providers/openai/responses" },
  defaultModel: "gpt-5",
  read,
  check: ({ body, messages }, issued) => checkReasoning(body, issued) ?? invalid(messages),
  stream,
  error,
  overflow: () => error("Your input exceeds the context window of this model.", "context_length_exceeded"),
}
