// OpenAI-compatible Chat Completions, as strict as DeepSeek's thinking mode.
import { invalid, replyDelta } from "../chat.js"

function check({ model, messages }, issued) {
  const lostReasoning = (message) =>
    !message.reasoning_content && message.tool_calls?.some((call) => issued.get(call.id) === model)
  return invalid(messages) ?? (messages.some(lostReasoning) ? "tool call without its reasoning_content" : undefined)
}

function stream(reply, { model, usage, output }, issued) {
  const { reasoning, calls, cutOff } = reply
  for (const { id } of calls) issued.set(id, reasoning ? model : undefined)
  const chunk = (choice, usage) => ({ id: "c", model, choices: [{ index: 0, ...choice }], usage })
  const finish_reason = cutOff ? "length" : calls.length ? "tool_calls" : "stop"
  const counts = usage && {
    prompt_tokens: usage.input,
    completion_tokens: output + (usage.reasoning ?? 0),
    completion_tokens_details: { reasoning_tokens: usage.reasoning },
    prompt_tokens_details: { cached_tokens: usage.cached },
  }
  return {
    content: [chunk({ delta: replyDelta(reply) })],
    ending: [chunk({ delta: {}, finish_reason }, counts), "[DONE]"],
  }
}

export const compatible = {
  packages: { 1: "@ai-sdk/openai-compatible", 2: "@opencode/ai/providers/openai-compatible" },
  defaultModel: "m",
  read: ({ model, messages, tools = [] }) => ({ model, messages, tools: tools.map((tool) => tool.function.name) }),
  check,
  stream,
  error: (message) => ({ error: { message } }),
  overflow: (_tokens, window) => ({
    error: { message: `This model's maximum context length is ${window} tokens.`, code: "context_length_exceeded" },
  }),
}
