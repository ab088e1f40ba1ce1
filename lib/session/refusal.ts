import type { Conversation } from "../conversation/message.ts"
import { identify } from "../ledger/identity.ts"
import { capShownBy, refusesImages } from "../policy/emergency/image-cap.ts"
import { plural } from "../text/format.ts"
import { warnOnce } from "./notices.ts"
import { open } from "./open.ts"
import { buildView } from "./request.ts"
import type { Runtime } from "./runtime.ts"
import type { Session } from "./session.ts"

/** The provider's error for the session's latest request. */
export interface Refusal {
  /** "provider/model". */
  model: string
  error: string
  time: number
}

/** Says whether the refusal has taught us something that the next request will go by. It never rejects. */
export async function learnFromRefusal(
  runtime: Runtime,
  session: Session,
  conversation: Conversation,
  { model, error, time }: Refusal,
): Promise<boolean> {
  if (!refusesImages(error)) return false
  const learn = async (): Promise<boolean> => {
    await open(runtime, session)
    const known = session.ledger.imageCaps.get(model)
    // An undo can make an old refusal the latest reply again.
    if (session.deleted || (known && known.time >= time)) return false
    const cap = capShownBy(error, buildView(runtime, session, identify(conversation, session.ledger)))
    if (!cap || (known && known.most <= cap.most && (known.countsPages || !cap.countsPages))) return false
    session.journal.append({ type: "imageCap", model, cap: { ...cap, time } })
    runtime.log(session.id, "image cap", { model, ...cap })
    if (session.lastGood?.off ?? session.ledger.off) return false
    const text = `${model} refused a request for its number of images. It now gets at most ${plural(cap.most, "image")}, the newest.`
    warnOnce(runtime, session, `images:${model}:${cap.most}`, text)
    return true
  }
  return session.run(learn).catch(() => false)
}
