// What went and why, and why the rest stays, in the user's terms.

import { type Call, is } from "../conversation/call.ts"
import { type Message, messageProse } from "../conversation/message.ts"
import type { Workspace } from "../conversation/paths.ts"
import { blockRef } from "../conversation/refs.ts"
import { toProviderTokens } from "../cost/calibration.ts"
import type { NewBlock, Stub } from "../ledger/entries.ts"
import { ATTACHMENTS_SLOT, type Block, type COPIED, callSlot, refFor, type StoredStub } from "../ledger/ledger.ts"
import { type Item, isShown } from "../pipeline/view.ts"
import { describeWork } from "../summary/work.ts"
import { oneLine } from "../text/clip.ts"
import { formatTokens } from "../text/format.ts"
import type { Plan } from "./plan.ts"
import { assess } from "./retention/assess.ts"
import { REACH } from "./retention/classes.ts"
import { routineTail } from "./retention/tail.ts"
import type { Snapshot } from "./snapshot.ts"
import type { StubReason } from "./stubs.ts"

export interface Taken {
  ref: string
  what: string
  why: string
}

const MOVED_ON = "the work had moved on"
const OVER_LIMIT = "the request was over the limit"

const STUB_REASONS: Record<StubReason | "pasted" | typeof COPIED, string> = {
  duplicate: "the same call was made again",
  rerun: "it was run again after a change",
  superseded: "the same lines were read again",
  written: "its file was read back",
  failed: "it failed",
  changed: "its file had changed",
  deleted: "its file had been deleted",
  media: "the model had seen the image or attachment",
  large: MOVED_ON,
  old: MOVED_ON,
  swept: "you ran /dcp sweep",
  copied: "opencode's compaction had cut it, and a whole copy is in view",
  oversized: "it was too large to send",
  crowded: "its step had too many results to send",
  pasted: "the paste was filling the window",
}

const BLOCK_REASONS: Record<Block["origin"], string> = {
  digest: MOVED_ON,
  model: "the model summarised it",
  import: "your previous plugin summarised it",
  summarizer: `${OVER_LIMIT}, so a model summarised it`,
  extract: `${OVER_LIMIT}, so an extract stands for it`,
}

/** For a stub with no reason of its own, unless its batch was a routine one. */
const BATCH_CAUSES: Partial<Record<string, string>> = {
  emergency: OVER_LIMIT,
  compress: BLOCK_REASONS.model,
  import: "your previous plugin pruned it",
}

/** "read src/a.ts", "ran npm test". */
export function describeForUser(call: Call, { root }: Workspace): string {
  const { action, paths, title } = call
  const text =
    action.kind === "shell" ? `ran ${action.command}` : is(call, "change") ? `edited ${paths.join(", ")}` : title
  return oneLine(root === "/" ? text : text.replaceAll(`${root}/`, ""), 160)
}

type BlockFacts = Pick<Block, "id" | "origin" | "topic" | "shrunken" | "cause">

export function explainBlock({ id, origin, topic, shrunken, cause }: BlockFacts, members: readonly Message[]): Taken {
  const work = members.some(({ calls }) => calls.length) ? describeWork(members) : ""
  const isDigest = origin === "digest"
  const why = shrunken
    ? "that work is long past"
    : isDigest && cause === "emergency"
      ? OVER_LIMIT
      : BLOCK_REASONS[origin]
  const what = isDigest ? work || topic : [topic, work].filter(Boolean).join(": ")
  return { ref: blockRef(id), what: oneLine(what, 160), why }
}

/** The index of the call that a stub stands for, or -1 if it is for the message's own text or attachments. */
export const stubbedCall = ({ calls }: Message, { call: slot, callID }: Stub): number =>
  calls.findIndex(({ id }, index) => (callID === undefined ? callSlot(index) === slot : id === callID))

/** What it takes to give a call its ref and its short path. */
export type Naming = Pick<Snapshot, "ledger" | "workspace">

export function explainStub({ ledger, workspace }: Naming, message: Message, stub: StoredStub): Taken {
  const index = stubbedCall(message, stub)
  const call = message.calls[index]
  const part = stub.call === ATTACHMENTS_SLOT ? "the attachments" : "the middle"
  const reason = STUB_REASONS[stub.reason as StubReason] ?? MOVED_ON
  return {
    ref: refFor(ledger, message, call && index),
    what: call ? describeForUser(call, workspace) : `${part} of "${oneLine(messageProse(message), 40)}"`,
    why: (reason === MOVED_ON && BATCH_CAUSES[stub.cause]) || reason,
  }
}

/** A block that is only planned has no ref yet, and goes by those of its messages. */
export function explainPlan(snapshot: Snapshot, { blocks, stubs }: Plan, cause: string): (Taken & { span: string })[] {
  const byKey = new Map(snapshot.conversation.map((message) => [message.key, message]))
  const forBlocks = blocks.map((block) => ({
    ...explainBlock({ ...block, cause }, plannedMembers(snapshot, block)),
    span: block.span,
  }))
  const forStubs = stubs.flatMap((stub) => {
    const message = byKey.get(stub.message)
    const taken = message && explainStub(snapshot, message, { ...stub, cause })
    return taken ? { ...taken, span: taken.ref } : []
  })
  return [...forBlocks, ...forStubs].sort((a, b) => a.span.localeCompare(b.span, "en", { numeric: true }))
}

export function plannedMembers({ conversation, coverage }: Snapshot, { covers, includes }: NewBlock): Message[] {
  const keys = new Set([...covers, ...includes.flatMap((id) => coverage.members(id)).map(({ key }) => key)])
  return conversation.filter(({ key }) => keys.has(key))
}

/** All that a plan newly takes out of view, in one line. */
export function describePlan({ conversation }: Snapshot, { blocks, stubs }: Plan): string {
  const covered = new Set(blocks.flatMap(({ covers }) => covers))
  const taken = conversation.flatMap((message) => {
    const own = stubs.filter((stub) => stub.message === message.key)
    const calls = own.flatMap((stub) => message.calls[stubbedCall(message, stub)] ?? [])
    return covered.has(message.key) ? message : own.length ? { ...message, calls } : []
  })
  return taken.length ? describeWork(taken) : "older summaries"
}

/** Of one of the item's calls, or else of its own text. */
export function whyItStays(snapshot: Snapshot, item: Item, call?: Call): string {
  const { view, calibration, off } = snapshot
  const { message } = item
  if (off) return "pruning is off"
  if (!isShown(item)) {
    if (item.copy) return assess(snapshot).copy(item.copy).reason
    return `it stands for ${formatTokens(toProviderTokens(calibration, item.block?.covered ?? 0))} tokens of earlier work`
  }
  const retention = assess(snapshot)
  const own = call ? retention.result(call) : retention.message(message)
  if (!REACH.routine(own)) return own.reason
  if (!call && !message.calls.map(retention.result).every(REACH.routine))
    return "a result of the same step is still needed"
  return view.indexOf(item) >= routineTail(snapshot)
    ? "it is recent"
    : "it is waiting for the next pruning: see /dcp plan"
}
