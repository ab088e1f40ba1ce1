import { castDraft, current, type Draft, enableMapSet, Immer, isDraft } from "immer"
import { memoize } from "../text/memo.ts"
import { addUnder, distinct } from "../text/values.ts"
import { addEvidence, NO_EVIDENCE } from "./cache-evidence.ts"
import type { BatchEntry, CarryEntry, Copy, Entry, RequestRecord, StoredBlock, Stub } from "./entries.ts"
import { addBills, capKey, emptyBill, type Ledger, NO_BLOCKS, type StoredStub } from "./ledger.ts"
import { areSameCopies, copyID, isSameCopy, slotID } from "./places.ts"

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

const CHANGES_WHAT_IS_CARRIED = new Set<Entry["type"]>([
  "batch",
  "undo",
  "rewrite",
  "restore",
  "pin",
  "pinFile",
  "dismiss",
  "note",
  "whole",
])

function apply(ledger: Draft<Ledger>, entry: Entry): void {
  const { decisions } = ledger
  if (ledger.carried && CHANGES_WHAT_IS_CARRIED.has(entry.type)) ledger.carried.isDue = true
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
    case "rewrite":
      for (const { id, ...text } of entry.blocks) {
        const block = decisions.blocks.get(id)
        if (block) ledger.rewritten.add(Object.assign(block, text).anchor)
      }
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
    case "carry":
      setCopies(ledger, entry)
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
      if (entry.call) {
        setMember(ledger.pinnedResults, slotID(entry.message, entry.call), entry.pinned)
        return
      }
      setMember(decisions.pins, entry.message, entry.pinned)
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
      changeFrame(ledger, "plugin")
      return
    case "system":
      // A session that has made requests with no text noted was sent this same one.
      if (ledger.systemText !== undefined || ledger.requestCount === 0) changeFrame(ledger, "plugin")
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
      ledger.imageCaps.set(capKey(entry.model, entry.cap.of), entry.cap)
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
      loadTools(ledger, entry)
      return
    case "offer":
      changeOffer(ledger, entry)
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

/** The host's change counts before ours, since it would have come without the plugin too. */
function changeFrame(ledger: Draft<Ledger>, by: Ledger["frameChangedBy"]): void {
  if (ledger.frameChangedBy !== "host") ledger.frameChangedBy = by
  ledger.rewritten = new Set(ledger.messages.keys())
}

function loadTools(ledger: Draft<Ledger>, entry: Extract<Entry, { type: "tools" }>): void {
  const { loaded, usd = 0, frameUsd = usd, starts } = entry
  const { mcp, requestCount } = ledger
  for (const name of loaded) mcp.loaded.set(name, requestCount)
  mcp.hidden = mcp.hidden?.filter((name) => !mcp.loaded.has(name))
  mcp.onDemand = true
  // Loads in one step share one rewrite.
  if (!ledger.frameChangedBy) Object.assign(mcp, { loads: mcp.loads + (starts ? 0 : 1), usd: mcp.usd + frameUsd })
  ledger.saved.usd -= usd
  ledger.bill.cost += usd * 1e6
  changeFrame(ledger, "plugin")
}

function changeOffer(ledger: Draft<Ledger>, { host, hidden, tokens, late }: Extract<Entry, { type: "offer" }>): void {
  const { mcp } = ledger
  if (late) Object.assign(ledger.requests.at(-1) ?? {}, { mcp: tokens })
  else if (host !== mcp.host) changeFrame(ledger, "host")
  else if (hidden?.join() !== mcp.hidden?.join()) changeFrame(ledger, "plugin")
  for (const name of hidden ?? []) mcp.loaded.delete(name)
  Object.assign(mcp, { host, hidden, tokens, onDemand: mcp.onDemand || hidden !== undefined })
}

const plain = <Value>(value: Draft<Value>): Value => (isDraft(value) ? current(value) : value) as Value

function addRequest(ledger: Draft<Ledger>, request: RequestRecord): void {
  // To shift a draft would move each record through its proxy, on every request.
  const [requests, bill] = [plain<Ledger["requests"]>(ledger.requests), plain<Ledger["bill"]>(ledger.bill)]
  const previous = requests.at(-1)
  if (previous?.forecast && request.previousCached !== undefined) {
    const known = ledger.cacheEvidence.get(previous.model) ?? NO_EVIDENCE
    ledger.cacheEvidence.set(
      previous.model,
      addEvidence(known, previous.forecast, request.previousCached, request.previousWritten),
    )
  }
  ledger.requests = [...requests, request].slice(-KEPT_REQUESTS)
  ledger.requestCount++
  ledger.firstUnsentRef = ledger.nextRef
  ledger.saved.tokens += request.savedTokens
  ledger.saved.usd += request.savedUsd
  if (request.bill) ledger.bill = addBills(bill, request.bill)
  for (const id of request.subagents ?? []) ledger.subagents.add(id)
  ledger.rewritten.clear()
  ledger.frameChangedBy = undefined
}

function addBatch(ledger: Draft<Ledger>, batch: BatchEntry): void {
  const { blocks, stubs, cause, dropped = [], nudges = [], pass } = batch
  ledger.lastBatchRequest = ledger.requestCount
  for (const block of blocks) addBlock(ledger, block, batch)
  for (const stub of stubs) addStub(ledger, { ...stub, cause })
  for (const copy of dropped) {
    const others = ledger.decisions.copies.get(copy.after)?.filter((other) => !isSameCopy(other, copy))
    putCopies(ledger, copy.after, others)
    if (cause === "sweep") ledger.dismissed.add(copyID(copy))
  }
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

function putNote(ledger: Draft<Ledger>, { block: id, text, after }: Extract<Entry, { type: "note" }>): void {
  const { decisions, rewritten } = ledger
  if (id === undefined)
    ledger.notes = text === undefined ? [] : [...ledger.notes.filter((one) => one.text !== text), { text, after }]
  const block = decisions.blocks.get(id ?? 0)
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
}

function setCopies(ledger: Draft<Ledger>, { copies, stubs, newest, checkpoint }: CarryEntry): void {
  // An older release kept these things in other places, anywhere in the view.
  if (!ledger.carried && ledger.requestCount > 0) ledger.rewritten = new Set(ledger.messages.keys())
  ledger.carried = { newest, checkpoint, isDue: false }
  const byMessage = new Map<string, Copy[]>()
  for (const copy of copies) addUnder(byMessage, copy.after, copy)
  for (const after of new Set([...ledger.decisions.copies.keys(), ...byMessage.keys()]))
    putCopies(ledger, after, byMessage.get(after))
  for (const stub of stubs) addStub(ledger, { ...stub, cause: "carry" })
}

function putCopies(ledger: Draft<Ledger>, after: string, copies: readonly Copy[] = []): void {
  const { decisions, messages, firstUnsentRef, rewritten } = ledger
  if (areSameCopies(decisions.copies.get(after), copies)) return
  // A copy after a message that is yet to be sent only extends the view.
  if ((messages.get(after)?.ref ?? firstUnsentRef) < firstUnsentRef) rewritten.add(after)
  if (copies.length) decisions.copies.set(after, castDraft(copies))
  else decisions.copies.delete(after)
}

const isSamePlace = (a: Stub, b: Stub): boolean =>
  a.callID !== undefined && b.callID !== undefined ? a.callID === b.callID : a.call === b.call

function addStub({ decisions: { stubs }, rewritten }: Draft<Ledger>, stub: StoredStub): void {
  const others = stubs.get(stub.message)?.filter((other) => !isSamePlace(other, stub)) ?? []
  stubs.set(stub.message, [...others, stub])
  rewritten.add(stub.message)
}
