// opencode 2 flattens the tail that it keeps into its checkpoint, from the stored messages, compressed ones too.
// So the tail rejoins the conversation from our archive, goes through the pipeline, and is flattened again here.

import { type Text, writtenBy } from "../../conversation/authors.ts"
import { defuse, noteElement, quote } from "../../conversation/markers.ts"
import { type Conversation, hasTextBy, isPrompt, type Message } from "../../conversation/message.ts"
import { sum } from "../../conversation/tokens.ts"
import { cutForTail, TAIL_RESULT_LENGTH } from "../../cost/compaction.ts"
import { blocksOver, type CleanTail, type Ledger } from "../../ledger/ledger.ts"
import { type Item, isShown } from "../../pipeline/view.ts"
import { COMPRESS } from "../../prompts.ts"
import { clip } from "../../text/clip.ts"
import { readMessage } from "../reading/conversation.ts"
import type { ToolRows } from "../reading/tools.ts"
import type { Archive, Checkpoint } from "./archive.ts"

/** A file this short may be in the host's text by chance. */
const SHORT_FILE = 20
const [PROMPT, CALL] = ["[User]: ", "[Assistant tool call]: "]

export const hostTailText = ({ metadata }: Checkpoint): string =>
  typeof metadata?.recent === "string" ? metadata.recent : ""

/** The kept tail with no more of each message than the host's own text has. Empty if the archive does not have it. */
export function keptTail(
  { messages, kept }: ReturnType<Archive["before"]>,
  hostText: string,
  tools: ToolRows,
): Message[] {
  const tail = kept ? messages.slice(-kept).filter(({ checkpoint }) => !checkpoint) : []
  return tail.map(cutForTail).map((message) => {
    // Read again, since a read that is cut shows fewer lines.
    const calls = message.calls.map(({ raw, output, media }) => ({ ...raw, output, media }))
    const texts = message.role === "user" ? keptTexts(message, hostText) : message.texts
    return readMessage({ ...message, texts, calls }, message.key, tools)
  })
}

/** Of an attached file the host keeps only a line with its name, and it cuts a shell command's output. */
function keptTexts(message: Message, hostText: string): Text[] {
  const [first, ...others] = message.texts
  if (!first) return []
  if (!isPrompt(message))
    return [hostText.includes(first.text) ? first : { ...first, text: clip(first.text, TAIL_RESULT_LENGTH) }]
  const start = hostText.indexOf(`${PROMPT}${first.text}\n[Attached `)
  const names =
    start < 0 ? undefined : /^(\n\[Attached .*)+/.exec(hostText.slice(start + PROMPT.length + first.text.length))?.[0]
  const kept = others.filter(({ text }) => text.length > SHORT_FILE && hostText.includes(text))
  return [first, ...(names ? [writtenBy("host", names.trim())] : []), ...kept]
}

/** What had come after the last message that the view changes, so that this much is safe without the archive. */
export function cleanTail(conversation: Conversation, ledger: Ledger): CleanTail {
  const changed = conversation.findLastIndex(
    (message) => blocksOver(ledger, message).length > 0 || ledger.decisions.stubs.has(message.key),
  )
  const clean = conversation.slice(changed + 1)
  return {
    prompts: clean.filter((message) => isPrompt(message) && !hasTextBy(message, "skill")).length,
    calls: sum(clean, ({ calls }) => calls.length),
  }
}

/**
 * The host's own text of the tail, for when the archive does not have it, less all that a block may cover. Text that
 * imitates the host's marks can only make this keep less. With no count of what is `clean`, the latest prompt stays.
 */
export function uncoveredTail(hostText: string, clean: CleanTail | undefined): string {
  const text = `\n${hostText}`
  const places = (mark: string): number[] =>
    [...text.matchAll(new RegExp(`\\n${mark.replace("[", "\\[")}`, "g"))].map(({ index }) => index)
  const [prompts, calls] = [places(PROMPT), places(CALL)]
  if (!hostText || (clean && (prompts.length < clean.prompts || calls.length < clean.calls))) return hostText
  const fromEnd = (marks: number[], count = 0): number => (count ? (marks.at(-count) ?? text.length) : text.length)
  const start = Math.min(fromEnd(prompts, clean?.prompts), fromEnd(calls, clean?.calls))
  if (start === 0) return hostText
  const latest = prompts.at(-1) ?? text.length
  const prompt =
    latest < start && !(clean && start < text.length)
      ? text.slice(latest).split(/\n(?=\[(?:Assistant|Synthetic|Shell))/)[0]
      : ""
  return [noteElement("Earlier recent messages are left out here."), prompt?.trim(), text.slice(start).trim()]
    .filter(Boolean)
    .join("\n\n")
}

export function withTail(stored: Conversation, tail: Conversation): Conversation {
  const after = stored.findIndex(({ checkpoint }) => checkpoint) + 1
  return [...stored.slice(0, after), ...tail, ...stored.slice(after)]
}

export const flatten = (items: readonly Item[]): string => items.map(flattenItem).join("\n\n")

/** Here tool output sits in a user message, beside our own elements, so it is quoted as in a summary. */
function flattenItem(item: Item): string {
  if (!isShown(item)) return item.text
  const { message, shortened, texts } = item
  if (message.role === "user") {
    const own = message.texts.map((text) => (text.author === "user" ? text.text : quote(text)))
    return `${hasTextBy(message, "user") ? PROMPT : ""}${shortened ?? own.join("\n")}${item.trailer}`
  }
  const prose = defuse(texts.join("\n"))
  const calls = item.calls.flatMap(({ call, input, output, trailer }) => [
    `${CALL}${call.raw.tool}(${defuse(JSON.stringify(input ?? call.raw.input))})`,
    `[Tool ${call.failed ? "error" : "result"}]: ${quote(writtenBy("tool", output ?? call.output))}${trailer}`,
  ])
  return [...(prose ? [`[Assistant]: ${prose}`] : []), ...calls].join("\n")
}

export const holdsCompression = (hostText: string): boolean => hostText.includes(`${CALL}${COMPRESS}(`)
