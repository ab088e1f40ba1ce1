// Steps as text, with no model.

import { type Call, is } from "../conversation/call.ts"
import type { Message } from "../conversation/message.ts"
import { type Ledger, refFor } from "../ledger/ledger.ts"
import { placeID } from "../ledger/places.ts"
import { type Item, isShown } from "../pipeline/view.ts"
import { oneLine, slice } from "../text/clip.ts"
import { callFinding, outcomeOf, quoteLines, shortFinding } from "./findings.ts"
import type { BriefTitles } from "./lasting.ts"

const INTENT_LENGTH = 200

/** What a digest needs to know of the rest of the session. */
export interface Surrounding {
  /** The call's content stays in view elsewhere. */
  isShownLater(call: Call): boolean

  briefTitles: BriefTitles
}

/** All the prose, and each call with its finding. A digest among the items is taken over as it is. */
export function digestLines(items: readonly Item[], ledger: Ledger, surrounding?: Surrounding): string[] {
  let lastPath: string | undefined
  function subject(call: Call): string {
    const [path, other] = call.paths
    const isAboutFile = other === undefined && (is(call, "read") || is(call, "change"))
    const repeats = isAboutFile && path !== undefined && path === lastPath
    lastPath = isAboutFile ? path : undefined
    return repeats ? `${call.label} of the same file` : call.title
  }

  return items.flatMap((item) => {
    if (!isShown(item)) {
      lastPath = undefined
      return item.block?.summary ?? []
    }
    const { message, texts, shortened, calls: views } = item
    const prose = (shortened ?? texts.join("\n")).trim()
    const said = prose ? `${speaker(message)}: ${prose}` : intent(message)
    const calls = views.flatMap(({ call }, index) => {
      const finding = surrounding?.isShownLater(call) ? shortFinding(call) : callFinding(call)
      const title = surrounding?.briefTitles.get(placeID({ message, call }))
      const outcome = outcomeOf(finding, call, title)
      return [`${refFor(ledger, message, index)} ${subject(call)}${outcome}`, ...quoteLines(finding.lines)]
    })
    return said ? [said, ...calls] : calls
  })
}

export const speaker = ({ role, synthetic }: Message): string =>
  role === "assistant" ? "Assistant" : synthetic ? "Host" : "User"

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
