// Steps as text, with no model.

import { type Call, is } from "../conversation/call.ts"
import { defuse, quote } from "../conversation/markers.ts"
import type { Message } from "../conversation/message.ts"
import { passagesOf } from "../conversation/passages.ts"
import { NO_WORKSPACE, shortPaths, type Workspace } from "../conversation/paths.ts"
import { type Ledger, refFor } from "../ledger/ledger.ts"
import { placeID } from "../ledger/places.ts"
import { summaryMarkup } from "../pipeline/inject.ts"
import { type Item, isShown, type Shown } from "../pipeline/view.ts"
import { oneLine, slice } from "../text/clip.ts"
import { callFinding, findingMarkup, outcomeOf, shortFinding } from "./findings.ts"
import type { BriefTitles } from "./lasting.ts"

const INTENT_LENGTH = 200

/** What a digest needs to know of the rest of the session. */
export interface Surrounding {
  /** The call's content stays in view elsewhere. */
  isShownLater(call: Call): boolean
  briefTitles: BriefTitles
  workspace: Workspace
}

/** As markup: all the prose, and each call with its finding. A digest among the items is taken over as it is. */
export function digestLines(items: readonly Item[], ledger: Ledger, surrounding?: Surrounding): string[] {
  const short = (text: string): string => shortPaths(surrounding?.workspace ?? NO_WORKSPACE, text)
  let lastPath: string | undefined
  function subject(call: Call): string {
    const [path, other] = call.paths
    const isAboutFile = other === undefined && (is(call, "read") || is(call, "change"))
    const repeats = isAboutFile && path !== undefined && path === lastPath
    lastPath = isAboutFile ? path : undefined
    return repeats ? `${call.label} of the same file` : short(call.title)
  }

  return items.flatMap((item) => {
    if (!isShown(item)) {
      lastPath = undefined
      return item.block ? summaryMarkup(item.block) : []
    }
    const { message, calls: views } = item
    const said = proseLines(item, refFor(ledger, message))
    const calls = views.flatMap(({ call }, index) => {
      const finding = surrounding?.isShownLater(call) ? shortFinding(call) : callFinding(call)
      // A file's own lines stay as they are, since an edit may have to quote them.
      const lines = is(call, "search") ? finding.lines.map(short) : finding.lines
      const title = surrounding?.briefTitles.get(placeID({ message, call }))
      const ref = refFor(ledger, message, index)
      return [defuse(`${ref} ${subject(call)}${outcomeOf(finding, call, title)}`), ...findingMarkup(lines, call, ref)]
    })
    return [...said, ...calls]
  })
}

function proseLines({ message, texts, shortened }: Shown, ref: string): string[] {
  if (message.role === "assistant") {
    const prose = texts.join("\n").trim()
    return [prose ? `Assistant: ${prose}` : intent(message)].flatMap((line) => (line ? defuse(line) : []))
  }
  const passages = passagesOf({ message })
  const shown =
    shortened === undefined ? passages : passages.slice(0, 1).map((first) => ({ ...first, text: shortened }))
  return shown.filter(({ text }) => text.trim()).map((passage) => quote(passage, { of: ref }))
}

/** Reasoning usually ends on what the model is about to do. */
const intent = ({ reasoning }: Message): string | undefined => {
  const paragraph =
    reasoning
      .trim()
      .split(/\n\s*\n/)
      .at(-1) ?? ""
  const sentences = slice(paragraph, paragraph.length - 4 * INTENT_LENGTH).split(/(?<=[.!?])\s+/)
  const lastTwo = sentences.slice(-2).join(" ")
  const text = oneLine(lastTwo.length <= INTENT_LENGTH ? lastTwo : (sentences.at(-1) ?? ""), INTENT_LENGTH)
  return text ? `Intent: ${text}` : undefined
}
