import type { Conversation, Message } from "../conversation/message.ts"
import { type IncumbentState, readIncumbentState } from "../ledger/incumbent.ts"
import { refNumber } from "../ledger/ledger.ts"
import { render } from "../pipeline/render.ts"
import { planImport } from "../policy/import.ts"
import { unknownModel } from "../policy/model.ts"
import { sceneOf } from "../policy/scene.ts"
import { causeOf, plural } from "../text/format.ts"
import { type History, PATIENCE_MS, within } from "./host.ts"
import { warnOnce, warnOnceForGood } from "./notices.ts"
import type { Runtime } from "./runtime.ts"
import type { Session } from "./session.ts"

export const historyOf = ({ host }: Runtime, { id }: Session): Promise<History> =>
  within(PATIENCE_MS.history, host.history(id))

/** Brings the session's ledger up to date. Throws if the session is in doubt, and then nothing may be written. */
export async function open(runtime: Runtime, session: Session): Promise<void> {
  const { journal } = session
  journal.refresh()
  try {
    session.info ??= await within(PATIENCE_MS.lookup, runtime.host.info(session.id))
  } catch (error) {
    // With no journal this may be a fork, and a first entry of its own would cost it its inheritance.
    if (!journal.entries) throw new Error(`opencode did not describe the session (${causeOf(error)})`)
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
    warnOnceForGood(runtime, session, `damage:${journal.damaged}`, text)
  }
}

/** Gives a ref to each message that has none, and returns those. */
export function nameMessages({ journal }: Session, conversation: Conversation): Message[] {
  const fresh = conversation.filter((message) => refNumber(journal.ledger, message) === undefined)
  if (fresh.length) journal.append({ type: "refs", first: journal.ledger.nextRef, keys: fresh.map(({ key }) => key) })
  return fresh
}

/** Refs alone do not count, so an import that was cut short is made again. */
const isUnused = ({ ledger }: Session): boolean => ledger.rounds === 0 && ledger.revision === 0

async function importOnce(runtime: Runtime, session: Session): Promise<void> {
  let state: IncumbentState | undefined
  try {
    state = readIncumbentState(runtime.store, session.id)
  } catch (error) {
    warnOnce(runtime, session, "import", `the previous plugin's state was not imported: ${causeOf(error)}`)
  }
  if (!state) return
  const { all } = await historyOf(runtime, session)
  // A command that does not queue may have come this far too.
  if (!isUnused(session)) return
  nameMessages(session, all)
  const gauge = { density: 1, frame: 0, measured: false }
  const scene = sceneOf(render(all, session.ledger), runtime.config, unknownModel(""), gauge)
  const { blocks, stubs } = planImport(scene, state)
  if (state.manual && session.ledger.manual === undefined) session.journal.append({ type: "manual", enabled: true })
  await session.journal.commit({ type: "batch", cause: "import", blocks, stubs })
  runtime.log(session.id, "import", { blocks: blocks.length, stubs: stubs.length })
}
