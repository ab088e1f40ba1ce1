// Opens a handoff as a draft. The server has stored it as the new session's first message, which is withdrawn only once
// the text is in the prompt. So if anything here fails, the handoff is still there.

import { setTimeout as sleep } from "node:timers/promises"
import type { Handoff } from "../protocol.ts"

/** The little that we use of OpenTUI's text field. */
export interface Editor {
  plainText: string
  insertText(text: string): void
  gotoBufferHome(): unknown
}

/** What a draft needs from a host. */
export interface DraftHost {
  sessionOnScreen(): string | undefined
  /** Closes any dialog, and shows the session. */
  open(sessionID: string): void
  focusedEditor(): Editor | null | undefined
  withdraw(sessionID: string, messageID: string): Promise<unknown>
}

/** Neither host says when a session's prompt is ready, so it is taken to be once it has kept the focus for a moment. */
const PROMPT = { settlesInMs: 150, tries: 40 }

export async function openDraft(host: DraftHost, { from, sessionID, messageID, text }: Handoff): Promise<void> {
  // Every terminal on a server hears of every handoff.
  if (host.sessionOnScreen() !== from) return
  host.open(sessionID)
  let filled: Editor | undefined
  for (let tries = 0; tries < PROMPT.tries; tries++) {
    const editor = host.focusedEditor()
    await sleep(PROMPT.settlesInMs)
    if (host.sessionOnScreen() !== sessionID) return
    if (!editor || editor !== host.focusedEditor()) continue
    if (editor === filled) {
      if (editor.plainText.includes("</dcp-handoff>")) await host.withdraw(sessionID, messageID)
      return
    }
    editor.insertText(text)
    editor.gotoBufferHome()
    filled = editor
  }
}
