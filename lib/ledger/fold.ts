import { addEvidence, NO_EVIDENCE } from "./cache-evidence.ts"
import type { Entry, NewBlock, RequestRecord, Stub } from "./entries.ts"
import type { Ledger, MessageRecord, StoredStub } from "./ledger.ts"
import { addBills, emptyBill } from "./ledger.ts"

/** Enough for calibration and the sparkline. */
const KEPT_REQUESTS = 60
const KEPT_EMERGENCIES = 8

/**
 * Two processes may have claimed the same ref or block id. The file's order settles it: the later claim moves up,
 * and since both fold the same file they agree.
 */
export function fold(ledger: Ledger, entries: readonly Entry[]): Ledger {
  if (!entries.length) return ledger
  // `apply` changes collections but replaces what is in them, so copying those keeps the earlier ledger as it was.
  const next = {
    ...ledger,
    ...copyAccounts(ledger),
    ...(entries.some(({ type }) => type !== "request") && copyMessages(ledger)),
    ...(entries.some(isDecision) && copyDecisions(ledger)),
  }
  for (const entry of entries) apply(next, entry)
  return next
}

/** Every request adds "refs" and "request", and neither changes how an earlier message is shown. */
const isDecision = ({ type }: Entry): boolean => type !== "refs" && type !== "request"

const copyAccounts = (ledger: Ledger): Partial<Ledger> => ({
  rewritten: new Set(ledger.rewritten),
  cacheEvidence: new Map(ledger.cacheEvidence),
  saved: { ...ledger.saved },
  bill: { ...ledger.bill },
})

const copyMessages = (ledger: Ledger): Partial<Ledger> => ({
  messages: new Map(ledger.messages),
  keysByID: new Map(ledger.keysByID),
})

const copyDecisions = (ledger: Ledger): Partial<Ledger> => ({
  blocks: new Map(ledger.blocks),
  stubs: new Map(ledger.stubs),
  pins: new Set(ledger.pins),
  pinnedFiles: new Set(ledger.pinnedFiles),
  pinsForFiles: new Set(ledger.pinsForFiles),
  nudges: new Map(ledger.nudges),
  refetches: new Map(ledger.refetches),
  withoutReasoning: new Set(ledger.withoutReasoning),
  cleanTails: new Map(ledger.cleanTails),
  warned: new Set(ledger.warned),
})

function apply(ledger: Ledger, entry: Entry): void {
  if (isDecision(entry)) ledger.lastDecision = entry
  switch (entry.type) {
    case "refs":
      ledger.nextRef = Math.max(ledger.nextRef, entry.first)
      for (const [index, key] of entry.keys.entries()) {
        updateRecord(ledger, key, { ref: ledger.messages.get(key)?.ref ?? ledger.nextRef++, id: entry.ids?.[index] })
      }
      if (!entry.ids) ledger.unbound = true
      return
    case "ids":
      for (const [index, key] of entry.keys.entries()) updateRecord(ledger, key, { id: entry.ids[index] })
      ledger.unbound = false
      return
    case "undo":
      for (const [id, block] of ledger.blocks) {
        ledger.blocks.set(id, { ...block, undone: block.undone || entry.blocks.includes(id) })
      }
      return
    case "reasoning":
      for (const key of entry.messages) ledger.withoutReasoning.add(key)
      for (const key of entry.messages) touch(ledger, key)
      return
    case "tail":
      ledger.cleanTails.set(entry.checkpoint, { prompts: entry.prompts, calls: entry.calls })
      return
    case "batch":
      ledger.lastBatchRequest = ledger.requestCount
      for (const block of entry.blocks) addBlock(ledger, block, entry.cause)
      for (const stub of entry.stubs) addStub(ledger, { ...stub, cause: entry.cause })
      for (const key of entry.nudges ?? []) ledger.nudges.set(key, "")
      if (entry.blocks.some(({ origin }) => origin === "summarizer" || origin === "extract"))
        ledger.prepared = undefined
      if (entry.pass)
        ledger.emergencies = [...ledger.emergencies, { ...entry.pass, request: ledger.requestCount }].slice(
          -KEPT_EMERGENCIES,
        )
      return
    case "prepared":
      ledger.prepared = entry.summary
      return
    case "restore": {
      const block = ledger.blocks.get(entry.block)
      if (!block) return
      ledger.blocks.set(block.id, { ...block, restored: entry.restored })
      touch(ledger, block.anchor)
      return
    }
    case "pin":
      setMember(ledger.pins, entry.message, entry.pinned)
      setMember(ledger.pinsForFiles, entry.message, entry.pinned && entry.forFile === true)
      // Only a pin on something pruned changes the view, and so breaks the cache.
      if (ledger.stubs.has(entry.message) || ledger.messages.get(entry.message)?.allBlockIds.length) {
        touch(ledger, entry.message)
      }
      return
    case "pinFile":
      setMember(ledger.pinnedFiles, entry.pattern, entry.pinned)
      return
    case "off":
      ledger.off = entry.off
      return
    case "whole":
      ledger.whole = entry.whole
      if (ledger.requestCount > 0) touchAll(ledger)
      return
    case "system":
      // A journal of format 1 has had a text all along, and only did not note it.
      if (ledger.systemText !== undefined || ledger.requestCount === 0) touchAll(ledger)
      ledger.systemText = entry.text
      return
    case "manual":
      ledger.manual = entry.enabled
      return
    case "nudge":
      ledger.nudges.set(entry.message, entry.text)
      return
    case "refetch":
      ledger.refetches.set(entry.message, entry.calls)
      return
    case "request":
      addRequest(ledger, entry.request)
      return
    case "spend":
      ledger.saved.tokens -= entry.tokens
      ledger.saved.usd -= entry.usd
      ledger.spentUsd += entry.usd
      ledger.bill.cost += entry.usd * 1e6 || entry.tokens
      return
    case "told":
      ledger.warned.add(entry.topic)
      return
    case "fork":
      // A fork starts with no savings, and without its parent's cooldowns.
      Object.assign(ledger, {
        saved: { tokens: 0, usd: 0 },
        bill: emptyBill(),
        spentUsd: 0,
        emergencies: [],
        unbound: true,
      })
      return
  }
}

function updateRecord({ messages, keysByID }: Ledger, key: string, change: Partial<MessageRecord>): void {
  const before = messages.get(key)
  messages.set(key, { allBlockIds: [], ...before, ...change })
  if (!("id" in change)) return
  if (before?.id !== undefined && keysByID.get(before.id) === key) keysByID.delete(before.id)
  if (change.id !== undefined) keysByID.set(change.id, key)
}

/** Notes that the view has changed at this message, so that the provider's cache is lost from there on. */
function touch(ledger: Ledger, key: string): void {
  ledger.revision++
  ledger.rewritten.add(key)
}

function touchAll(ledger: Ledger): void {
  ledger.revision++
  ledger.rewritten = new Set(ledger.messages.keys())
}

function setMember(set: Set<string>, item: string, isMember: boolean): void {
  if (isMember) set.add(item)
  else set.delete(item)
}

function addRequest(ledger: Ledger, request: RequestRecord): void {
  const previous = ledger.requests.at(-1)
  if (previous?.forecast && request.previousCached !== undefined) {
    const known = ledger.cacheEvidence.get(previous.model) ?? NO_EVIDENCE
    ledger.cacheEvidence.set(previous.model, addEvidence(known, previous.forecast, request.previousCached))
  }
  ledger.requests = [...ledger.requests, request].slice(-KEPT_REQUESTS)
  ledger.requestCount++
  ledger.firstUnsentRef = ledger.nextRef
  ledger.saved.tokens += request.savedTokens
  ledger.saved.usd += request.savedUsd
  if (request.bill) ledger.bill = addBills(ledger.bill, request.bill)
  ledger.rewritten.clear()
}

function addBlock(ledger: Ledger, { covers, includes, ...block }: NewBlock, cause: string): void {
  const id = Math.max(block.id, ledger.nextBlock)
  ledger.nextBlock = id + 1
  ledger.blocks.set(id, { ...block, id, cause, restored: false, undone: block.time === undefined ? undefined : false })
  const members = new Set(covers)
  if (includes.length) {
    const inner = new Set(includes)
    for (const [key, record] of ledger.messages) {
      if (record.allBlockIds.some((other) => inner.has(other))) members.add(key)
    }
  }
  for (const key of members)
    updateRecord(ledger, key, { allBlockIds: [...(ledger.messages.get(key)?.allBlockIds ?? []), id] })
  touch(ledger, covers[0] ?? block.anchor)
}

const isSamePlace = (a: Stub, b: Stub): boolean =>
  a.callID !== undefined && b.callID !== undefined ? a.callID === b.callID : a.call === b.call

function addStub(ledger: Ledger, stub: StoredStub): void {
  const others = ledger.stubs.get(stub.message)?.filter((other) => !isSamePlace(other, stub)) ?? []
  ledger.stubs.set(stub.message, [...others, stub])
  touch(ledger, stub.message)
}
