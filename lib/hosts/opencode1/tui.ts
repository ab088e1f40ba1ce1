import { onCleanup } from "opentui:runtime-module:solid-js"
import type { TuiPluginApi } from "@opencode-ai/plugin/tui"
import { PANEL_PREFIX, type PanelRequest, type Status } from "../../protocol.ts"
import { decodeStatus, field } from "../../tui/decode.ts"
import { type DialogHost, openPanel, PANEL_COMMAND } from "../../tui/dialogs.ts"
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

function browse(api: TuiPluginApi): void {
  const route = api.route.current
  const sessionID = route.name === "session" ? route.params?.sessionID : undefined
  if (typeof sessionID === "string") openPanel(dialogHost(api), (request) => ask(api, sessionID, request))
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
  const { id, title, slash } = PANEL_COMMAND
  api.keymap.registerLayer({
    commands: [{ name: id, title, slashName: slash, category: "DCP", namespace: "palette", run: () => browse(api) }],
  })
}
