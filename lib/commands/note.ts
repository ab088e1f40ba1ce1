// /dcp note: a line of the user's that outlasts every summary. It stands for the session, or corrects one block.

import { blockRef } from "../conversation/refs.ts"
import type { Entry } from "../ledger/entries.ts"
import type { Block } from "../ledger/ledger.ts"
import { isShown, type Piece } from "../pipeline/view.ts"
import { inOrder } from "../policy/carried/item.ts"
import { carriedList } from "../policy/carried/list.ts"
import { unpinning } from "../policy/carried/pins.ts"
import { batchEntry, combine, isEmpty } from "../policy/plan.ts"
import { planPasteStub } from "../policy/retention/pastes.ts"
import { oneLine } from "../text/clip.ts"
import { plural } from "../text/format.ts"
import { blockNamed } from "./blocks.ts"
import { type CommandContext, commitIfFits, type Handler, requireOn } from "./command.ts"
import { whyNot } from "./restore.ts"
import { blockRows } from "./rows.ts"

/** No batch ever takes a note, so each is kept small. */
const LONGEST_NOTE = 2000

export const note: Handler = (context, argument) => {
  const [, name = "", text = ""] = /^(\S+)\s*(.*)$/s.exec(argument) ?? []
  // "3 replicas at least" is a note, and "3 The port is 8443" was always one on b3.
  const isOnBlock =
    /^b\d+$/i.test(name) || (/^\d+$/.test(name) && context.session.ledger.decisions.blocks.has(Number(name)))
  const words = isOnBlock ? text : argument
  if (words.length > LONGEST_NOTE)
    throw new Error(
      `A note takes ${LONGEST_NOTE} characters at most, and that has ${words.length}. Send it as a prompt.`,
    )
  return isOnBlock ? noteOnBlock(context, blockNamed(context, name), text) : standingNote(context, argument)
}

/** Those that a handoff brought come first. */
const standingNotes = ({ snapshot }: CommandContext): Piece[] =>
  inOrder(
    snapshot().ledger,
    carriedList(snapshot()).kept.flatMap(({ kind, pieces }) => (kind === "note" ? pieces : [])),
  ).filter(({ line }) => line?.kind !== "correction")

async function standingNote(context: CommandContext, text: string): Promise<string> {
  const handedOn = standingNotes(context).filter(({ line }) => !line)
  const notes = [...handedOn.map(({ passage }) => passage.text), ...context.session.ledger.notes.map((one) => one.text)]
  if (!notes.length && (!text || text === "--clear"))
    return "There are no standing notes. /dcp note <text> adds one, and /dcp note b3 <text> corrects a summary."
  if (!text) return ["Your standing notes (/dcp note --clear withdraws them):", ...notes].join("\n")
  requireOn(context)
  if (text === "--clear")
    return `Withdrew ${plural(notes.length, "note")}. ${await commitIfFits(context, [{ type: "note" }, ...withdrawing(context, handedOn)], "That")}`
  if (/^--(?:clear\b|\w+$)/.test(text))
    throw new Error(`There is no option "${oneLine(text, 40)}". Use /dcp note <text>, or /dcp note --clear.`)
  const after = context.snapshot().conversation.at(-1)?.key
  return `Noted. The model sees it from now on, also after a compaction or a handoff. ${await commitIfFits(context, [{ type: "note", text, after }], "The note")}`
}

/** A handoff that is still in view whole has the note in it, so it makes way for copies of its other items. */
function withdrawing({ runtime, snapshot }: CommandContext, notes: readonly Piece[]): Entry[] {
  const handoffs = snapshot()
    .view.filter(isShown)
    .filter(({ message }) => notes.some((one) => one.message.key === message.key))
  const plan = combine(handoffs.map((item) => planPasteStub(snapshot(), item)))
  return [...notes.map(unpinning), ...(isEmpty(plan) ? [] : [batchEntry(plan, "plan", runtime.now())])]
}

async function noteOnBlock(context: CommandContext, { id, notes = [] }: Block, text: string): Promise<string> {
  const ref = blockRef(id)
  if (!notes.length && (!text || text === "--clear")) return `${ref} has no notes. /dcp note ${ref} <text> adds one.`
  if (!text) return [`Your notes on ${ref} (/dcp note ${ref} --clear withdraws them):`, ...notes].join("\n")

  requireOn(context)
  if (text === "--clear")
    return `Withdrew your notes on ${ref}. ${await commitIfFits(context, [{ type: "note", block: id }], ref)}`

  const row = blockRows(context).find((one) => one.id === id)
  if (row && row.state !== "active")
    throw new Error(`Only a summary that is in view takes a note, and ${ref} ${whyNot(context.snapshot(), row)}.`)
  const size = await commitIfFits(context, [{ type: "note", block: id, text }], "The note")
  return `The model now sees your note with ${ref}. ${size}`
}
