import type { Conversation } from "../conversation/message.ts"
import type { Snapshot } from "../policy/snapshot.ts"
import { open } from "../session/open.ts"
import type { Runtime } from "../session/runtime.ts"
import type { Session } from "../session/session.ts"
import { loadStoredInput, snapshotGetter } from "../session/snapshot.ts"
import { publishSoon } from "../session/status.ts"

export interface CommandContext {
  runtime: Runtime
  session: Session
  /** The whole history, also what native compaction took. */
  history: Conversation
  /** The next request, by the ledger as it is at the moment of the call. */
  snapshot(): Snapshot
}

/** Returns the answer for the user, or throws an error that is one. */
export type Handler = (context: CommandContext, argument: string) => string | Promise<string>

/** What only reads does not queue, so that it answers while a summariser runs. */
export function inContext<Result>(
  runtime: Runtime,
  session: Session,
  { writes }: { writes: boolean },
  task: (context: CommandContext) => Result | Promise<Result>,
): Promise<Result> {
  const run = async (): Promise<Result> => {
    await open(runtime, session)
    const subject = await loadStoredInput(runtime, session)
    const snapshot = snapshotGetter(runtime, session, subject)
    const result = await task({ runtime, session, history: subject.all, snapshot })
    if (writes) publishSoon(runtime, session, snapshot())
    return result
  }
  return writes ? session.run(run) : run()
}
