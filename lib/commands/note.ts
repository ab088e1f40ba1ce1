// /dcp note: the user corrects a summary, in words that outlast it.

import { blockRef } from "../conversation/refs.ts"
import { blockNamed } from "./blocks.ts"
import { commitIfFits, type Handler, requireOn } from "./command.ts"
import { whyNot } from "./restore.ts"
import { blockRows } from "./rows.ts"

/** No batch ever takes a note, so each is kept small. */
const LONGEST_NOTE = 2000

export const note: Handler = async (context, argument) => {
  const [, name, text] = /^(\S+)\s*(.*)$/s.exec(argument) ?? []
  if (!name) throw new Error("Give a block and a text, as in /dcp note b3 The port is 8443, not 8080.")
  const { id, notes = [] } = blockNamed(context, name)
  const ref = blockRef(id)
  if (!notes.length && (!text || text === "--clear")) return `${ref} has no notes. /dcp note ${ref} <text> adds one.`
  if (!text) return [`Your notes on ${ref} (/dcp note ${ref} --clear withdraws them):`, ...notes].join("\n")

  requireOn(context)
  if (text === "--clear")
    return `Withdrew your notes on ${ref}. ${await commitIfFits(context, [{ type: "note", block: id }], ref)}`
  if (text.length > LONGEST_NOTE)
    throw new Error(
      `A note takes ${LONGEST_NOTE} characters at most, and that has ${text.length}. Send it as a prompt.`,
    )
  const row = blockRows(context).find((one) => one.id === id)
  if (row && row.state !== "active")
    throw new Error(`Only a summary that is in view takes a note, and ${ref} ${whyNot(context.snapshot(), row)}.`)
  const size = await commitIfFits(context, [{ type: "note", block: id, text }], "The note")
  return `The model now sees your note with ${ref}. ${size}`
}
