// The text of a handoff, and how to read its parts again when the session that it began is handed off in turn.

import { defuse } from "../../conversation/markers.ts"
import { type Message, messageProse } from "../../conversation/message.ts"

export interface OldPart {
  title: string
  body: string
}

const OPENING = "<dcp-handoff>"
const PART = /<dcp-part title="([^"]*)">\n([\s\S]*?)\n<\/dcp-part>/g

/** The goal has a label, so that one which starts with "/" or "!" is not run as a command when the draft is sent. */
export const oldText = (goal: string, introduction: string, parts: readonly OldPart[]): string =>
  [
    `Goal: ${defuse(goal)}`,
    `${OPENING}\n${defuse(introduction)}`,
    ...parts.map(
      ({ title, body }) => `<dcp-part title="${title.replace(/["<>]/g, "'")}">\n${defuse(body)}\n</dcp-part>`,
    ),
    "</dcp-handoff>",
  ].join("\n\n")

/** As the user sent it, with their edits. */
export function readOld(message: Message): { goal: string; parts: OldPart[] } {
  const text = messageProse(message)
  return {
    goal: text.replace(/<dcp-handoff>[\s\S]*(<\/dcp-handoff>|<\/dcp-part>)/, "").trim(),
    parts: [...text.matchAll(PART)].map(([, title = "", body = ""]) => ({ title, body })),
  }
}
