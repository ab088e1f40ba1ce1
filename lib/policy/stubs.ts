import { COMPRESS, describeCall, instructionsIn } from "../conversation/calls.ts"
import { stubLine } from "../conversation/markers.ts"
import type { Call } from "../conversation/message.ts"
import { estimateTokens, MEDIA_TOKENS } from "../conversation/tokens.ts"
import type { Stub } from "../ledger/entries.ts"
import { ATTACHMENTS_SLOT, callSlot, type Ledger, refFor } from "../ledger/ledger.ts"
import { showCall } from "../pipeline/prune.ts"
import { callTokens, type Shown } from "../pipeline/view.ts"
import { formatTokens, plural } from "../text/format.ts"
import { addTo, emptyPlan, type Plan } from "./plan.ts"
import type { Staleness } from "./retention/stale.ts"

export type StubReason = Staleness | "old" | "swept" | "oversized"

const WHY: Partial<Record<StubReason, string>> = {
  duplicate: "repeated later",
  superseded: "read again later",
  written: "read back later",
  oversized: "too large for the context",
}
/** A failed call keeps its error unless the error is itself this large. */
const LONG_ERROR = 200

/** Stubs each call of `item` that `reasonFor` names a reason for, where that saves anything. */
export function planStubs(item: Shown, ledger: Ledger, reasonFor: (call: Call) => StubReason | undefined): Plan {
  const plan = emptyPlan()
  for (const [index, view] of item.calls.entries()) {
    const { call } = view
    const reason = call.hostOwned || view.output !== undefined ? undefined : reasonFor(call)
    if (!reason) continue
    const stub: Stub = { message: item.message.key, call: callSlot(index), reason }
    Object.assign(stub, stubTexts(call, refFor(ledger, item.message, index), reason, view.input !== undefined))
    const freed = callTokens({ ...view, trailer: "" }) - callTokens(showCall(call, stub))
    // A refused compress call goes whatever its size, since its summary must not be read twice.
    if (freed > 0 || (call.tool === COMPRESS && call.failed && !view.input))
      addTo(plan, { blocks: [], stubs: [stub], freed })
  }
  return plan
}

function stubTexts(call: Call, ref: string, reason: StubReason, inputGone: boolean): Pick<Stub, "input" | "output"> {
  const why = WHY[reason] ? `, ${WHY[reason]}` : ""
  const line = (tokens: number): string => stubLine(ref, `${describeCall(call)}, ${formatTokens(tokens)} tokens${why}`)
  // Not even a fragment of the arguments stays: models run cut-off commands and write to cut-off paths.
  const input = stubLine(ref, `the arguments of a ${call.failed ? "failed " : ""}${call.tool} call`)
  if (reason === "written") return { input: line(call.inputTokens) }
  if (reason === "failed") {
    const error = stubLine(ref, `its error, ${formatTokens(call.outputTokens)} tokens`)
    return call.outputTokens > LONG_ERROR ? { input, output: error } : { input }
  }
  const output = [line(call.outputTokens), instructionsIn(call)].filter(Boolean).join("\n")
  const bulky = (reason === "old" || reason === "oversized") && call.inputTokens > call.outputTokens + LONG_ERROR
  return inputGone || bulky ? { input, output } : { output }
}

/** Takes the images and other files off a user message, and leaves its words. */
export function planAttachmentStub({ message, withoutMedia }: Shown, ledger: Ledger): Plan {
  if (withoutMedia || !message.media.length) return emptyPlan()
  const output = stubLine(refFor(ledger, message), plural(message.media.length, "attachment"))
  const freed = message.media.length * MEDIA_TOKENS - estimateTokens(output)
  return { blocks: [], stubs: [{ message: message.key, call: ATTACHMENTS_SLOT, reason: "media", output }], freed }
}
