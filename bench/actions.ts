// What a user or the model may ask of the plugin in a session, each timed from outside the host.
import { PANEL_PREFIX, type PanelRequest, RPC } from "../lib/protocol.ts"
import type { Rig, RigSession } from "./host.ts"

/** Returns its milliseconds. */
type Action = (host: Rig, session: RigSession) => Promise<number>

const timed =
  (run: (host: Rig, session: RigSession) => Promise<{ status: number }>): Action =>
  async (host, session) => {
    const started = performance.now()
    const { status } = await run(host, session)
    if (status >= 300) throw new Error(`opencode answered ${status}`)
    return performance.now() - started
  }

const panel = (request: PanelRequest): Action =>
  timed((host, session) =>
    host.version === 1
      ? session.command("dcp", PANEL_PREFIX + JSON.stringify(request))
      : host.api("POST", `/api/rpc/${RPC.id}/panel`, { input: { sessionID: session.id, request } }),
  )

/** From the model's call to the request that carries its result, so with opencode's own work on that request. */
const calling =
  (tool: string, args: object): Action =>
  async (_host, session) => {
    const times: number[] = []
    const replies = [{ calls: [{ tool, args }] }, { text: "done" }].map((reply) => () => {
      times.push(performance.now())
      return reply
    })
    await session.say("look", ...replies)
    const [called = 0, answered = Number.NaN] = times
    return answered - called
  }

/** Each that changes something is followed by its opposite. */
const COMMANDS = [
  ...["help", "context", "stats", "blocks", "plan", "doctor", "find test", "show m0002", "handoff carry on"],
  ...["pin m0002", "unpin m0002", "note be brief", "note --clear", "decompress b1", "recompress b1"],
  ...["manual on", "manual off", "off", "on", "sweep"],
]

export const ACTIONS: [name: string, action: Action][] = [
  ...COMMANDS.map((line): [string, Action] => [`/dcp ${line}`, timed((_, session) => session.command("dcp", line))]),
  ["the panel", panel({ action: "list" })],
  ["its tab of what is in view", panel({ action: "list", tab: "inView" })],
  ["dcp_recall of a ref", calling("dcp_recall", { ref: "m0002" })],
  ["dcp_recall of a query", calling("dcp_recall", { query: "why did the build fail" })],
  [
    "opencode's serving of the history",
    timed(({ api, version }, { id }) =>
      api("GET", version === 1 ? `/session/${id}/message` : `/api/session/${id}/context`),
    ),
  ],
  ["a call of opencode's own", calling("read", {})],
]
