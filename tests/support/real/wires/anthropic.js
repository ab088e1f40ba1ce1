// Anthropic Messages.
import { chatMessage, invalid, toolCall, toolResult } from "../chat.js"
import { blocksOf, checkThinking, signThinking } from "./anthropic-thinking.js"

const MAX_BREAKPOINTS = 4

const textsIn = (blocks) => blocks.filter(({ type }) => type === "text").map(({ text }) => text)
const contentOf = (blocks) => ({ texts: textsIn(blocks), images: blocks.filter(({ type }) => type === "image").length })

function toChat({ role, content }) {
  const blocks = blocksOf(content)
  const ofType = (type) => blocks.filter((block) => block.type === type)
  const results = ofType("tool_result").map((result) =>
    toolResult(result.tool_use_id, contentOf(blocksOf(result.content))),
  )
  if (results.length && results.length === blocks.length) return results
  const calls = ofType("tool_use").map(({ id, name, input }) => toolCall(id, name, input))
  const reasoning = ofType("thinking")
    .map(({ thinking }) => thinking)
    .join("\n")
  return [...results, chatMessage(role, { ...contentOf(blocks), reasoning, calls })]
}

function read({ model, system, messages, tools = [] }) {
  const frame = chatMessage("system", contentOf(blocksOf(system)))
  return { model, messages: [frame, ...messages.flatMap(toChat)], tools: tools.map(({ name }) => name) }
}

function checkBlocks({ system, tools = [], messages }) {
  const contents = messages.map(({ content }) => blocksOf(content))
  const isResult = (block) => block.type === "tool_result"
  if (contents.some((blocks) => textsIn(blocks).includes(""))) return "empty text block"
  if (contents.some((blocks) => blocks.findLastIndex(isResult) >= blocks.filter(isResult).length)) {
    return "tool result after other content"
  }
  const marks = [...tools, ...blocksOf(system), ...contents.flat()].filter((block) => block.cache_control)
  if (marks.length > MAX_BREAKPOINTS) return "too many cache breakpoints"
}

function stream({ text, reasoning, calls, cutOff }, request, issued) {
  const blocks = []
  if (reasoning) {
    const signature = signThinking(reasoning, request, issued)
    blocks.push([
      { type: "thinking", thinking: "" },
      { type: "thinking_delta", thinking: reasoning },
      { type: "signature_delta", signature },
    ])
  }
  if (text)
    blocks.push([
      { type: "text", text: "" },
      { type: "text_delta", text },
    ])
  for (const { id, tool, args } of calls) {
    blocks.push([
      { type: "tool_use", id, name: tool, input: {} },
      { type: "input_json_delta", partial_json: JSON.stringify(args) },
    ])
  }
  const { input, cached } = request.usage
  // Here the three counts add up to the request, and all that was not read from the cache is written to it.
  const counts =
    cached === undefined
      ? { input_tokens: input }
      : { input_tokens: 0, cache_read_input_tokens: cached, cache_creation_input_tokens: input - cached }
  const usage = { ...counts, output_tokens: request.output }
  const message = { id: "msg", type: "message", role: "assistant", model: request.model, content: [], usage }
  return {
    content: [
      { type: "message_start", message },
      ...blocks.flatMap(([content_block, ...deltas], index) => [
        { type: "content_block_start", index, content_block },
        ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
        { type: "content_block_stop", index },
      ]),
    ],
    ending: [
      {
        type: "message_delta",
        delta: { stop_reason: cutOff ? "max_tokens" : calls.length ? "tool_use" : "end_turn" },
        usage,
      },
      { type: "message_stop" },
    ],
  }
}

const error = (message) => ({ type: "error", error: { type: "invalid_request_error", message } })

export const anthropic = {
  packages: { 1: "@ai-sdk/anthropic", 2: "@opencode/ai/providers/anthropic" },
  defaultModel: "claude-fable-5-1",
  read,
  check: (request, issued) => checkBlocks(request.body) ?? invalid(request.messages) ?? checkThinking(request, issued),
  stream,
  error,
  overflow: (tokens, window) => error(`prompt is too long: ${tokens} tokens > ${window} maximum`),
}
