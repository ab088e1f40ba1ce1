// Nothing crosses from another session unless the user has allowed it.

import type { Config } from "../config/schema.ts"
import { configFor } from "../config/scopes.ts"
import type { Runtime } from "../session/runtime.ts"
import type { Session } from "../session/session.ts"
import { errorMessage } from "../text/format.ts"

/** Puts the host's permission prompt before the user. Rejects if they refuse, or if the host cannot ask. */
export type AskUser = (what: string) => Promise<void>

const SETTING = '"recall.otherSessions"'

export const accessFor = ({ config }: Runtime, { seen }: Session): Config["recall"]["otherSessions"] =>
  configFor(config, { model: seen?.model.name ?? "", agent: seen?.agent }).recall.otherSessions

/** Rejects with a message for the model. `wasAllowed` if the user has already said yes to this very thing. */
export async function requirePermission(
  runtime: Runtime,
  session: Session,
  { what, wasAllowed }: { what: string; wasAllowed: boolean },
  ask?: AskUser,
): Promise<void> {
  const otherSessions = accessFor(runtime, session)
  if (otherSessions === "deny") throw new Error(`Refused: the user has set ${SETTING} to "deny" in dcp.jsonc.`)
  if (otherSessions === "allow" || wasAllowed) return
  try {
    if (!ask) throw new Error("This host cannot ask the user.")
    await ask(what)
  } catch (error) {
    const cause = errorMessage(error).replace(/\.?$/, ".")
    throw new Error(
      `${cause} No other session was read: ${SETTING} is "ask" in dcp.jsonc, so it takes the user's consent.`,
    )
  }
}
