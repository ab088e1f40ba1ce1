// The user's own ways into the project's other sessions. They ask for no permission, since the user is the one asking.

import { attachedElement, closedAtCuts } from "../conversation/markers.ts"
import { splitBySession } from "../conversation/session-refs.ts"
import { estimateTokens, sum } from "../conversation/tokens.ts"
import { toProviderTokens } from "../cost/calibration.ts"
import { plainText, quotedText } from "../recall/originals.ts"
import { anyCase } from "../recall/search.ts"
import { listProject, originalsIn, projectOf, sessionTagged } from "../session/other-sessions.ts"
import { TIMEOUT_MS, withTimeout } from "../session/timeouts.ts"
import { formatTokens } from "../text/format.ts"
import { pageAt, paginate } from "../text/pages.ts"
import type { CommandContext, Handler } from "./command.ts"

export const isOtherRef = (name: string): boolean => splitBySession(name).some(({ tag }) => tag)

async function readOther({ runtime }: CommandContext, name: string): ReturnType<typeof originalsIn> {
  const [{ tag = "", refs = "" } = {}, more] = splitBySession(name)
  if (!tag || more) throw new Error("Give one ref of another session, as /dcp find --project <text> lists them.")
  return originalsIn(runtime, sessionTagged(tag, await listProject(runtime)), refs)
}

export async function otherText(context: CommandContext, name: string): Promise<string> {
  const { origin, originals } = await readOther(context, name)
  return `From ${origin}:\n${plainText(originals)}`
}

export const attach: Handler = (context, argument) => {
  const [name = "", page = "1"] = argument.split(/\s+/)
  return attachPage(context, name, () => Number(page) - 1)
}

/** Of a long original, the page that best matches the search which found it. */
export function attachHit(context: CommandContext, name: string, query = ""): Promise<string> {
  const terms = [query, ...query.split(/\s+/)].map(anyCase)
  return attachPage(context, name, (pages) => {
    const scores = pages.map((page) => sum(terms, (term) => Number(page.search(term) >= 0)))
    return scores.indexOf(Math.max(...scores))
  })
}

/** It becomes a message of this session, as if the user had pasted it. */
async function attachPage(context: CommandContext, name: string, choose: (pages: string[]) => number): Promise<string> {
  const { origin, originals } = await readOther(context, name)
  const pages = closedAtCuts(paginate(quotedText(originals)))
  const index = choose(pages)
  const body = pageAt(pages, index + 1, name)
  const what = pages.length > 1 ? `page ${index + 1} of ${pages.length} of ${name}` : name
  const message = attachedElement(`${origin} (${what})`, body)
  await withTimeout(TIMEOUT_MS.history, projectOf(context.runtime).post(context.session.id, message))
  const size = formatTokens(toProviderTokens(context.snapshot().calibration, estimateTokens(message)))
  return `Attached ${what}, ${size} tokens. The model sees it with your next prompt.`
}
