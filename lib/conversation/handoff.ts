// The text of a handoff, and how the session that it begins reads it again, item by item.
import { type Passage, writtenBy } from "./authors.ts"
import { cutElement, defuse, element, markupLines } from "./markers.ts"

export interface HandoffPart {
  title: string
  /** Markup. */
  lines: readonly string[]
}

/** The goal has a label, so that one which starts with "/" or "!" is not run as a command when the draft is sent. */
export function handoffText(goal: string, introduction: string, parts: readonly HandoffPart[]): string {
  const filled = parts.filter(({ lines }) => lines.length)
  const body = filled.map(({ title, lines }) => `<dcp-part title="${title}">\n${lines.join("\n")}\n</dcp-part>`)
  return `Goal: ${defuse(goal)}\n\n${element("dcp-handoff", {}, [defuse(introduction), ...body].join("\n"))}`
}

const QUOTATION = /^<dcp-(user|quote)\b([^>]*)>\n?([\s\S]*?)\n?<\/dcp-\1>$/

/** A text that the user sent, with their edits to the draft. With no handoff in it, it is all their words. */
export function readHandoff(text: string): Passage[] {
  const { before, inside, after } = cutElement(text, "dcp-handoff")
  if (inside === undefined) return [writtenBy("user", text)]
  const parts = inside.split('<dcp-part title="').slice(1)
  return [writtenBy("user", before + after), ...parts.flatMap(readPart)]
}

/** Each item of the list is a passage, and the rest of a part is one more. */
function readPart(part: string): Passage[] {
  const [opening = "", title] = /^([^"]*)">/.exec(part) ?? []
  const lines = markupLines(part.slice(opening.length).replace("</dcp-part>", ""))
  const items = lines.map(readItem)
  const rest = lines
    .filter((_, index) => !items[index])
    .join("\n")
    .replace(/<\/?dcp-[^<>]*>/g, "")
    .trim()
  return [
    ...items.flatMap((item) => item ?? []),
    ...(rest ? [{ ...writtenBy("session", rest), title, handedOn: {} }] : []),
  ]
}

function readItem(line: string): Passage | undefined {
  const [, name, attributes = "", text = ""] = QUOTATION.exec(line) ?? []
  const {
    of: ref,
    from: title,
    kind = name === "user" ? "words" : undefined,
    call,
    path,
    does,
  } = Object.fromEntries([...attributes.matchAll(/ (\w+)="([^"]*)"/g)].map(([, key, value]) => [key, value])) as Record<
    string,
    string | undefined
  >
  if (!kind) return undefined
  const file: Partial<Passage> = path ? { path, does: does === "changes" || does === "replaces" ? does : "shows" } : {}
  return { text, author: name === "user" ? "user" : "session", title, ...file, handedOn: { ref, kind, call } }
}
