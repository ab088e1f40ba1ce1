// What a session has read already, so that a request reads as little as it can.

import type { Conversation, Message } from "../../conversation/message.ts"
import type { Session } from "../../session/session.ts"

export type Reader = Partial<Pick<Session, "info" | "ledger" | "lastGood" | "seen" | "lastRead">>

export const lastReadBy = ({ lastGood, seen, lastRead }: Reader): Conversation | undefined =>
  (lastGood ?? seen)?.conversation ?? lastRead

const byHidden = new WeakMap<ReadonlySet<string>, ReadonlyMap<string, Message>>()

/**
 * By id, what the last request had under a summary. None of it is sent, so it need not even be compared with what the
 * host has now, unless a decision since may have brought it back.
 */
export function coveredFor({ lastGood, ledger }: Reader): ReadonlyMap<string, Message> {
  if (!lastGood || lastGood.ledger.decisions !== ledger?.decisions) return new Map()
  const { hidden } = lastGood.coverage
  const covered =
    byHidden.get(hidden) ??
    new Map(lastGood.conversation.filter(({ key }) => hidden.has(key)).map((one) => [one.id, one]))
  byHidden.set(hidden, covered)
  return covered
}
