// Whether the model can read a passage where it is, with no copy of it.

import type { Passage } from "../../conversation/authors.ts"
import type { Call } from "../../conversation/call.ts"
import { NUMBERED } from "../../conversation/lines.ts"
import type { Message } from "../../conversation/message.ts"
import { passagesOf, type Source, sourcesAt } from "../../conversation/passages.ts"
import { type Block, blocksOver } from "../../ledger/ledger.ts"
import { placesIn } from "../../ledger/places.ts"
import { originalsOf } from "../../pipeline/copies.ts"
import { isShown, type Shown } from "../../pipeline/view.ts"
import { changeFinding, isQuotedWhole } from "../../summary/change-finding.ts"
import { callFinding, indented } from "../../summary/findings.ts"
import { memoize } from "../../text/memo.ts"
import { messagesOf } from "../blocks.ts"
import type { Snapshot } from "../snapshot.ts"
import { amendmentsTo, isChange, isFileText, linesAdded, whatReplaced } from "./amendments.ts"

export const inViewOf = memoize((snapshot: Snapshot): ((source: Source) => boolean) => {
  const shown = new Map(snapshot.view.filter(isShown).map((item) => [item.message.key, item]))
  return (source) => {
    const [item, digest] = [shown.get(source.message.key), digestOver(snapshot, source.message)]
    return item ? isWholeIn(item, source) : digest !== undefined && isQuotedIn(digest, source)
  }
})

function digestOver({ ledger, coverage }: Snapshot, message: Message): Block | undefined {
  const standing = blocksOver(ledger, message).findLast((id) => coverage.states.get(id) === "active")
  const block = ledger.decisions.blocks.get(standing ?? 0)
  return block?.origin === "digest" ? block : undefined
}

/** Lines of files that are in view with no whole text around them: those of edits, and those that a finding quotes. */
export function looseLines(snapshot: Snapshot): { source: Source; lines: readonly string[] }[] {
  const originals = originalsOf(snapshot.conversation, snapshot.earlier)
  return snapshot.view.flatMap((item) => {
    if (!isShown(item) && item.block?.origin !== "digest") return []
    const quoted = isShown(item) ? item.calls.map(({ output }) => output).join("\n") : item.text
    const sources = messagesOf(snapshot, item)
      .flatMap((message) => placesIn(originals(message.key) ?? message))
      .flatMap(sourcesAt)
    return sources.flatMap((source) => {
      const { call, passage } = source
      if (!call || !passage.path) return []
      const isWhole = isShown(item) && inViewOf(snapshot)(source)
      const found = isWhole ? [] : callFinding(call).lines.filter((line) => quoted.includes(line))
      const lines =
        passage.author === "model"
          ? linesAdded(isWhole && isChange(source) ? passage.text : found.join("\n"))
          : found.map((line) => line.replace(NUMBERED, ""))
      return lines.length ? { source, lines } : []
    })
  })
}

/** opencode 2 cuts the results, and drops the attached files, in the tail that it keeps through a compaction. */
function isWholeIn(item: Shown, { message, call, index, passage }: Source): boolean {
  if (!call) {
    if (item.shortened !== undefined) return index === 0
    return passagesOf({ message: item.message }).some(({ text }) => text === passage.text)
  }
  const view = item.calls[message.calls.indexOf(call)]
  return passage.author === "model"
    ? view !== undefined && !view.input
    : view?.output === undefined && view?.call.output === call.output
}

function isQuotedIn({ summary, shrunken }: Block, { call }: Source): boolean {
  if (!call) return !shrunken
  return isQuotedWhole(call) && summary.includes(indented(changeFinding(call).lines).join("\n"))
}

/** The texts of files that are whole where they were first shown. */
export const textsInPlace = memoize((snapshot: Snapshot): Source[] => {
  const originals = originalsOf(snapshot.conversation, snapshot.earlier)
  const messages = snapshot.view.filter(isShown).map(({ message }) => originals(message.key) ?? message)
  return messages.flatMap(placesIn).flatMap(sourcesAt).filter(isFileText).filter(inViewOf(snapshot))
})

const linesOf = memoize(({ text }: Passage): string[] => text.split("\n").map((line) => line.replace(NUMBERED, "")))

/** For each call that shows such a text, the later calls that replaced one of its lines. */
export const editsToTextsInPlace = memoize((snapshot: Snapshot): [text: Call, edits: Call[]][] =>
  textsInPlace(snapshot).flatMap((text) => {
    const { changes } = amendmentsTo(snapshot, text, () => false, new Map())
    if (!text.call || !changes.length) return []
    return [[text.call, whatReplaced(linesOf(text.passage), changes).flatMap(({ call }) => call ?? [])]]
  }),
)
