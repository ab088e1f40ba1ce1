// Pieces of a scripted session, and ways to read what it sent. They serve the real hosts and the one in memory alike.
import { textOf } from "./real/chat.js"

/** About this many tokens of plain lines. The marker is in the middle, where no excerpt of either end shows it. */
export function filler(marker, tokens) {
  const line = (n) => `line ${n} of some plain words that only take up room in the window`
  const lines = Array.from({ length: Math.ceil(tokens / 16.5) }, (_, n) => line(n))
  lines.splice(lines.length >> 1, 0, marker)
  return lines.join("\n")
}

export const count = (text, part) => text.split(part).length - 1

/** The ref that the model sees on the message holding `marker`. */
export function refAt({ messages }, marker) {
  const labelled = messages.filter(({ role }) => role === "user" || role === "tool").map(textOf)
  const text = labelled.find((one) => one.includes(marker))
  const ref = text && /\[(m[\d.]+)\]/.exec(text.slice(text.indexOf(marker)))?.[1]
  if (!ref) throw new Error(`no ref follows ${marker}`)
  return ref
}

export const compressCall = (startId, endId, summary) => ({
  tool: "compress",
  args: { topic: "earlier work", content: [{ startId, endId, summary }] },
})

/** A step that compresses from one marker to another. */
export const compressing = (from, to, summary) => (request) =>
  compressCall(refAt(request, from), refAt(request, to), summary)

export const recalling = (args) => ({ tool: "dcp_recall", args })

export const lastText = ({ messages }) => textOf(messages.at(-1))

export const extendsPrefix = (before, after) =>
  before.messages.every((message, index) => JSON.stringify(message) === JSON.stringify(after.messages[index]))

export const rewrites = (requests) =>
  requests.filter((request, index) => index > 0 && !extendsPrefix(requests[index - 1], request)).length

export const times = (length, make) => Array.from({ length }, (_, index) => make(index))

/** A step that holds its reply until `release` is called. `reached` resolves when the request has come. */
export function gate(reply) {
  const held = {}
  held.reached = new Promise((reached) => {
    held.step = (request) =>
      new Promise((release) => {
        held.release = () => release(reply)
        reached(request)
      })
  })
  return held
}

/** The texts alone, of a recall's pages put end to end. */
export const unquoted = (text) =>
  text
    .replace(/<\/dcp-quote><dcp-quote[^>]*>\n/g, "")
    .replace(/<dcp-(quote|user)\b[^>]*>(\n?)([\s\S]*?)\2<\/dcp-\1>/g, "$3")
