import type { Conversation, Message } from "../conversation/message.ts"
import { UNCALIBRATED } from "../cost/calibration.ts"
import { unknownModel } from "../cost/model.ts"
import { refNumber } from "../ledger/ledger.ts"
import { planImport } from "../legacy/import.ts"
import { type LegacyState, readLegacyState } from "../legacy/state.ts"
import { render } from "../pipeline/render.ts"
import { createSnapshot } from "../policy/snapshot.ts"
import { errorMessage, plural } from "../text/format.ts"
import type { History } from "./host.ts"
import { warnOnce, warnOncePerSession } from "./notices.ts"
import type { Runtime } from "./runtime.ts"
import type { Session } from "./session.ts"
import { TIMEOUT_MS, withTimeout } from "./timeouts.ts"

export const loadHistory = ({ host }: Runtime, { id }: Session): Promise<History> =>
  withTimeout(TIMEOUT_MS.history, host.history(id))

/** Brings the session's ledger up to date. Throws if it cannot tell whether the session is a fork. */
export async function open(runtime: Runtime, session: Session): Promise<void> {
  const { journal } = session
  journal.refresh()
  try {
    session.info ??= await withTimeout(TIMEOUT_MS.lookup, runtime.host.info(session.id))
  } catch (error) {
    // This may be a fork, which gets its parent's journal only while it has written none of its own.
    if (!journal.entries) throw new Error(`opencode did not describe the session (${errorMessage(error)})`)
  }
  if (!journal.entries && session.info?.fork) {
    runtime.store.inherit(session.id, session.info.fork.parent, session.info.fork.at)
    journal.refresh()
  }
  if (isUnused(session) && !journal.newer) await importOnce(runtime, session)

  if (journal.newer) {
    const text = "a newer release wrote this session's journal. It is left untouched; update the plugin to prune here."
    warnOnce(runtime, session, "newer", text)
  } else if (journal.damaged) {
    const text = `skipped ${plural(journal.damaged, "damaged line")} in ${journal.path}. Every whole entry is kept.`
    warnOncePerSession(runtime, session, `damage:${journal.damaged}`, text)
  }
}

/** Gives a ref to each message that has none, and returns those. */
export function assignRefs({ journal }: Session, conversation: Conversation): Message[] {
  const fresh = conversation.filter((message) => refNumber(journal.ledger, message) === undefined)
  if (fresh.length) journal.append({ type: "refs", first: journal.ledger.nextRef, keys: fresh.map(({ key }) => key) })
  return fresh
}

/** Refs alone do not count, so an import that was cut short is made again. */
const isUnused = ({ ledger }: Session): boolean => ledger.requestCount === 0 && ledger.revision === 0

async function importOnce(runtime: Runtime, session: Session): Promise<void> {
  let state: LegacyState | undefined
  try {
    state = readLegacyState(runtime.store, session.id)
  } catch (error) {
    warnOnce(runtime, session, "import", `the previous plugin's state was not imported: ${errorMessage(error)}`)
  }
  if (!state) return
  const { all } = await loadHistory(runtime, session)
  // Read-only commands run outside the session's queue, so one may have made the import meanwhile.
  if (!isUnused(session)) return
  assignRefs(session, all)
  const snapshot = createSnapshot(render(all, session.ledger), runtime.config, unknownModel(""), UNCALIBRATED)
  const { blocks, stubs } = planImport(snapshot, state)
  if (state.manual && session.ledger.manual === undefined) session.journal.append({ type: "manual", enabled: true })
  await session.journal.commit({ type: "batch", cause: "import", blocks, stubs })
  runtime.log(session.id, "import", { blocks: blocks.length, stubs: stubs.length })
}
