// The text of a handoff, and how the session that it begins reads it again, item by item.
import { type Passage, writtenBy } from "./authors.ts"
import { cutElement, defuse, element, markupLines, noteElement } from "./markers.ts"

export interface HandoffPart {
  title: string
  /** Each is an element, so that a loose line is known to be one that the user typed. */
  lines: readonly string[]
}

/** The goal has a label, so that one which starts with "/" or "!" is not run as a command when the draft is sent. */
export function handoffText(goal: string, introduction: string, parts: readonly HandoffPart[]): string {
  const filled = parts.filter(({ lines }) => lines.length)
  const body = filled.map(({ title, lines }) => `<dcp-part title="${title}">\n${lines.join("\n")}\n</dcp-part>`)
  return `Goal: ${defuse(goal)}\n\n${element("dcp-handoff", {}, [noteElement(introduction), ...body].join("\n"))}`
}

const ELEMENT = /^<dcp-(user|quote|note)\b([^>]*)>\n?([\s\S]*?)\n?<\/dcp-\1>$/

/** A text that the user sent, with their edits to the draft. With no handoff in it, it is all their words. */
export function readHandoff(text: string): Passage[] {
  const { before, inside, after } = cutElement(text, "dcp-handoff")
  if (inside === undefined) return [writtenBy("user", text)]
  // The first release wrote plain text into the parts, so there nothing tells whose a line is.
  const hasElements = /<dcp-(?:note|quote|user)\b/.test(inside)
  const parts = inside.split(/(?=<dcp-part title=")/)
  return [writtenBy("user", before + after), ...parts.flatMap((part) => readPart(part, hasElements))]
}

/** Each item of the list is a passage, as is each line that the user typed. The rest of a titled part is one more. */
function readPart(part: string, hasElements: boolean): Passage[] {
  const [opening = "", title] = /^<dcp-part title="([^"]*)">/.exec(part) ?? []
  const lines = markupLines(part.slice(opening.length).replace("</dcp-part>", ""))
  const isLoose = (line: string): boolean => !ELEMENT.test(line)
  // An edit that has broken an element leaves its text loose too.
  const isTyped = hasElements && !lines.some((line) => isLoose(line) && /<\/?dcp-/.test(line))
  const items = lines.map((line): Passage | undefined =>
    isTyped && isLoose(line) ? { ...writtenBy("user", line), handedOn: { kind: "words" } } : readItem(line),
  )
  const rest = lines
    .filter((_, index) => !items[index])
    .join("\n")
    .replace(/<\/?dcp-[^<>]*>/g, "")
    .trim()
  return [
    ...items.flatMap((item) => (item?.text.trim() ? item : [])),
    ...(rest && title ? [{ ...writtenBy("session", rest), title, handedOn: {} }] : []),
  ]
}

function readItem(line: string): Passage | undefined {
  const [, name, attributes = "", text = ""] = ELEMENT.exec(line) ?? []
  const {
    of: ref,
    from: title,
    kind = name === "user" ? "words" : undefined,
    call,
    path,
    does,
    answered,
    attached,
  } = Object.fromEntries([...attributes.matchAll(/ (\w+)="([^"]*)"/g)].map(([, key, value]) => [key, value])) as Record<
    string,
    string | undefined
  >
  if (!kind) return undefined
  const file: Partial<Passage> = path ? { path, does: does === "changes" || does === "replaces" ? does : "shows" } : {}
  return {
    text,
    author: name === "user" ? "user" : "session",
    title,
    ...file,
    handedOn: { ref, kind, call, answered, attached },
  }
}
