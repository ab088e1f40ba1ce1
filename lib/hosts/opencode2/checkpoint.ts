// opencode 2 flattens the tail that it keeps into its checkpoint, from the stored messages, compressed ones too.
// So the tail rejoins the conversation from our archive, goes through the pipeline, and is flattened again here.
import { defuse } from "../../conversation/markers.ts"
import { type Conversation, createCall, createMessage, type Message } from "../../conversation/message.ts"
import { type Item, isShown } from "../../pipeline/view.ts"
import { clip } from "../../text/clip.ts"
import type { Archive } from "./archive.ts"
import type { CheckpointRow } from "./read.ts"

/** As the host cuts them. */
const RESULT_LENGTH = 1250

export const hostTailText = ({ metadata }: CheckpointRow): string =>
  typeof metadata?.recent === "string" ? metadata.recent : ""

/** The kept tail as it will be sent; nothing if the archive does not have it, and the host's text then stands. */
export function keptTail({ messages, kept }: ReturnType<Archive["before"]>): Message[] | undefined {
  if (!kept) return undefined
  const tail = messages.slice(-kept).filter(({ checkpoint }) => !checkpoint)
  return tail.map((message) => {
    const calls = message.calls.map(({ id, tool, input, output, failed }) =>
      createCall(id, tool, input, { failed, output: clip(output, RESULT_LENGTH) }),
    )
    return createMessage({ ...message, reasoning: "", media: [], calls }, message.key)
  })
}

export function withTail(stored: Conversation, tail: Conversation): Conversation {
  const after = stored.findIndex(({ checkpoint }) => checkpoint) + 1
  return [...stored.slice(0, after), ...tail, ...stored.slice(after)]
}

export const flatten = (items: readonly Item[]): string => items.map(flattenItem).join("\n\n")

/** Here tool output sits in a user message, beside our own elements, so it is defused as in a summary. */
function flattenItem(item: Item): string {
  if (!isShown(item)) return item.text
  const prose = item.texts.join("\n")
  if (item.message.role === "user") return `[User]: ${prose}${item.trailer}`
  const calls = item.calls.flatMap(({ call, input, output, trailer }) => [
    `[Assistant tool call]: ${call.tool}(${defuse(JSON.stringify(input ?? call.input))})`,
    `[Tool ${call.failed ? "error" : "result"}]: ${defuse(output ?? call.output)}${trailer}`,
  ])
  return [...(prose ? [`[Assistant]: ${prose}`] : []), ...calls].join("\n")
}
