import type { Conversation } from "../conversation/message.ts"
import type { Scene } from "../policy/scene.ts"
import { observer, storedSubject } from "../session/observe.ts"
import { open } from "../session/open.ts"
import type { Runtime } from "../session/runtime.ts"
import type { Session } from "../session/session.ts"
import { publishSoon } from "../session/status.ts"

export interface Context {
  runtime: Runtime
  session: Session
  /** The whole history, also what native compaction took. */
  history: Conversation
  /** The next request, by the ledger as it is at the moment of the call. */
  scene(): Scene
}

/** Returns the answer for the user, or throws an error that is one. */
export type Handler = (context: Context, argument: string) => string | Promise<string>

/** What only reads does not queue, so that it answers while a summariser runs. */
export function inContext<Result>(
  runtime: Runtime,
  session: Session,
  writes: boolean,
  task: (context: Context) => Result | Promise<Result>,
): Promise<Result> {
  const run = async (): Promise<Result> => {
    await open(runtime, session)
    const subject = await storedSubject(runtime, session)
    const scene = observer(runtime, session, subject)
    const result = await task({ runtime, session, history: subject.all, scene })
    if (writes) publishSoon(runtime, session, scene())
    return result
  }
  return writes ? session.run(run) : run()
}
