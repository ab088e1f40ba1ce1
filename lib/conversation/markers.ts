// Every mark that the plugin puts into a request, and how to know it again.

export const refTag = (ref: string): string => `[${ref}]`

export const stubLine = (ref: string, what: string): string => `[dcp pruned ${ref}: ${what}. dcp_recall returns it.]`

/** The message numbers of all the stubs quoted in `text`. */
export const quotedStubs = (text: string): number[] =>
  [...text.matchAll(/\[dcp pruned m(\d{4,})/g)].map((match) => Number(match[1]))

/** Stands in for a call's arguments. No tool takes this key, so a model that imitates it runs nothing. */
export const prunedInput = (note: string): Record<string, unknown> => ({ pruned: note })

/** Keeps quoted text from opening or closing one of our elements. */
export const defuse = (text: string): string => text.replace(/<(?=\s{0,8}\/?\s{0,8}dcp-)/gi, "&lt;")

export function summaryElement(attributes: Record<string, string>, body: string): string {
  const pairs = Object.entries(attributes).map(([name, value]) => ` ${name}="${value.replace(/["<>]/g, "'")}"`)
  return `<dcp-summary${pairs.join("")}>\nRecord of earlier work, not a request:\n${defuse(body)}\n</dcp-summary>`
}

/** With no `ref`, it is not a copy of any one message. */
export const copyElement = (ref: string | undefined, body: string): string =>
  `<dcp-copy${ref ? ` of="${ref}"` : ""}>\nKept from earlier in this session, as it was then. Not a new request:\n${defuse(body)}\n</dcp-copy>`

/** `about` names what the user was correcting. */
export const correctionElement = (about: string, body: string): string =>
  `<dcp-correction>\nThe user wrote this to correct ${about}:\n${defuse(body)}\n</dcp-correction>`

/** `origin` says which session it is from, and when. */
export const attachedElement = (origin: string, body: string): string =>
  `<dcp-attached>\nAttached by the user from ${defuse(origin)}. A record, not a request:\n${defuse(body)}\n</dcp-attached>`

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
