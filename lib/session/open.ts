import { hasPruned } from "../ledger/ledger.ts"
import { missedUndos } from "../ledger/older-formats.ts"
import { planImport } from "../legacy/import.ts"
import { type LegacyState, readLegacyState } from "../legacy/state.ts"
import { existsIn } from "../pipeline/sync.ts"
import { batchEntry } from "../policy/plan.ts"
import { errorMessage, plural } from "../text/format.ts"
import { assignRefs, bareSnapshot, loadHistory, loadStoredHistory } from "./history.ts"
import type { Fork } from "./host.ts"
import { warnOnce, warnOncePerSession } from "./notices.ts"
import type { Runtime } from "./runtime.ts"
import type { Session } from "./session.ts"
import { TIMEOUT_MS, withTimeout } from "./timeouts.ts"

/** An adapter needs this before it reads any message, since a subagent's prompts are not the user's. */
export async function loadInfo({ host }: Runtime, session: Session): Promise<void> {
  session.info ??= await withTimeout(TIMEOUT_MS.lookup, host.info(session.id))
}

/** Brings the session's ledger up to date. Throws if it cannot tell whether the session is a fork. */
export async function open(runtime: Runtime, session: Session): Promise<void> {
  const { journal } = session
  journal.refresh()
  try {
    await loadInfo(runtime, session)
  } catch (error) {
    // This may be a fork, which gets its parent's journal only while it has written none of its own.
    if (!journal.entries) throw new Error(`opencode did not describe the session (${errorMessage(error)})`)
  }
  if (!journal.entries && session.info?.fork) {
    await inherit(runtime, session.id, session.info.fork)
    journal.refresh()
  }
  if (isUnused(session) && !journal.newer) await importOnce(runtime, session)
  if (session.ledger.unchecked.length && !journal.newer) await noteMissedUndos(runtime, session).catch(() => undefined)

  if (journal.newer) {
    const text = "a newer release wrote this session's journal. It is left untouched; update the plugin to prune here."
    warnOnce(runtime, session, "newer", text)
  } else if (journal.damaged) {
    const text = `skipped ${plural(journal.damaged, "damaged line")} in ${journal.path}. Every whole entry is kept.`
    warnOncePerSession(runtime, session, `damage:${journal.damaged}`, text)
  }
}

/** Gives a fork that was made unseen its copy of what its parent had then. The parent may be such a fork too. */
export async function inherit(runtime: Runtime, id: string, { parent, at }: Fork): Promise<void> {
  const { store, host } = runtime
  if (!store.hasJournal(parent)) {
    const info = await withTimeout(TIMEOUT_MS.lookup, host.info(parent)).catch(() => undefined)
    if (info?.fork && info.fork.at < at) await inherit(runtime, parent, info.fork)
  }
  const history = (await loadStoredHistory(runtime, { id }).catch(() => undefined))?.all
  const checkpointAt = history?.findLast(({ checkpoint }) => checkpoint)?.time
  store.inherit(id, parent, history && { forkedAt: at, checkpointAt, hasMessage: existsIn(history) })
}

async function noteMissedUndos(runtime: Runtime, session: Session): Promise<void> {
  const { ledger } = session
  const { all } = await loadHistory(runtime, session)
  session.journal.append(missedUndos(ledger, existsIn(all)))
}

/** Refs alone do not count, so an import that was cut short is made again. */
const isUnused = ({ ledger }: Session): boolean => ledger.requestCount === 0 && !hasPruned(ledger)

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
  const plan = planImport(bareSnapshot(runtime, session, all), state)
  if (state.manual && session.ledger.manual === undefined) session.journal.append({ type: "manual", enabled: true })
  await session.journal.commit(batchEntry(plan, "import", runtime.now()))
  runtime.log(session.id, "import", { blocks: plan.blocks.length, stubs: plan.stubs.length })
}
