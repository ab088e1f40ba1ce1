import { type PanelReply, type PanelRequest, panelRequestSchema } from "../protocol.ts"
import type { Runtime } from "../session/runtime.ts"
import type { Session } from "../session/session.ts"
import { printable } from "../text/clip.ts"
import { errorMessage } from "../text/format.ts"
import { type Handler, inContext } from "./command.ts"
import { fetchedBackRows } from "./fetched-back.ts"
import { inViewRows } from "./in-view.ts"
import { note } from "./note.ts"
import { pin, unpin } from "./pin.ts"
import { decompress, recompress } from "./restore.ts"
import { blockRows, briefRows, groupSmall, hitRows, stubRows } from "./rows.ts"
import { textFor } from "./show.ts"
import { sweep } from "./sweep.ts"

const MOST_HITS = 200

const refusal = (text: string): PanelReply => ({ blocks: [], stubs: [], briefs: [], text: printable(text) })

const HANDLERS: Record<PanelRequest["action"], Handler> = {
  list: () => "",
  show: textFor,
  restore: decompress,
  reapply: recompress,
  pin,
  unpin,
  drop: sweep,
  note,
}

/** Serves the terminal UI's panel. Never rejects. */
export async function servePanel(runtime: Runtime, session: Session, raw: unknown): Promise<PanelReply> {
  const { data: request } = panelRequestSchema.safeParse(raw)
  if (!request) return refusal("The panel's request was not understood. Are both sides the same release?")
  const { action, ref = "", text: typed, query, tab } = request
  return inContext(runtime, session, { writes: action !== "list" && action !== "show" }, async (context) => {
    const answer = async (): Promise<string> => HANDLERS[action](context, typed ? `${ref} ${typed}` : ref)
    const text = printable(await answer().catch(errorMessage))
    const hits = query ? hitRows(context, query).slice(0, MOST_HITS) : undefined
    return {
      text,
      blocks: blockRows(context),
      stubs: groupSmall(stubRows(context)),
      briefs: briefRows(context),
      ...(hits && { hits }),
      ...(tab && tab !== "pruned" && { rows: (tab === "inView" ? inViewRows : fetchedBackRows)(context) }),
    }
  }).catch((error: unknown) => refusal(errorMessage(error)))
}
