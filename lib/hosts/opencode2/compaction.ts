// What we keep as a compaction begins, and how the tail that it kept is put together afterwards.

import type { Conversation } from "../../conversation/message.ts"
import { identifyList } from "../../session/history.ts"
import { open } from "../../session/open.ts"
import { reportFault } from "../../session/request.ts"
import type { Runtime } from "../../session/runtime.ts"
import type { Session } from "../../session/session.ts"
import { Archive, type Checkpoint } from "./archive.ts"
import { cleanTail, holdsCompression, hostTailText, keptTail, uncoveredTail } from "./checkpoint.ts"
import { type Revived, revive } from "./native.ts"
import { isCompacting, type Row } from "./read.ts"
import type { Recent } from "./write.ts"

/** Reading the archive is slow, so each session's tail is read once for each compaction. */
const tails = new WeakMap<Session, { checkpoint: string; messages: Conversation }>()
const revivals = new WeakMap<Session, { checkpoint: string; revived: Revived }>()

async function readArchive(runtime: Runtime, session: Session, checkpoint: Checkpoint) {
  // A fork's archive comes with its journal.
  await session.run(() => open(runtime, session)).catch(() => undefined)
  return new Archive(runtime.store.originals(session.id)).before(checkpoint, runtime.config.toolActions)
}

export async function loadTail(runtime: Runtime, session: Session, checkpoint: Checkpoint): Promise<Conversation> {
  const known = tails.get(session)
  if (known?.checkpoint === checkpoint.id) return known.messages
  const earlier = await readArchive(runtime, session, checkpoint)
  const messages = keptTail(earlier, hostTailText(checkpoint), runtime.config.toolActions)
  tails.set(session, { checkpoint: checkpoint.id, messages })
  return messages
}

/** What the host sends in place of a provider's checkpoint. */
export async function loadRevived(runtime: Runtime, session: Session, checkpoint: Checkpoint): Promise<Revived> {
  const known = revivals.get(session)
  if (known?.checkpoint === checkpoint.id) return known.revived
  const revived = revive((await readArchive(runtime, session, checkpoint)).messages)
  revivals.set(session, { checkpoint: checkpoint.id, revived })
  return revived
}

/** The tail that was last loaded, if its checkpoint is among these messages. */
export function knownTail(session: Session, messages: readonly { id?: string }[]): Conversation {
  const known = tails.get(session)
  return known && messages.some(({ id }) => id === known.checkpoint) ? known.messages : []
}

/** For a tail that the archive does not have. A journal that is gone too leaves the compress calls as the only sign. */
export const trimmer =
  (session: Session, checkpoint?: Checkpoint): Recent["trim"] =>
  (hostText) => {
    const {
      cleanTails,
      decisions: { blocks, stubs },
    } = session.ledger
    const clean = checkpoint && cleanTails.get(checkpoint.time.created)
    const since = checkpoint?.time.created ?? Number.POSITIVE_INFINITY
    const changes = [...blocks.values(), ...[...stubs.values()].flat()]
    const mayBeCovered = clean || changes.some(({ time = 0 }) => time <= since) || holdsCompression(hostText)
    return mayBeCovered ? uncoveredTail(hostText, clean) : hostText
  }

export function keepOriginals(
  runtime: Runtime,
  session: Session,
  rows: readonly Row[],
  list: Conversation,
): Promise<void> {
  return session
    .run(async () => {
      await open(runtime, session)
      const running = rows.findLast(isCompacting)
      if (session.deleted || !running) return
      const clean = cleanTail(await identifyList(runtime, session, list), session.ledger)
      try {
        new Archive(runtime.store.originals(session.id)).keep(rows, session.info)
      } finally {
        if (!session.journal.newer) session.journal.append({ type: "tail", checkpoint: running.time.created, ...clean })
      }
    })
    .catch((error: unknown) => reportFault(runtime, session, error))
}
