// Gemini's streamGenerateContent, with the thought signatures of Gemini 3.
import { chatMessage, invalid, toolCall, toolResult } from "../chat.js"

const PLACEHOLDER_SIGNATURE = "skip_thought_signature_validator"

const textsIn = (parts) => parts.flatMap(({ text }) => text ?? [])
const imagesIn = (parts = []) => parts.filter((part) => part.inlineData).length
const stringOf = (value) => (typeof value === "string" ? value : JSON.stringify(value))

// Calls and responses pair by position and name: ids are optional on this wire.
const pairKey = ({ name }, index) => `${name}#${index}`

function toChat({ role, parts }) {
  const rest = parts.filter((part) => !part.functionResponse)
  const results = parts
    .flatMap((part) => part.functionResponse ?? [])
    .map((result, index) => {
      const texts = [stringOf(result.response.content ?? result.response)]
      return toolResult(pairKey(result, index), { texts, images: imagesIn(result.parts) })
    })
  if (results.length && !rest.length) return results
  const message = chatMessage(role === "model" ? "assistant" : role, {
    texts: textsIn(rest.filter((part) => !part.thought)),
    images: imagesIn(rest),
    reasoning: textsIn(rest.filter((part) => part.thought)).join("\n"),
    calls: rest
      .flatMap((part) => part.functionCall ?? [])
      .map((call, index) => toolCall(pairKey(call, index), call.name, call.args)),
  })
  return [...results, message]
}

function read({ systemInstruction, contents, tools = [] }, path) {
  const frame = chatMessage("system", { texts: textsIn(systemInstruction?.parts ?? []) })
  return {
    model: /models\/([^:]+):/.exec(path)[1],
    messages: [frame, ...contents.flatMap(toChat)],
    tools: tools.flatMap((tool) => tool.functionDeclarations ?? []).map(({ name }) => name),
  }
}

/** Only the current turn is checked, and in each of its steps only the first call. */
function checkSignatures({ contents }, issued) {
  const startsTurn = ({ role, parts }) => role === "user" && parts.some((part) => !part.functionResponse)
  const firstCalls = contents
    .slice(contents.findLastIndex(startsTurn) + 1)
    .flatMap(({ parts }) => parts.find((part) => part.functionCall) ?? [])
  const signed = ({ thoughtSignature }) => thoughtSignature === PLACEHOLDER_SIGNATURE || issued.has(thoughtSignature)
  if (!firstCalls.every(signed)) return "function call without its thought signature"
}

function stream({ text, reasoning, calls, cutOff }, { usage, output, serial }, issued) {
  const thoughtSignature = btoa(`signature-${serial}`)
  issued.set(thoughtSignature, true)
  const parts = [
    ...(reasoning ? [{ text: reasoning, thought: true }] : []),
    ...(text ? [{ text }] : []),
    ...calls.map(({ tool, args }, index) => ({
      functionCall: { name: tool, args },
      ...(index === 0 && { thoughtSignature }),
    })),
  ]
  const candidate = (some, more) => ({ candidates: [{ content: { role: "model", parts: some }, ...more }] })
  const usageMetadata = {
    promptTokenCount: usage.input,
    cachedContentTokenCount: usage.cached,
    candidatesTokenCount: output,
    totalTokenCount: usage.input + output,
  }
  return {
    content: parts.map((part) => candidate([part])),
    ending: [{ ...candidate([], { finishReason: cutOff ? "MAX_TOKENS" : "STOP" }), usageMetadata }],
  }
}

const error = (message) => ({ error: { code: 400, status: "INVALID_ARGUMENT", message } })

export const gemini = {
  packages: { 1: "@ai-sdk/google", 2: "@opencode/ai/providers/google" },
  defaultModel: "gemini-3-pro",
  read,
  check: ({ body, messages }, issued) => invalid(messages) ?? checkSignatures(body, issued),
  stream,
  error,
  overflow: (tokens, window) =>
    error(`The input token count (${tokens}) exceeds the maximum number of tokens allowed (${window}).`),
}
