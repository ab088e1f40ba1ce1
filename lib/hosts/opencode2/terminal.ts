import { inContext } from "../../commands/command.ts"
import { servePanel } from "../../commands/panel.ts"
import type { Runtime } from "../../session/runtime.ts"
import type { Session } from "../../session/session.ts"
import { statusOf } from "../../session/status.ts"
import { field } from "../../tui/decode.ts"
import { type Notice, RPC, type Status } from "../../tui/protocol.ts"
import type { Context } from "./rows.ts"

/** The server's end of the RPC to the terminal UI. Until `serve`, what it is told goes nowhere. */
export class Terminal {
  #emit?: (event: keyof typeof RPC.events, data: Record<string, unknown>) => Promise<void>

  async serve(context: Context, runtime: Runtime): Promise<void> {
    const sessionOf = (input: unknown): Session => runtime.sessions.get(String(field(input, "sessionID")))
    const statusNow = (session: Session): Promise<Status> =>
      inContext(runtime, session, false, ({ scene }) => statusOf(session, scene()))
    const { events } = await context.rpc.register(RPC, {
      status: (input) =>
        statusNow(sessionOf(input)).then(
          (status) => ({ status }),
          () => ({}),
        ),
      panel: (input) => servePanel(runtime, sessionOf(input), field(input, "request")),
    })
    this.#emit = (event, data) => events.emit(event, data)
  }

  async notify(sessionID: string, notice: Notice): Promise<void> {
    await this.#emit?.("notice", { sessionID, ...notice })
  }

  async publish(sessionID: string, status: Status): Promise<void> {
    await this.#emit?.("status", { sessionID, status })
  }
}
