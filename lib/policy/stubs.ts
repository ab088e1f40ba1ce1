import { type Call, is } from "../conversation/call.ts"
import { stubLine } from "../conversation/markers.ts"
import { mediaTokens } from "../conversation/media.ts"
import { isStep } from "../conversation/message.ts"
import { type EstimatedTokens, estimateTokens } from "../conversation/tokens.ts"
import type { Stub } from "../ledger/entries.ts"
import { ATTACHMENTS_SLOT, refFor, stubPlace } from "../ledger/ledger.ts"
import { placeID } from "../ledger/places.ts"
import { showCall } from "../pipeline/prune.ts"
import { type CallView, callTokens, type Shown } from "../pipeline/view.ts"
import { callFinding, indented, NO_FINDING, outcomeOf, shortFinding } from "../summary/findings.ts"
import { formatTokens, plural } from "../text/format.ts"
import { briefTitles } from "./briefs/standing.ts"
import { addTo, emptyPlan, type Plan } from "./plan.ts"
import type { Outdated } from "./retention/outdated.ts"
import type { Snapshot } from "./snapshot.ts"
import { WORTH_A_STUB } from "./tuning.ts"

export type StubReason =
  Outdated | "media" | "large" | "old" | "swept" | "oversized" | "crowded" | "changed" | "deleted"

const WHY: Partial<Record<StubReason, string>> = {
  duplicate: "repeated later",
  rerun: "run again after a change",
  superseded: "read again later",
  written: "read back later",

  changed: "and the file has changed since",
  deleted: "and the file has been deleted or moved since",
  oversized: "too large for the context",
  crowded: "no room",
}
/** For the other reasons the same content is in view later on, or the user or the model asked for it to go. */
const FINDING_KEPT: ReadonlySet<StubReason> = new Set(["old", "large", "oversized", "rerun"])
/** These take content that is nowhere else in view, so they have to free more than a few tokens. */
const ONLY_COPY: ReadonlySet<StubReason> = new Set(["old", "large", "swept"])
export const IN_VIEW_LATER: ReadonlySet<string | undefined> = new Set(["duplicate", "superseded", "written"])

/** A stub that says that the content is further on lifts once an undo has taken the newest step, and so perhaps that content. */
export function untilNewestStep({ conversation }: Snapshot, plan: Plan): Plan {
  const until = conversation.findLast(isStep)?.key
  const pointsAhead = ({ reason }: Stub): boolean => IN_VIEW_LATER.has(reason) || reason === "rerun"
  return { ...plan, stubs: plan.stubs.map((stub) => (pointsAhead(stub) ? { ...stub, until } : stub)) }
}

/** A message that the user has pinned or restored is shown whole, so a stub in it would free nothing. */
export const takesStubs = ({ coverage }: Snapshot, { message }: Shown): boolean => !coverage.held.has(message.key)

/** Stubs each call of `item` that `reasonFor` names a reason for, where that saves anything. */
export function planStubs(snapshot: Snapshot, item: Shown, reasonFor: (call: Call) => StubReason | undefined): Plan {
  const { ledger } = snapshot
  const plan = emptyPlan()
  if (!takesStubs(snapshot, item)) return plan
  for (const [index, view] of item.calls.entries()) {
    const { call } = view
    const reason = call.hostOwned ? undefined : reasonFor(call)
    if (!reason) continue
    const stub: Stub = { ...stubPlace(item.message, index), reason }
    const title = briefTitles(snapshot).get(placeID({ message: item.message, call }))
    Object.assign(stub, stubTexts(view, refFor(ledger, item.message, index), reason, title))
    const freed = freedBy(stub, view)
    const isStubbed = view.output !== undefined
    const least = ONLY_COPY.has(reason) || isStubbed ? WORTH_A_STUB.result : 0
    // A refused compress call goes whatever its size, since its summary must not be read twice.
    // So does an image, since a provider may cap their number and their bytes.
    const mustGo = call.media.length > 0 || (is(call, "compress") && call.failed && !view.input)
    if (freed > least || (mustGo && !isStubbed)) addTo(plan, { blocks: [], stubs: [stub], freed })
  }
  return plan
}

function stubTexts(
  view: CallView,
  ref: string,
  reason: StubReason,
  briefTitle?: string,
): Pick<Stub, "input" | "output"> {
  const { call } = view
  const why = WHY[reason] ? `, ${WHY[reason]}` : ""
  const line = (tokens: number): string => stubLine(ref, `${call.title}, ${formatTokens(tokens)} tokens${why}`)
  const input = argumentsStub(call, ref)
  if (reason === "written") return { input: line(call.inputTokens) }
  if (reason === "failed") {
    const error = stubLine(ref, `its error, ${formatTokens(call.outputTokens)} tokens`)
    return call.outputTokens > WORTH_A_STUB.error ? { input, output: error } : { input }
  }
  const finding = FINDING_KEPT.has(reason)
    ? callFinding(call)
    : call.effect === "local" || reason === "crowded"
      ? NO_FINDING
      : shortFinding(call)
  const stub = line(is(call, "change") ? call.inputTokens : call.outputTokens) + outcomeOf(finding, call, briefTitle)
  const output = [stub, ...indented(finding.lines)].join("\n")
  const bulky =
    reason === "changed" || reason === "deleted"
      ? is(call, "change")
      : reason !== "swept" && call.inputTokens > call.outputTokens + WORTH_A_STUB.error
  return view.input || bulky ? { input, output } : { output }
}

/** Not even a fragment of the arguments stays: models run cut-off commands and write to cut-off paths. */
const argumentsStub = (call: Call, ref: string): string =>
  stubLine(ref, `the arguments of a ${call.failed ? "failed " : ""}${call.label} call`)

const freedBy = (stub: Stub, view: CallView): EstimatedTokens =>
  callTokens({ ...view, trailer: "" }) - callTokens(showCall(view.call, stub))

/** Takes the images and other files off a user message, and leaves its words. */
export function planAttachmentStub(snapshot: Snapshot, item: Shown): Plan {
  const { message, withoutMedia } = item
  if (withoutMedia || !message.media.length || !takesStubs(snapshot, item)) return emptyPlan()
  const output = stubLine(refFor(snapshot.ledger, message), plural(message.media.length, "attachment"))
  const freed = mediaTokens(message.media) - estimateTokens(output)
  return { blocks: [], stubs: [{ message: message.key, call: ATTACHMENTS_SLOT, reason: "media", output }], freed }
}
