import { current, type Draft, enableMapSet, Immer, isDraft } from "immer"
import type { Entry, NewBlock, Stub } from "./entries.ts"
import type { Ledger, MessageRecord } from "./ledger.ts"

enableMapSet()
const immer = new Immer({ autoFreeze: false })

/** Enough for calibration and the sparkline. */
const KEPT_REQUESTS = 60
const KEPT_EMERGENCIES = 8

/**
 * Two processes may have claimed the same ref or block id. The file's order settles it: the later claim moves up,
 * and since both fold the same file they agree.
 */
export const fold = (ledger: Ledger, entries: readonly Entry[]): Ledger =>
  immer.produce(ledger, (draft) => {
    for (const entry of entries) apply(draft as Ledger, entry)
  })

function apply(ledger: Ledger, entry: Entry): void {
  switch (entry.type) {
    case "refs":
      ledger.nextRef = Math.max(ledger.nextRef, entry.first)
      for (const key of entry.keys) ensureRecord(ledger, key).ref ??= ledger.nextRef++
      return
    case "batch":
      ledger.lastBatchRequest = ledger.requestCount
      for (const block of entry.blocks) addBlock(ledger, block)
      for (const stub of entry.stubs) addStub(ledger, stub)
      if (entry.pass)
        ledger.emergencies = [...ledger.emergencies, { ...entry.pass, request: ledger.requestCount }].slice(
          -KEPT_EMERGENCIES,
        )
      return
    case "restore": {
      const block = ledger.blocks.get(entry.block)
      if (!block) return
      block.restored = entry.restored
      touch(ledger, block.anchor)
      return
    }
    case "pin":
      if (entry.pinned) ledger.pins.add(entry.message)
      else ledger.pins.delete(entry.message)
      // Only a pin on something pruned changes the view, and so breaks the cache.
      if (ledger.stubs.has(entry.message) || ledger.messages.get(entry.message)?.allBlockIds.length) {
        touch(ledger, entry.message)
      }
      return
    case "manual":
      ledger.manual = entry.enabled
      return
    case "nudge":
      ledger.nudges.set(entry.message, entry.text)
      return
    case "request":
      ledger.requests = [...plain(ledger.requests), entry.request].slice(-KEPT_REQUESTS)
      ledger.requestCount++
      ledger.saved.tokens += entry.request.savedTokens
      ledger.saved.usd += entry.request.savedUsd
      if (ledger.rewritten.size) ledger.rewritten = new Set()
      return
    case "spend":
      ledger.saved.tokens -= entry.tokens
      ledger.saved.usd -= entry.usd
      ledger.spentUsd += entry.usd
      return
    case "told":
      ledger.warned.add(entry.topic)
      return
    case "fork":
      // A fork starts with no savings, and without its parent's cooldowns.
      Object.assign(ledger, { saved: { tokens: 0, usd: 0 }, spentUsd: 0, emergencies: [] })
      return
  }
}

/** Reading through a draft makes a proxy of every item, so a scan takes a snapshot first. */
const plain = <Value>(value: Value): Value => (isDraft(value) ? current(value as Draft<Value>) : value)

function ensureRecord(ledger: Ledger, key: string): MessageRecord {
  const record = ledger.messages.get(key) ?? { allBlockIds: [] }
  ledger.messages.set(key, record)
  return record
}

/** Notes that the view has changed at this message, so that the provider's cache is lost from there on. */
function touch(ledger: Ledger, key: string): void {
  ledger.revision++
  ledger.rewritten.add(key)
}

function addBlock(ledger: Ledger, { covers, includes, ...block }: NewBlock): void {
  const id = Math.max(block.id, ledger.nextBlock)
  ledger.nextBlock = id + 1
  ledger.blocks.set(id, { ...block, id, restored: false })
  const members = new Set(covers)
  if (includes.length) {
    const inner = new Set(includes)
    for (const [key, record] of plain(ledger.messages)) {
      if (record.allBlockIds.some((other) => inner.has(other))) members.add(key)
    }
  }
  for (const key of members) ensureRecord(ledger, key).allBlockIds.push(id)
  touch(ledger, covers[0] ?? block.anchor)
}

function addStub(ledger: Ledger, stub: Stub): void {
  const others = ledger.stubs.get(stub.message)?.filter(({ call }) => call !== stub.call) ?? []
  ledger.stubs.set(stub.message, [...others, stub])
  touch(ledger, stub.message)
}
