// Keeps the journal in step with the host's history, which changes without us: by a fork, an undo, a deletion or an import.

import { type Conversation, type Message, sharedLength } from "../conversation/message.ts"
import { UNCALIBRATED } from "../cost/calibration.ts"
import { unknownModel } from "../cost/model.ts"
import { type Carried, readCarried } from "../ledger/carried.ts"
import { hasTwins, identify, matchIDs, portableKeys } from "../ledger/identity.ts"
import { blocksOver, keyOfID, type Ledger, refNumber } from "../ledger/ledger.ts"
import type { Earlier } from "../pipeline/copies.ts"
import { render } from "../pipeline/render.ts"
import { existsIn, isUndone } from "../pipeline/sync.ts"
import { planAdoption } from "../policy/adoption.ts"
import { planRewrite, thinnedBlocks } from "../policy/deletions.ts"
import { batchEntry, isEmpty } from "../policy/plan.ts"
import { createSnapshot, historyOf, type Snapshot } from "../policy/snapshot.ts"
import type { History } from "./host.ts"
import type { Runtime } from "./runtime.ts"
import type { Session } from "./session.ts"
import { TIMEOUT_MS, withTimeout } from "./timeouts.ts"

export const loadStoredHistory = (
  { host }: Runtime,
  { id }: Pick<Session, "id">,
  known?: Conversation,
): Promise<History> => withTimeout(TIMEOUT_MS.history, host.history(id, known))

/** The session's messages under the ledger's keys, once the journal has caught up with them. */
export async function loadHistory(runtime: Runtime, session: Session): Promise<History> {
  const stored = await loadStoredHistory(
    runtime,
    session,
    session.lastGood ? historyOf(session.lastGood) : session.lastRead,
  )
  const parent = await loadParentHistory(runtime, session)
  try {
    if (session.info && !session.journal.newer && !session.deleted) catchUp(runtime, session, stored, parent)
  } catch {
    // The journal cannot be written. The next request says so, and reading goes on meanwhile.
  }
  session.lastRead = identify(stored.all, session.ledger)
  return { ...stored, all: session.lastRead, current: identify(stored.current, session.ledger) }
}

/** Only for a new fork whose messages cannot all be told apart without it. The parent may have been deleted. */
async function loadParentHistory(runtime: Runtime, { info, ledger }: Session): Promise<Conversation | undefined> {
  if (!info?.fork || !ledger.unbound || !hasTwins(ledger)) return undefined
  return (await loadStoredHistory(runtime, { id: info.fork.parent }).catch(() => undefined))?.all
}

/**
 * The list under the ledger's keys. The whole history is slow to get, so only a list that is out of step asks for it.
 */
export async function identifyList(runtime: Runtime, session: Session, list: Conversation): Promise<Conversation> {
  const { lastGood, ledger } = session
  // If the list has only grown since the last request, nothing was undone, and only what is new needs a look.
  const known = lastGood?.ledger.decisions === ledger.decisions ? lastGood.conversation : []
  const same = sharedLength(known, list)
  // A message may have changed in its place, as the last prompt does when the host's reminders leave it.
  const start = known.slice(same).every(({ id }, index) => id === list[same + index]?.id) ? same : 0
  const added = identify(list.slice(start), ledger)
  const conversation = list.slice(0, start).concat(added)
  const hasLost = (): boolean =>
    cutBlocks(conversation, ledger).length > 0 ||
    thinnedBlocks([...(earlierFor(session, conversation)?.messages ?? []), ...conversation], ledger).length > 0
  if (!isOutOfStep(added, ledger) && (start > 0 || !hasLost())) return conversation
  await loadHistory(runtime, session).catch(() => undefined)
  return identify(list, session.ledger)
}

function isOutOfStep(conversation: Conversation, ledger: Ledger): boolean {
  return (
    ledger.unbound ||
    isFirstSeenCompacted(conversation, ledger) ||
    conversation.some((message) => !keyOfID(ledger, message.id) && unknownBlocks(message, ledger).length > 0)
  )
}

/** Its earlier messages may carry blocks. They also need their refs first, since refs tell what came after what. */
const isFirstSeenCompacted = (conversation: Conversation, ledger: Ledger): boolean =>
  ledger.nextRef === 1 && conversation.some(({ checkpoint }) => checkpoint)

/** The blocks that still have messages here, but that an undo has cut since the journal last heard of them. */
function cutBlocks(conversation: Conversation, ledger: Ledger): number[] {
  const exists = existsIn(conversation)
  const doubtful = [...ledger.decisions.blocks.values()].filter(({ undone, end }) => !undone && !end.some(exists))
  const present = new Set(doubtful.length ? conversation.flatMap((message) => blocksOver(ledger, message)) : [])
  return doubtful.filter((block) => present.has(block.id) && isUndone(block, ledger, exists)).map(({ id }) => id)
}

function catchUp(
  runtime: Runtime,
  session: Session,
  { all: stored, isUndoPending }: History,
  parent?: Conversation,
): void {
  const { journal } = session
  if (isUndoPending) return
  if (session.ledger.unbound) journal.append(matchIDs(stored, session.ledger, parent))
  const history = identify(stored, session.ledger)

  const blocks = cutBlocks(history, session.ledger)
  if (blocks.length) journal.append({ type: "undo", blocks })

  const thinned = thinnedBlocks(history, session.ledger)
  if (thinned.length) journal.append(planRewrite(bareSnapshot(runtime, session, history), thinned))
  const carried = history.flatMap((message) => unknownBlocks(message, session.ledger))
  if (carried.length || isFirstSeenCompacted(history, session.ledger)) assignRefs(session, history)
  if (!carried.length) return
  const plan = planAdoption(bareSnapshot(runtime, session, history), carried, portableKeys(history))
  if (!isEmpty(plan)) journal.append(batchEntry(plan, "adopted", runtime.now()))
}

const unknownBlocks = ({ calls }: Message, ledger: Ledger): Carried[] =>
  calls
    .flatMap((call) => readCarried(call) ?? [])
    .filter(({ call }) => ![...ledger.decisions.blocks.values()].some((block) => block.call === call))

/** For plans that need no sizes. */
export const bareSnapshot = (runtime: Runtime, { ledger }: Session, history: Conversation): Snapshot =>
  createSnapshot(render(history, ledger), {
    ...runtime,
    model: unknownModel(""),
    calibration: UNCALIBRATED,
    canRecall: true,
  })

/** Gives a ref to each message that has none. */
export function assignRefs({ journal }: Session, conversation: Conversation): void {
  const fresh = conversation.filter((message) => refNumber(journal.ledger, message) === undefined)
  if (!fresh.length) return
  journal.append({
    type: "refs",
    first: journal.ledger.nextRef,
    keys: fresh.map(({ key }) => key),
    ids: fresh.map(({ id }) => id),
  })
}

/** A compacted list starts with the compaction's first message, on both hosts. */
export function findEarlier(history: Conversation, [first]: Conversation): Earlier | undefined {
  const end = first?.checkpoint ? history.findIndex(({ key }) => key === first.key) : -1
  return first && end >= 0 ? { checkpoint: first.key, messages: history.slice(0, end) } : undefined
}

/** The history is fetched once for each compaction. If that fails, the next request tries again. */
export async function loadEarlier(
  runtime: Runtime,
  session: Session,
  list: Conversation,
): Promise<Earlier | undefined> {
  if (!list[0]?.checkpoint) return undefined
  if (earlierFor(session, list)) return session.earlier
  const history = await loadHistory(runtime, session).catch(() => undefined)
  session.earlier = history && findEarlier(history.all, list)
  return session.earlier
}

export const earlierFor = ({ earlier }: Session, [first]: Conversation): Earlier | undefined =>
  earlier?.checkpoint === first?.key ? earlier : undefined
