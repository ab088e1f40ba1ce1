// A search's hits, as /dcp find and the panel list them.

import type { Author } from "../conversation/authors.ts"
import { refNumber } from "../ledger/ledger.ts"
import { isPinned } from "../ledger/places.ts"
import { existsIn } from "../pipeline/sync.ts"
import { isShown } from "../pipeline/view.ts"
import { describeForUser } from "../policy/explain.ts"
import type { Row } from "../protocol.ts"
import { listDocuments } from "../recall/documents.ts"
import { whereAndWhen } from "../recall/hits.ts"
import { searchProject, searchSession } from "../session/other-sessions.ts"
import { oneLine, slice } from "../text/clip.ts"
import type { CommandContext } from "./command.ts"
import { createRow } from "./rows.ts"

const EXCERPT = { before: 24, after: 120 }
const SPEAKERS: Partial<Record<Author, string>> = { user: "your message", model: "the model's words" }

/** The best `most` hits, in view or not, how many there are in all, and what was not searched. */
export async function hitRows(
  { runtime, session, history, snapshot }: CommandContext,
  { text: query, inProject }: { text: string; inProject: boolean },
  most: number,
): Promise<{ rows: Row[]; count: number; shortfall: string }> {
  const { ledger, view, conversation } = snapshot()
  // With no signal: the session's own fires when a turn ends, which is no reason to stop the user's search.
  const { hits, shortfall } = await (inProject
    ? searchProject(runtime, session, history, query)
    : searchSession(runtime, session, { history, documents: listDocuments(history, ledger) }, query))
  const shown = new Map(view.filter(isShown).map((item) => [item.message.key, item]))
  const inList = existsIn(conversation)
  const rows = hits.slice(0, most).map((read): Row => {
    const hit = read()
    const { ref, what, author, message, call, text, at } = hit
    const row = { ref, topic: lineAround(text, at) }
    if (hit.session) return createRow({ ...row, state: "elsewhere", note: whereAndWhen(hit) })
    if (!message)
      return createRow({
        ...row,
        state: "shown",
        note: `${whereAndWhen(hit)} a summary${hit.corrections?.length ? " that you corrected" : ""}`,
      })
    const item = shown.get(message.key)
    const isWhole =
      item && (call ? item.calls.some((one) => one.call.id === call.id && one.output === undefined) : !item.shortened)
    return createRow({
      ...row,
      note: `${whereAndWhen(hit)} ${call ? describeForUser(call, runtime.workspace) : (SPEAKERS[author] ?? what)}`,
      state: isWhole ? "shown" : inList(message.key) ? "active" : "compacted",
      pinned: isPinned(ledger, { message, call }),
      position: refNumber(ledger, message) ?? 0,
    })
  })
  return { rows, count: hits.length, shortfall }
}

function lineAround(text: string, at: number): string {
  const lineStart = text.lastIndexOf("\n", at) + 1
  const start = Math.max(lineStart, at - EXCERPT.before)
  const [line = ""] = slice(text, start, at + EXCERPT.after).split("\n")
  return (start > lineStart ? "…" : "") + oneLine(line, EXCERPT.before + EXCERPT.after)
}
