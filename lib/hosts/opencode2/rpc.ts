import { randomUUID } from "node:crypto"
import { inContext } from "../../commands/command.ts"
import { handOff } from "../../commands/handoff.ts"
import { servePanel } from "../../commands/panel.ts"
import { type Handoff, type Notice, RPC, type Status } from "../../protocol.ts"
import type { Runtime } from "../../session/runtime.ts"
import type { Session } from "../../session/session.ts"
import { createStatus } from "../../session/status.ts"
import { withTimeout } from "../../session/timeouts.ts"
import { errorMessage } from "../../text/format.ts"
import { field } from "../../tui/decode.ts"
import type { PluginContext } from "./api.ts"

/** How long a terminal UI has to say that it is showing an answer. */
const SHOWN_WITHIN_MS = 500

/** The host refuses a message with a field that is undefined. */
const asJson = (message: object): Record<string, unknown> => JSON.parse(JSON.stringify(message))

/** The server's end of the RPC to the terminal UI. Until `serve`, what it is told goes nowhere. */
export class Rpc {
  #emit?: (event: keyof typeof RPC.events, data: Record<string, unknown>) => Promise<void>
  /** By the id of each answer on its way, what to call once a terminal shows it. */
  readonly #unconfirmed = new Map<unknown, () => void>()

  async serve(context: PluginContext, runtime: Runtime): Promise<void> {
    const sessionFor = (input: unknown): Session => runtime.sessions.get(String(field(input, "sessionID")))
    const statusNow = (session: Session): Promise<Status> =>
      inContext(runtime, session, { writes: false, needsRefs: false }, ({ snapshot }) =>
        createStatus(session, snapshot()),
      )
    const { events } = await context.rpc.register(RPC, {
      status: (input) =>
        statusNow(sessionFor(input)).then(
          (status) => asJson({ status }),
          () => ({}),
        ),
      panel: (input) => servePanel(runtime, sessionFor(input), field(input, "request")),
      handoff: async (input) => {
        const goal = field(input, "goal")
        return handOff(runtime, sessionFor(input), typeof goal === "string" ? goal : "").catch((error: unknown) => ({
          error: errorMessage(error),
        }))
      },
      shown: async (input) => {
        this.#unconfirmed.get(field(input, "id"))?.()
        return {}
      },
    })
    this.#emit = (event, data) => events.emit(event, data)
  }

  async notify(sessionID: string, notice: Notice): Promise<void> {
    await this.#emit?.("notice", { sessionID, ...notice })
  }

  /** Says whether a terminal UI with this session on screen has shown it. */
  async answer(sessionID: string, text: string, handoff?: Handoff): Promise<boolean> {
    const id = randomUUID()
    const shown = new Promise<boolean>((resolve) => this.#unconfirmed.set(id, () => resolve(true)))
    await this.notify(sessionID, { text, level: "info", answer: true, id, ...(handoff && { handoff }) })
    return withTimeout(SHOWN_WITHIN_MS, shown)
      .catch(() => false)
      .finally(() => this.#unconfirmed.delete(id))
  }

  async publish(sessionID: string, status: Status): Promise<void> {
    await this.#emit?.("status", asJson({ sessionID, status }))
  }
}
