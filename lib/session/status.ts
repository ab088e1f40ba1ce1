import { activeBlocks } from "../pipeline/sync.ts"
import type { Scene } from "../policy/scene.ts"
import type { Status } from "../tui/protocol.ts"
import type { Runtime } from "./runtime.ts"
import type { Session } from "./session.ts"

export const statusOf = ({ ledger }: Session, scene: Scene): Status => ({
  tokens: scene.pressure,
  limit: Number.isFinite(scene.limits.max) ? scene.limits.max : 0,
  sizes: ledger.requests.map(({ size }) => size),
  saved: { ...ledger.saved },
  blocks: activeBlocks(scene.coverage).length,
  manual: scene.manual,
})

/** After the caller has returned, so that no request waits for the sidebar. The next one makes up for a failure. */
export function publishSoon({ host, store }: Runtime, session: Session, scene: Scene): void {
  const noteSavings = async (): Promise<void> => {
    if (session.journal.entries && !session.journal.newer) store.noteSavings(session.id, session.ledger.saved)
  }
  setTimeout(() => {
    if (!session.deleted) void Promise.allSettled([host.publish(session.id, statusOf(session, scene)), noteSavings()])
  })
}
