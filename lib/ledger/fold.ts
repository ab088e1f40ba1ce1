import { castDraft, current, type Draft, enableMapSet, Immer } from "immer"
import { memoize } from "../text/memo.ts"
import { distinct } from "../text/values.ts"
import { addEvidence, NO_EVIDENCE } from "./cache-evidence.ts"
import type { BatchEntry, Copy, Entry, RequestRecord, StoredBlock, Stub } from "./entries.ts"
import { addBills, emptyBill, type Ledger, NO_BLOCKS, type StoredStub } from "./ledger.ts"

enableMapSet()
// Freezing would walk every message's record on every request.
const { produce } = new Immer({ autoFreeze: false })

/** Enough for calibration and the sparkline. */
const KEPT_REQUESTS = 60
const KEPT_EMERGENCIES = 8

/**
 * Two processes may have claimed the same ref or block id. The file's order settles it: the later claim moves up,
 * and since both fold the same file they agree.
 */
export const fold = (ledger: Ledger, entries: readonly Entry[]): Ledger =>
  produce(ledger, (draft) => {
    for (const entry of entries) apply(draft, entry)
  })

function apply(ledger: Draft<Ledger>, entry: Entry): void {
  const { decisions } = ledger
  switch (entry.type) {
    case "refs":
      ledger.nextRef = Math.max(ledger.nextRef, entry.first)
      bind(ledger, entry, () => ledger.nextRef++)
      if (!entry.ids) ledger.unbound = true
      return
    case "ids":
      bind(ledger, entry, () => undefined)
      ledger.unbound = false
      return
    case "undo":
      for (const block of entry.blocks.flatMap((id) => decisions.blocks.get(id) ?? [])) block.undone = true
      ledger.unchecked = []
      return
    case "reasoning":
      for (const key of entry.messages) decisions.withoutReasoning.add(key)
      for (const key of entry.messages) ledger.rewritten.add(key)
      return
    case "tail":
      ledger.cleanTails.set(entry.checkpoint, { prompts: entry.prompts, calls: entry.calls })
      return
    case "batch":
      addBatch(ledger, entry)
      return
    case "copies":
      for (const copy of entry.copies) putCopy(ledger, copy)
      for (const stub of entry.stubs) addStub(ledger, { ...stub, cause: "copy" })
      if (!entry.carried) return
      ledger.carriedThrough.set(entry.carried.checkpoint, entry.carried.after)
      decisions.notesAfter = entry.carried.after
      return
    case "dismiss":
      for (const place of entry.places) ledger.dismissed.add(place)
      return
    case "prepared":
      ledger.prepared = entry.summary
      return
    case "note":
      putNote(ledger, entry)
      return
    case "restore": {
      const block = decisions.blocks.get(entry.block)
      if (!block) return
      block.restored = entry.restored
      ledger.rewritten.add(block.anchor)
      return
    }
    case "pin":
      setMember(decisions.pins, entry.message, entry.pinned)
      setMember(ledger.pinsForFiles, entry.message, entry.pinned && entry.forFile === true)
      // Only a pin on something pruned changes the view, and so breaks the cache.
      if (decisions.stubs.has(entry.message) || decisions.allBlockIds.has(entry.message))
        ledger.rewritten.add(entry.message)
      return
    case "pinFile":
      setMember(ledger.pinnedFiles, entry.pattern, entry.pinned)
      return
    case "off":
      ledger.off = entry.off
      return
    case "whole":
      decisions.whole = entry.whole
      if (ledger.requestCount > 0) ledger.rewritten = new Set(ledger.messages.keys())
      return
    case "system":
      // A session that has made requests with no text noted was sent this same one.
      if (ledger.systemText !== undefined || ledger.requestCount === 0)
        ledger.rewritten = new Set(ledger.messages.keys())
      ledger.systemText = entry.text
      return
    case "manual":
      ledger.manual = entry.enabled
      return
    case "nudge":
      decisions.nudges.set(entry.message, entry.text)
      return
    case "refetch":
      ledger.refetches.set(entry.message, entry.calls)
      return
    case "request":
      addRequest(ledger, entry.request)
      return
    case "imageCap":
      ledger.imageCaps.set(entry.model, entry.cap)
      return
    case "prefixFailed":
      ledger.prefixFailed.add(entry.model)
      return
    case "spend":
      ledger.saved.tokens -= entry.tokens
      ledger.saved.usd -= entry.usd
      ledger.spentUsd += entry.usd
      ledger.bill.cost += entry.usd * 1e6 || entry.tokens
      return
    case "handoff":
      ledger.handedFrom = entry.from
      return
    case "tools":
      changeTools(ledger, entry)
      return
    case "told":
      ledger.warned.add(entry.topic)
      return
    case "fork":
      // A fork starts with no savings, and without its parent's cooldowns.
      Object.assign(ledger, { saved: { tokens: 0, usd: 0 }, bill: emptyBill(), spentUsd: 0, emergencies: [] })
      ledger.subagents.clear()
      Object.assign(ledger.mcp, { loads: 0, usd: 0 })
      ledger.unbound = true
      return
  }
}

/** Notes the host's id for each key. `newRef` is for a message that has no ref yet. */
function bind(
  ledger: Draft<Ledger>,
  { keys, ids = [] }: { keys: string[]; ids?: string[] },
  newRef: () => number | undefined,
): void {
  const { messages, keysByID } = ledger
  ledger.messages = messages.with(
    keys.map((key, index) => [key, { ref: messages.get(key)?.ref ?? newRef(), id: ids[index] }]),
  )
  ledger.keysByID = keysByID.with(ids.map((id, index) => [id, keys[index] ?? ""]))
}

function setMember(set: Set<string>, item: string, isMember: boolean): void {
  if (isMember) set.add(item)
  else set.delete(item)
}

/** The tools come first in a request, so a change to them loses all of the cache. */
function changeTools(ledger: Draft<Ledger>, { loaded, usd, starts }: Extract<Entry, { type: "tools" }>): void {
  const { mcp, requestCount } = ledger
  for (const name of loaded) mcp.loaded.add(name)
  if (starts) mcp.onDemand = true
  else if (mcp.changedAfter !== requestCount) mcp.loads++
  mcp.changedAfter = requestCount
  mcp.usd += usd
  ledger.saved.usd -= usd
  ledger.bill.cost += usd * 1e6
  if (requestCount > 0) ledger.rewritten = new Set(ledger.messages.keys())
}

function addRequest(ledger: Draft<Ledger>, request: RequestRecord): void {
  const previous = ledger.requests.at(-1)
  if (previous?.forecast && request.previousCached !== undefined) {
    const known = ledger.cacheEvidence.get(previous.model) ?? NO_EVIDENCE
    ledger.cacheEvidence.set(
      previous.model,
      addEvidence(known, previous.forecast, request.previousCached, request.previousWritten),
    )
  }
  if (ledger.requests.push(request) > KEPT_REQUESTS) ledger.requests.shift()
  ledger.requestCount++
  ledger.firstUnsentRef = ledger.nextRef
  ledger.saved.tokens += request.savedTokens
  ledger.saved.usd += request.savedUsd
  if (request.bill) ledger.bill = addBills(ledger.bill, request.bill)
  for (const id of request.subagents ?? []) ledger.subagents.add(id)
  ledger.rewritten.clear()
}

function addBatch(ledger: Draft<Ledger>, batch: BatchEntry): void {
  const { blocks, stubs, cause, copies = [], nudges = [], pass } = batch
  ledger.lastBatchRequest = ledger.requestCount
  for (const block of blocks) addBlock(ledger, block, batch)
  for (const stub of stubs) addStub(ledger, { ...stub, cause })
  for (const copy of copies) putCopy(ledger, copy)
  for (const key of nudges) ledger.decisions.nudges.set(key, "")
  if (blocks.some(({ origin }) => origin === "summarizer" || origin === "extract")) ledger.prepared = undefined
  if (pass && ledger.emergencies.push({ ...pass, request: ledger.requestCount }) > KEPT_EMERGENCIES)
    ledger.emergencies.shift()
}

function addBlock(ledger: Draft<Ledger>, stored: StoredBlock, { cause, undosUnknown }: BatchEntry): void {
  const { covers, includes, brief: shrunken, ...block } = stored
  const { blocks, allBlockIds } = ledger.decisions
  const id = Math.max(block.id, ledger.nextBlock)
  ledger.nextBlock = id + 1
  const earlier = new Set([...includes, ...covers.flatMap((key) => allBlockIds.get(key) ?? [])])
  const notes = distinct([...earlier].flatMap((inner) => blocks.get(inner)?.notes ?? []))
  blocks.set(id, { ...block, id, cause, shrunken, restored: false, undone: false, ...(notes.length && { notes }) })
  if (undosUnknown) ledger.unchecked.push(id)
  ledger.rewritten.add(covers[0] ?? block.anchor)

  // Frozen, so that immer leaves the lists shared.
  const extended = memoize((ids: readonly number[]) => castDraft(Object.freeze([...ids, id])))
  const isIncluded = memoize((ids: readonly number[]) => includes.some((inner) => ids.lastIndexOf(inner) >= 0))
  const before = includes.length || covers.some((key) => allBlockIds.has(key)) ? current(allBlockIds) : undefined
  for (const key of covers) allBlockIds.set(key, extended(before?.get(key) ?? NO_BLOCKS))
  for (const [key, ids] of before ?? []) if (isIncluded(ids)) allBlockIds.set(key, extended(ids))
}

function putNote({ decisions, rewritten }: Draft<Ledger>, { block: id, text }: { block: number; text?: string }): void {
  const block = decisions.blocks.get(id)
  if (!block) return
  const notes = [...(block.notes ?? [])]
  if (text !== undefined) {
    block.notes = distinct([...notes, text])
    rewritten.add(block.anchor)
    return
  }
  // The blocks that were merged hold the same notes.
  for (const other of decisions.blocks.values()) {
    if (!other.notes?.some((note) => notes.includes(note))) continue
    other.notes = other.notes.filter((note) => !notes.includes(note))
    rewritten.add(other.anchor)
  }
  if (decisions.notesAfter !== undefined) rewritten.add(decisions.notesAfter)
}

function putCopy({ decisions: { copies }, messages, firstUnsentRef, rewritten }: Draft<Ledger>, copy: Copy): void {
  // A copy after a message that is yet to be sent only extends the view.
  if ((messages.get(copy.after)?.ref ?? 0) < firstUnsentRef) rewritten.add(copy.after)
  const others = copies.get(copy.after) ?? []
  const index = others.findIndex(({ message, call }) => message === copy.message && call === copy.call)
  copies.set(copy.after, index < 0 ? [...others, copy] : others.with(index, copy))
}

const isSamePlace = (a: Stub, b: Stub): boolean =>
  a.callID !== undefined && b.callID !== undefined ? a.callID === b.callID : a.call === b.call

function addStub({ decisions: { stubs }, rewritten }: Draft<Ledger>, stub: StoredStub): void {
  const others = stubs.get(stub.message)?.filter((other) => !isSamePlace(other, stub)) ?? []
  stubs.set(stub.message, [...others, stub])
  rewritten.add(stub.message)
}
