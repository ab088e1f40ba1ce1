import { type PanelReply, type PanelRequest, panelRequestSchema, type Row, readQuery } from "../protocol.ts"
import type { Runtime } from "../session/runtime.ts"
import type { Session } from "../session/session.ts"
import { printable } from "../text/clip.ts"
import { errorMessage } from "../text/format.ts"
import { type CommandContext, type Handler, inContext, requireShort } from "./command.ts"
import { fetchedBackRows } from "./fetched-back.ts"
import { inViewRows } from "./in-view.ts"
import { note } from "./note.ts"
import { attachHit, projectHitRows } from "./other-sessions.ts"
import { pin, unpin } from "./pin.ts"
import { decompress, recompress } from "./restore.ts"
import { blockRows, briefRows, groupSmall, hitRows, stubRows } from "./rows.ts"
import { textFor } from "./show.ts"
import { sweep } from "./sweep.ts"

const MOST_HITS = 200
/** Each takes unpacking its session. */
const MOST_PROJECT_HITS = 50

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

async function search(context: CommandContext, query: string): Promise<{ rows: Row[]; shortfall: string }> {
  const { text, inProject } = readQuery(query)
  if (inProject) return projectHitRows(context, text, MOST_PROJECT_HITS)
  return { rows: hitRows(context, query).slice(0, MOST_HITS), shortfall: "" }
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
    const { rows: hits, shortfall = "" } = query ? await search(context, query) : {}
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
