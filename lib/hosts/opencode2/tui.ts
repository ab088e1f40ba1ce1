import type { Element } from "opentui:runtime-module:%40opentui%2Fsolid"
import { createEffect, createSignal, onCleanup } from "opentui:runtime-module:solid-js"
import type { Plugin } from "@opencode/plugin/tui"
import { RPC, type Status } from "../../protocol.ts"
import { decodeNotice, decodeStatus, field } from "../../tui/decode.ts"
import { type DialogHost, openPanel, openReport, PANEL_COMMAND } from "../../tui/dialogs.ts"
import { type DraftHost, openDraft } from "../../tui/draft.ts"
import { draw, type Palette } from "../../tui/draw.ts"
import { sidebarLines } from "../../tui/sidebar.ts"

type TuiContext = Plugin.Context

function themePalette({ theme }: TuiContext): Palette {
  const { base, muted, feedback } = theme.text
  const { success, warning, error } = feedback
  const accent = theme.hue.interactive[200]
  return { text: base, muted, accent, good: success.base, warning: warning.base, bad: error.base }
}

const dialogHost = (ctx: TuiContext): DialogHost => ({
  palette: () => themePalette(ctx),
  show(render) {
    ctx.ui.dialog.show(render)
    ctx.ui.dialog.set({ size: "large" })
  },
  close: () => ctx.ui.dialog.clear(),
  prompt: (title) => ctx.ui.dialog.prompt({ title }),
  bind(bindings) {
    const commands = bindings.map(({ key, run }) => ({ bind: key, run }))
    ctx.keymap.layer(() => ({ mode: "modal", priority: 1, commands }))
  },
})

function sessionOnScreen(ctx: TuiContext): string | undefined {
  const route = ctx.ui.router.current()
  return route.type === "session" ? route.sessionID : undefined
}

const draftHost = (ctx: TuiContext): DraftHost => ({
  sessionOnScreen: () => sessionOnScreen(ctx),
  open(sessionID) {
    ctx.ui.dialog.clear()
    ctx.ui.router.navigate({ type: "session", sessionID })
  },
  focusedEditor: () => ctx.renderer.currentFocusedEditor,
  withdraw: (sessionID, inboxID) => ctx.client.session.inbox.cancel({ sessionID, inboxID }),
})

/** The server runs one plugin instance per project directory, and a session's need not be this terminal's. */
function call(
  ctx: TuiContext,
  method: keyof typeof RPC.methods,
  sessionID: string,
  input: object = {},
): Promise<unknown> {
  const location = ctx.data.session.get(sessionID)?.location ?? ctx.location
  return ctx.client.rpc(RPC)[method]({ sessionID, ...input }, { location })
}

function sidebar(ctx: TuiContext, slot: { sessionID: string }): Element {
  const [status, setStatus] = createSignal<Status | undefined>(undefined)
  createEffect(() => {
    const { sessionID } = slot
    // The first answer is out of date once an event has come, or another session is on screen.
    let stale = false
    const show = (message: unknown): void => setStatus(decodeStatus(field(message, "status")))
    const unsubscribe = ctx.client.rpc(RPC).events.on("status", ({ data }) => {
      if (field(data, "sessionID") !== sessionID) return
      stale = true
      show(data)
    })
    onCleanup(() => {
      stale = true
      unsubscribe()
    })
    setStatus(undefined)
    call(ctx, "status", sessionID).then(
      (reply) => stale || show(reply),
      // The next request's event fills the sidebar.
      () => undefined,
    )
  })
  return draw(
    () => sidebarLines(status()),
    () => themePalette(ctx),
  )
}

function browse(ctx: TuiContext): void {
  const sessionID = sessionOnScreen(ctx)
  if (sessionID) openPanel(dialogHost(ctx), (request) => call(ctx, "panel", sessionID, { request }))
  else ctx.ui.toast.show({ message: PANEL_COMMAND.needsSession, variant: "info" })
}

/** In characters. A toast goes away by itself. */
const READ_AT_A_GLANCE = 80
const HANDOFF_TOAST_MS = 12_000

/** Every terminal on a server hears every session's notices. Only a warning is worth interrupting another for. */
function announce(ctx: TuiContext, event: unknown): void {
  const notice = decodeNotice(event)
  const sessionID = field(event, "sessionID")
  if (!notice || typeof sessionID !== "string") return
  const { text, level, answer, id, handoff } = notice
  if (sessionID !== sessionOnScreen(ctx)) {
    if (level === "warning") ctx.ui.toast.show({ message: text, variant: level, sessionID })
    return
  }
  // If this is lost, the server only stores the answer as well.
  if (answer) call(ctx, "shown", sessionID, { id }).catch(() => undefined)
  if (handoff) {
    ctx.ui.toast.show({ message: text, variant: level, duration: HANDOFF_TOAST_MS })
    openDraft(draftHost(ctx), handoff).catch(() => undefined)
    return
  }
  const needsTime = text.includes("\n") || (answer && text.length > READ_AT_A_GLANCE)
  if ((answer || level === "warning") && needsTime) openReport(dialogHost(ctx), text)
  else ctx.ui.toast.show({ message: text, variant: level })
}

export function setup(ctx: TuiContext): () => void {
  ctx.ui.slot({ append: "sidebar.content", render: (slot) => sidebar(ctx, slot) })
  const { id, title, slash } = PANEL_COMMAND
  ctx.keymap.layer(() => ({
    mode: "global",
    commands: [{ id, title, group: "DCP", palette: true, slash: { name: slash }, run: () => browse(ctx) }],
  }))
  return ctx.client.rpc(RPC).events.on("notice", ({ data }) => announce(ctx, data))
}
