import type { PanelReply, PanelRequest } from "../protocol.ts"
import { panelRequestSchema } from "../protocol.ts"
import type { Runtime } from "../session/runtime.ts"
import type { Session } from "../session/session.ts"
import { printable } from "../text/clip.ts"
import { errorMessage } from "../text/format.ts"
import { blockNamed, blockRows, blockText, decompress, recompress } from "./blocks.ts"
import { type CommandContext, inContext } from "./command.ts"

/** Serves the terminal UI's panel. Never rejects. */
export async function servePanel(runtime: Runtime, session: Session, raw: unknown): Promise<PanelReply> {
  const { data: request } = panelRequestSchema.safeParse(raw)
  if (!request) return { blocks: [], text: "The panel's request was not understood. Are both sides the same release?" }
  const writes = request.action === "restore" || request.action === "reapply"
  return inContext(runtime, session, { writes }, async (context) => {
    const text = await answer(context, request).catch(errorMessage)
    return { blocks: blockRows(context), text: printable(text) }
  }).catch((error: unknown) => ({ blocks: [], text: printable(errorMessage(error)) }))
}

async function answer(context: CommandContext, request: PanelRequest): Promise<string> {
  if (request.action === "list") return ""
  const name = String(request.block)
  if (request.action === "show") return blockText(blockNamed(context, name))
  return (request.action === "restore" ? decompress : recompress)(context, name)
}
