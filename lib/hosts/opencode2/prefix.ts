// Keeps a request as it went out, so that the summariser can be sent its start again and find that in the cache.

import { isShown, type View } from "../../pipeline/view.ts"
import { noteSent } from "../../session/prefix-summary.ts"
import type { Session } from "../../session/session.ts"
import type { Preamble, Summarizer } from "./summarizer.ts"

interface Sent extends Omit<Preamble, "variant"> {
  model: { providerID: string; id: string; variant?: string }
}

export function keepForSummary(summarizer: Summarizer, session: Session, request: Sent, view: View): void {
  const { system, messages, tools, agent, model } = request
  // The child of a fork or of a subagent gets another key to the cache than its parent has. Claude Code keeps a session
  // of its own, and takes any other history as flat text.
  if (session.info?.fork || session.info?.subagent || model.providerID === "claude-agent") {
    session.lastSent = undefined
    return
  }
  noteSent(session, view, {
    frame: JSON.stringify([model, system.map(({ text }) => text), Object.keys(tools)]),
    upTo(length) {
      const next = view[length]
      // Only a message of the host's own has an id to cut at.
      const end = next && isShown(next) ? messages.findIndex(({ id }) => id === next.message.id) : -1
      if (end <= 0) return undefined
      const preamble = { system, messages: messages.slice(0, end), tools, agent, variant: model.variant }
      return (completion) => summarizer.ask({ ...completion, preamble })
    },
  })
}
