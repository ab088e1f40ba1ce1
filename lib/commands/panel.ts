import { type PanelReply, type PanelRequest, panelRequestSchema, readQuery } from "../protocol.ts"
import type { Runtime } from "../session/runtime.ts"
import type { Session } from "../session/session.ts"
import { printable } from "../text/clip.ts"
import { errorMessage } from "../text/format.ts"
import { type Handler, inContext, requireShort } from "./command.ts"
import { fetchedBackRows } from "./fetched-back.ts"
import { hitRows } from "./hit-rows.ts"
import { inViewRows } from "./in-view.ts"
import { note } from "./note.ts"
import { attachHit } from "./other-sessions.ts"
import { pin, unpin } from "./pin.ts"
import { decompress, recompress } from "./restore.ts"
import { blockRows, briefRows, groupSmall, stubRows } from "./rows.ts"
import { textFor } from "./show.ts"
import { sweep } from "./sweep.ts"

/** Each may take unpacking its session. */
const MOST_HITS = { here: 200, inProject: 50 }

const refusal = (text: string): PanelReply => ({ blocks: [], stubs: [], briefs: [], text: printable(text) })

const HANDLERS: Record<Exclude<PanelRequest["action"], "attach">, Handler> = {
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
  return inContext(runtime, session, { writes: !["list", "show", "attach"].includes(action) }, async (context) => {
    for (const argument of [ref, query]) requireShort(argument)
    const answer = async (): Promise<string> =>
      action === "attach"
        ? attachHit(context, ref, readQuery(query ?? "").text)
        : HANDLERS[action](context, typed ? `${ref} ${typed}` : ref)
    const text = printable(await answer().catch(errorMessage))
    const wanted = readQuery(query ?? "")
    const most = wanted.inProject ? MOST_HITS.inProject : MOST_HITS.here
    const { rows: hits, shortfall = "" } = query ? await hitRows(context, wanted, most) : {}
    return {
      text: text || shortfall,
      blocks: blockRows(context),
      stubs: groupSmall(stubRows(context)),
      briefs: briefRows(context),
      ...(hits && { hits }),
      ...(tab && tab !== "pruned" && { rows: (tab === "inView" ? inViewRows : fetchedBackRows)(context) }),
    }
  }).catch((error: unknown) => refusal(errorMessage(error)))
}
