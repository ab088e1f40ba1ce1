// The model of a replay. It repeats its recorded steps, and departs from them in two ways:
// - Before an edit that quotes lines no longer in view, it fetches them again, which costs a request.
// - If told to, it calls compress whenever the results before its last few steps grow large.
import { textOf } from "../support/real/chat.js"
import { sum } from "./billing.js"

const COMPRESS_AT_TOKENS = 30_000
const UNCOMPRESSED_STEPS = 5
/** Shorter lines, such as a lone brace, would be found anywhere. */
const DISTINCT_LINE_LENGTH = 20
const TOLERATED_MISSING_SHARE = 1 / 5

/** Stands in for a summary: a tenth of its source, and 2,000 tokens at most. */
export const filler = (tokens) => "note ".repeat(Math.min(tokens / 10, 2000) * 0.8)

const stringsIn = (value) => (typeof value === "string" ? [value] : Object.values(value ?? {}).flatMap(stringsIn))

function textInView(messages) {
  const calls = messages.flatMap((message) => message.tool_calls ?? [])
  return [...messages.map(textOf), ...calls.flatMap((call) => stringsIn(JSON.parse(call.function.arguments)))].join(
    "\n",
  )
}

/** The existing lines that an edit must have seen. */
function quotedLines({ tool, args }) {
  if (tool === "edit") return String(args.oldString ?? "").split("\n")
  if (tool !== "apply_patch") return []
  const lines = String(args.patchText ?? "").split("\n")
  return lines.filter((line) => /^[- ]/.test(line)).map((line) => line.slice(1))
}

/** The refs at the end of these messages' tool results, in order. */
export const resultRefs = (messages) =>
  messages
    .filter(({ role }) => role === "tool")
    .flatMap(
      (result) =>
        textOf(result)
          .match(/\bm\d{4,}\b/g)
          ?.slice(-1) ?? [],
    )

/** The compress call of a cooperating model, if one is due. */
function compressCall(messages) {
  const steps = messages.flatMap((message, index) => (message.tool_calls ? [index] : []))
  const old = messages.slice(0, steps.at(-UNCOMPRESSED_STEPS) ?? 0).filter(({ role }) => role === "tool")
  const refs = resultRefs(old)
  const tokens = sum(old.map((result) => textOf(result).length / 4))
  if (tokens < COMPRESS_AT_TOKENS || !refs.length) return
  const range = { startId: refs[0], endId: refs.at(-1), summary: filler(tokens) }
  return { tool: "compress", args: { topic: "earlier work", content: [range] } }
}

/**
 * `turn(steps)` gives the function that answers each request of that turn. It reads `request.messages`, and sets
 * `request.compresses` when its answer is a compress call. `counts` tallies the steps played, the edits that quote
 * an earlier result, and the blind ones among those.
 */
export function createPlayer({ results }, { compress = false } = {}) {
  const counts = { steps: 0, edits: 0, blind: 0 }
  const earlier = []

  function callsToRepeat(step, messages) {
    const view = textInView(messages)
    const repeats = new Set()
    for (const call of step.calls) {
      const quotes = quotedLines(call)
        .map((line) => line.trim())
        .filter((line) => line.length >= DISTINCT_LINE_LENGTH)
        .map((line) => ({ line, source: earlier.findLast(({ id }) => results[id].output?.includes(line)) }))
        .filter(({ source }) => source)
      if (!quotes.length) continue
      counts.edits++
      const missing = quotes.filter(({ line }) => !view.includes(line))
      if (missing.length <= quotes.length * TOLERATED_MISSING_SHARE) continue
      counts.blind++
      for (const { source } of missing) repeats.add(source)
    }
    return [...repeats].map((call) => ({ ...call, id: `again${counts.blind}_${call.id}` }))
  }

  /** Yields each reply, and is resumed with the next request. */
  function* replies(steps, first) {
    let request = first
    for (const step of steps) {
      const compression = compress && compressCall(request.messages)
      if (compression) {
        request.compresses = true
        request = yield compression
      }
      const calls = callsToRepeat(step, request.messages)
      if (calls.length) request = yield { calls }
      earlier.push(...step.calls)
      counts.steps++
      request = yield step
    }
  }

  function turn(steps) {
    let script
    return (request) => {
      script ??= replies(steps, request)
      return script.next(request).value ?? { text: "done" }
    }
  }

  return { turn, counts }
}

/** The result that a call gets, whether it is the recorded call or a repeat of it. */
export const resultOf = (results, callID) => results[callID.replace(/^again\d+_/, "")]
