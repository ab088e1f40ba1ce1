import type { Conversation } from "../conversation/message.ts"
import { identify } from "../ledger/identity.ts"
import { capKey } from "../ledger/ledger.ts"
import { capShownBy, describeCap, refusesMedia } from "../policy/emergency/image-cap.ts"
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

/** As Claude words it. What changed was out of our sight: the host's own prompt, say, or a server's tools in an update. */
const isStaleThinking = (error: string): boolean => /thinking/i.test(error) && /signature|\bbound\b/i.test(error)

/** Says whether the refusal has taught us something that the next request will go by. It never rejects. */
export async function learnFromRefusal(
  runtime: Runtime,
  session: Session,
  list: Conversation,
  refusal: Refusal,
): Promise<boolean> {
  const learn = isStaleThinking(refusal.error) ? dropThinking : refusesMedia(refusal.error) ? learnCap : undefined
  if (!learn) return false
  const run = async (): Promise<boolean> => {
    await open(runtime, session)
    return !session.deleted && learn(runtime, session, identify(list, session.ledger), refusal)
  }
  return session.run(run).catch(() => false)
}

function dropThinking(_runtime: Runtime, { journal, ledger }: Session, conversation: Conversation): boolean {
  const bound = conversation.filter(
    ({ key, reasoning, signed }) => (reasoning || signed) && !ledger.decisions.withoutReasoning.has(key),
  )
  if (bound.length) journal.append({ type: "reasoning", messages: bound.map(({ key }) => key) })
  return bound.length > 0
}

function learnCap(
  runtime: Runtime,
  session: Session,
  conversation: Conversation,
  { model, error, time }: Refusal,
): boolean {
  const cap = capShownBy(error, buildView(runtime, session, conversation))
  if (!cap) return false
  const known = session.ledger.imageCaps.get(capKey(model, cap.of))
  // An undo can make an old refusal the latest reply again.
  if (known && (known.time >= time || (known.most <= cap.most && (known.countsPages || !cap.countsPages)))) return false
  session.journal.append({ type: "imageCap", model, cap: { ...cap, time } })
  runtime.log(session.id, "image cap", { model, ...cap })
  if (session.lastGood?.off ?? session.ledger.off) return false
  const text = `${model} refused a request for its number of ${cap.of ?? "images"}. It now gets at most ${describeCap(cap)}, the newest.`
  warnOnce(runtime, session, `images:${model}:${describeCap(cap)}`, text)
  return true
}
