import { inContext } from "../../commands/command.ts"
import { servePanel } from "../../commands/panel.ts"
import { type Notice, RPC, type Status } from "../../protocol.ts"
import type { Runtime } from "../../session/runtime.ts"
import type { Session } from "../../session/session.ts"
import { createStatus } from "../../session/status.ts"
import { field } from "../../tui/decode.ts"
import type { PluginContext } from "./api.ts"

/** The server's end of the RPC to the terminal UI. Until `serve`, what it is told goes nowhere. */
export class Rpc {
  #emit?: (event: keyof typeof RPC.events, data: Record<string, unknown>) => Promise<void>

  async serve(context: PluginContext, runtime: Runtime): Promise<void> {
    const sessionFor = (input: unknown): Session => runtime.sessions.get(String(field(input, "sessionID")))
    const statusNow = (session: Session): Promise<Status> =>
      inContext(runtime, session, { writes: false }, ({ snapshot }) => createStatus(session, snapshot()))
    const { events } = await context.rpc.register(RPC, {
      status: (input) =>
        statusNow(sessionFor(input)).then(
          (status) => ({ status }),
          () => ({}),
        ),
      panel: (input) => servePanel(runtime, sessionFor(input), field(input, "request")),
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
