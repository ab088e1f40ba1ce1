// Every mark that the plugin puts into a request, and how to know it again.

import { AUTHORS, type Text, writtenBy } from "./authors.ts"

export const refTag = (ref: string): string => `[${ref}]`

export const stubLine = (ref: string, what: string): string => `[dcp pruned ${ref}: ${what}. dcp_recall returns it.]`

/** The message numbers of all the stubs quoted in `text`. */
export const quotedStubs = (text: string): number[] =>
  [...text.matchAll(/\[dcp pruned m(\d{4,})/g)].map((match) => Number(match[1]))

/** Stands in for a call's arguments. No tool takes this key, so a model that imitates it runs nothing. */
export const prunedInput = (note: string): Record<string, unknown> => ({ pruned: note })

/** Keeps a text from opening or closing one of our elements. */
export const defuse = (text: string): string => text.replace(/<(?=\s{0,8}\/?\s{0,8}dcp-)/gi, "&lt;")

export type Attributes = Record<string, string | undefined>

/** `markup` must be our own, or have come from `quote` or `defuse`. */
export function element(name: string, attributes: Attributes, markup: string): string {
  const pairs = Object.entries(attributes).map(([key, value]) =>
    value ? ` ${key}="${value.replace(/["<>]/g, "'").replace(/\s/g, " ")}"` : "",
  )
  const edge = markup.includes("\n") ? "\n" : ""
  return `<${name}${pairs.join("")}>${edge}${markup}${edge}</${name}>`
}

/** The one way in which we repeat a text: inside an element that says whose it is, and that it cannot close. */
export function quote({ text, author }: Text, about: Attributes = {}): string {
  if (author === "user") return element("dcp-user", about, defuse(text))
  // A call's ref names it well enough.
  const from = about.from ?? (author === "tool" && about.of ? undefined : AUTHORS[author])
  return element("dcp-quote", { ...about, from }, defuse(text))
}

/** A line on a call, which holds some of its result. */
export const quoteCall = (ref: string, line: string): string => quote(writtenBy("tool", line), { of: ref })

/** What comes before the first element of this name, what is inside it, and what follows. One that is left open runs to the end. */
export function cutElement(text: string, name: string): { before: string; inside?: string; after: string } {
  const opening = new RegExp(`<${name}\\b[^<>]{0,1000}>`).exec(text)
  if (!opening) return { before: text, after: "" }
  const [inside = "", ...after] = text.slice(opening.index + opening[0].length).split(`</${name}>`)
  return { before: text.slice(0, opening.index), inside: inside.trim(), after: after.join("") }
}

/** The lines of some markup, with each quotation whole. */
export const markupLines = (markup: string): string[] =>
  markup
    .split(/(<dcp-(?:quote|user)\b[^>]*>\n[\s\S]*?<\/dcp-(?:quote|user)>)/)
    .flatMap((part, index) => (index % 2 ? part : part.split("\n")))
    .filter(Boolean)

/** For the pieces that some markup was cut into: a quotation that runs over a cut is closed there, and opened again. */
export function closedAtCuts(pieces: readonly string[]): string[] {
  let open: RegExpExecArray | undefined
  return pieces.map((piece) => {
    const text = open ? `${open[0]}\n${piece}` : piece
    const last = [...text.matchAll(/<(\/?)(dcp-(?:quote|user))\b[^<>]*>/g)].at(-1)
    open = last?.[1] ? undefined : last
    return open ? `${text}</${open[2]}>` : text
  })
}

export const summaryElement = (attributes: Attributes, markup: string): string =>
  element("dcp-summary", attributes, `Record of earlier work, not a request:\n${markup}`)

/** `about` names what the user was correcting. */
export const correctionElement = (about: string, body: string): string =>
  element("dcp-correction", {}, `The user wrote this to correct ${about}:\n${defuse(body)}`)

/** `origin` says which session it is from, and when. */
export const attachedElement = (origin: string, markup: string): string =>
  element("dcp-attached", {}, `Attached by the user from ${defuse(origin)}. A record, not a request:\n${markup}`)

export const noteElement = (body: string): string => `<dcp-note>${defuse(body)}</dcp-note>`

/** Ends the prompt that `/dcp compress` sends, which is how manual mode knows that the user asked. The user sees it. */
export const COMPRESS_REQUEST = "Call compress once, say in a line what you compressed, and stop."

/** Refs in a summary would look like live messages to the model. */
export const withoutRefTags = (text: string): string =>
  text.replace(/ ?(\[m\d{4,}(\.\d+)?\]|<dcp-message-id[^>]{0,80}>\w{0,16}<\/dcp-message-id>)/g, "")

const TAG = String.raw`\[m\d{4,}(?:\.\d*)?[\])>]?`
const ECHO = new RegExp(
  [
    String.raw`(?:^|(?<=[\n.!?\]]))[ \t]*${TAG}$`,
    String.raw`(?<=\n\n)m\d{4,}(?:\.\d+)?\]?$`,
    "(?:^|\n)<dcp-note>[^<]*</dcp-note>$",
  ].join("|"),
)
/** Longer than any one echo, and short enough to keep the search linear in the reply. */
const ECHO_WINDOW = 1000

/** Removes the refs and notes that a model copied onto the end of its reply. Refs within prose stay. */
export function withoutEcho(text: string): string {
  let rest = text
  for (;;) {
    const trimmed = rest.trimEnd()
    if (!/[\d\])>.]$/.test(trimmed.slice(-1))) return rest
    const window = trimmed.slice(trimmed.endsWith("</dcp-note>") ? -ECHO_WINDOW : -40)
    const match = ECHO.exec(window)
    if (!match || (match.index === 0 && window.length < trimmed.length)) return rest
    rest = trimmed.slice(0, trimmed.length - match[0].length).trimEnd()
  }
}
