import { onCleanup } from "opentui:runtime-module:solid-js"
import type { TuiPluginApi } from "@opencode-ai/plugin/tui"
import { DRAFT_PREFIX, PANEL_PREFIX, type PanelRequest, type Status } from "../../protocol.ts"
import { decodeHandoff, decodeStatus, field } from "../../tui/decode.ts"
import { type DialogHost, openPanel, PANEL_COMMAND } from "../../tui/dialogs.ts"
import { type DraftHost, openDraft } from "../../tui/draft.ts"
import { draw, type Palette } from "../../tui/draw.ts"
import { sidebarLines } from "../../tui/sidebar.ts"

/** Just under the host's own "Context" section. */
const SIDEBAR_ORDER = 150

function themePalette(api: TuiPluginApi): Palette {
  const { text, textMuted, primary, success, warning, error } = api.theme.current
  return { text, muted: textMuted, accent: primary, good: success, warning, bad: error }
}

const dialogHost = (api: TuiPluginApi): DialogHost => ({
  palette: () => themePalette(api),
  show(render) {
    api.ui.dialog.replace(render)
    api.ui.dialog.setSize("large")
  },
  close: () => api.ui.dialog.clear(),
  prompt: (title) =>
    new Promise((resolve) => {
      api.ui.dialog.replace(
        () => api.ui.DialogPrompt({ title, onConfirm: resolve }),
        () => resolve(undefined),
      )
    }),
  bind(bindings) {
    onCleanup(api.keymap.registerLayer({ priority: 1, bindings: bindings.map(({ key, run }) => ({ key, cmd: run })) }))
  },
})

const readStatus = (api: TuiPluginApi, sessionID: string): Status | undefined =>
  decodeStatus(field(api.state.session.get(sessionID)?.metadata?.dcp, "status"))

async function ask(api: TuiPluginApi, sessionID: string, request: PanelRequest): Promise<unknown> {
  const command = { sessionID, command: "dcp", arguments: PANEL_PREFIX + JSON.stringify(request) }
  const { data } = await api.client.session.command(command, { throwOnError: true })
  return field(data, "dcp")
}

function sessionOnScreen({ route: { current } }: TuiPluginApi): string | undefined {
  const sessionID = current.name === "session" ? current.params?.sessionID : undefined
  return typeof sessionID === "string" ? sessionID : undefined
}

const draftHost = (api: TuiPluginApi): DraftHost => ({
  sessionOnScreen: () => sessionOnScreen(api),
  open(sessionID) {
    api.ui.dialog.clear()
    api.route.navigate("session", { sessionID })
  },
  focusedEditor: () => api.renderer.currentFocusedEditor,
  withdraw: (sessionID, messageID) => api.client.session.deleteMessage({ sessionID, messageID }),
})

function browse(api: TuiPluginApi): void {
  const sessionID = sessionOnScreen(api)
  if (sessionID) openPanel(dialogHost(api), (request) => ask(api, sessionID, request))
  else api.ui.toast({ message: PANEL_COMMAND.needsSession, variant: "info" })
}

export async function tui(api: TuiPluginApi): Promise<void> {
  api.slots.register({
    order: SIDEBAR_ORDER,
    slots: {
      sidebar_content: (_context: unknown, props: { session_id: string }) =>
        draw(
          () => sidebarLines(readStatus(api, props.session_id)),
          () => themePalette(api),
        ),
    },
  })
  api.event.on("tui.command.execute", ({ properties: { command } }) => {
    const handoff = command.startsWith(DRAFT_PREFIX) && decodeHandoff(command.slice(DRAFT_PREFIX.length))
    if (handoff) openDraft(draftHost(api), handoff).catch(() => undefined)
  })
  const { id, title, slash } = PANEL_COMMAND
  api.keymap.registerLayer({
    commands: [{ name: id, title, slashName: slash, category: "DCP", namespace: "palette", run: () => browse(api) }],
  })
}
