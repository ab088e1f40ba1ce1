// /dcp pin and /dcp unpin: of a message, of a block, or of the files that match a path or a glob.

import { homedir } from "node:os"
import { filesIn, type Place, type Source } from "../conversation/passages.ts"
import { fileName, resolvePath } from "../conversation/paths.ts"
import { blockRef, parseRef } from "../conversation/refs.ts"
import type { Entry } from "../ledger/entries.ts"
import { type Block, refFor } from "../ledger/ledger.ts"
import { isPinned, placeID, placeRef, placesIn, slotOf, sourceID } from "../ledger/places.ts"
import { sourceRef } from "../pipeline/copies.ts"
import { inViewOf } from "../policy/carried/in-view.ts"
import type { CarriedItem } from "../policy/carried/item.ts"
import { carriedList, handedOnIn } from "../policy/carried/list.ts"
import { latestContent, PINNED_FILE, unpinning } from "../policy/carried/pins.ts"
import { historyOf, type Snapshot } from "../policy/snapshot.ts"
import { placeNamed } from "../recall/originals.ts"
import { oneLine } from "../text/clip.ts"
import { listSome, plural } from "../text/format.ts"
import { distinct } from "../text/values.ts"
import { matchesPath } from "../text/wildcard.ts"
import { blockNamed } from "./blocks.ts"
import { type CommandContext, commitIfFits, type Handler, splitWords, withEntries } from "./command.ts"
import { isOtherRef } from "./other-sessions.ts"

interface Change {
  entries: Entry[]
  answer: string
}

const setPinned =
  (pinned: boolean): Handler =>
  async (context, argument) => {
    if (!argument) return listPins(context)
    let snapshot = context.snapshot()
    const changes = targetsIn(snapshot, argument).map((name) => {
      const change = changeFor(context, snapshot, name, pinned)
      snapshot = withEntries(snapshot, change.entries, context.runtime.now())
      return change
    })
    const entries = changes.flatMap((change) => change.entries)
    const isResized = snapshot.requestTokens !== context.snapshot().requestTokens
    const size = await commitIfFits(context, entries, oneLine(argument, 40))
    return [...changes.map(({ answer }) => answer), ...(isResized ? [size] : [])].join(" ")
  }

export const [pin, unpin] = [setPinned(true), setPinned(false)]

function listPins({ snapshot }: CommandContext): string {
  const { ledger } = snapshot()
  const pieces = carriedList(snapshot()).kept.flatMap(({ kind, why, pieces }) =>
    kind === "pin" && why !== PINNED_FILE ? pieces : [],
  )
  const refs = pieces.map((piece) =>
    ledger.decisions.pins.has(piece.message.key) ? refFor(ledger, piece.message) : sourceRef(ledger, piece),
  )
  const messages = historyOf(snapshot()).filter(({ key }) => ledger.decisions.pins.has(key))
  const pins = distinct([...ledger.pinnedFiles, ...messages.map((message) => refFor(ledger, message)), ...refs])
  return pins.length
    ? `Pinned: ${pins.join(", ")}`
    : "Nothing is pinned. Try /dcp pin src/app.ts, or a ref such as m0042 or b3."
}

/** A path with spaces in it needs no quotes if the session knows such a file. */
function targetsIn(snapshot: Snapshot, argument: string): string[] {
  const pattern = toPattern(snapshot, argument)
  const isOne = snapshot.ledger.pinnedFiles.has(pattern) || latestContent(snapshot, [pattern]).size > 0
  return isOne || /^(block|message) \d+$/i.test(argument)
    ? [argument]
    : splitWords(argument).map((word) => word.replace(/,$/, ""))
}

/** The hosts' file picker puts an @ before a path. */
function toPattern({ workspace }: Snapshot, name: string): string {
  const path = name
    .replace(/^@/, "")
    .replaceAll("\\", "/")
    .replace(/^~(?=\/)/, homedir())
  return /^\.\.?\//.test(path) ? resolvePath(workspace, path) : path
}

function changeFor(context: CommandContext, snapshot: Snapshot, name: string, pinned: boolean): Change {
  const ref = parseRef(name)
  if (ref?.kind === "block") return forBlock(snapshot, blockNamed(context, name), pinned)
  if (ref) return forPlace(snapshot, placeNamed(name, context.history, snapshot.ledger), pinned)
  const handedOn = handedOnIn(context.history).filter(({ passage }) => passage.handedOn?.ref === name)
  if (handedOn.length && !pinned) return { entries: handedOn.map(unpinning), answer: `${name} is no longer carried.` }
  if (isOtherRef(name)) throw new Error(`${oneLine(name, 40)} is in another session. /dcp attach adds it to this one.`)
  const pattern = toPattern(snapshot, name)
  return pinned ? pinFiles(snapshot, pattern) : unpinFiles(snapshot, pattern)
}

const cannotPin = (ref: string): Error =>
  new Error(
    `${ref} cannot be pinned: it was undone, or opencode's own compaction took it. /dcp show may still read it.`,
  )

/** A pin on one result leaves the rest of its step free to go. An image can come back only with its whole message. */
function forPlace(snapshot: Snapshot, place: Place, pinned: boolean): Change {
  const { ledger } = snapshot
  const { message, call } = place
  const isWhole = !call || call.media.length > 0 || ledger.decisions.pins.has(message.key)
  const ref = placeRef(ledger, isWhole ? { message } : place)
  const pin = (one: Place): Entry => ({ type: "pin", message: message.key, call: one.call && slotOf(one), pinned })
  if (pinned && isPinned(ledger, place)) return { entries: [], answer: `${ref} is pinned already.` }
  if (pinned)
    return { entries: [pin(isWhole ? { message } : place)], answer: `Pinned ${ref}. It stays in view, whole.` }
  const entries = ledger.decisions.pins.has(message.key)
    ? [pin({ message })]
    : (call ? [place] : placesIn(message)).filter((one) => isPinned(ledger, one)).map(pin)
  if (entries.length) return { entries, answer: `Unpinned ${ref}.` }
  const isMeant = (piece: Source): boolean =>
    call ? placeID(piece) === placeID(place) : piece.message.key === message.key
  return dismiss(snapshot, ({ pieces }) => pieces.some(isMeant)) ?? { entries: [], answer: `${ref} is not pinned.` }
}

/** Undefined if no brief is meant. */
function dismiss(snapshot: Snapshot, isMeant: (brief: CarriedItem) => boolean): Change | undefined {
  const briefs = carriedList(snapshot).kept.filter((item) => item.title && isMeant(item))
  if (!briefs.length) return undefined
  const places = briefs.flatMap(({ pieces }) => pieces.map(sourceID))
  const titles = listSome(
    briefs.map(({ title }) => `"${title}"`),
    3,
  )
  return { entries: [{ type: "dismiss", places }], answer: `No longer kept as a brief: ${titles}.` }
}

/** Its messages come back in place of its summary. */
function forBlock({ ledger, coverage }: Snapshot, { id, restored }: Block, pinned: boolean): Change {
  const ref = blockRef(id)
  const members = coverage.states.get(id) === "undone" ? [] : coverage.members(id)
  if (pinned && !members.length) throw cannotPin(ref)
  const entries = members
    .filter(({ key }) => ledger.decisions.pins.has(key) !== pinned)
    .map(({ key }): Entry => ({ type: "pin", message: key, pinned }))
  if (!entries.length) return { entries, answer: `${ref} is ${pinned ? "pinned already" : "not pinned"}.` }
  if (restored !== pinned) entries.push({ type: "restore", block: id, restored: pinned })
  const answer = pinned
    ? `Pinned ${ref}: ${plural(members.length, "message")} back in view, whole.`
    : `Unpinned ${ref}.`
  return { entries, answer }
}

function pinFiles(snapshot: Snapshot, pattern: string): Change {
  const files = latestContent(snapshot, [pattern])
  const missing = [...files.values()].flat().filter((source) => !inViewOf(snapshot)(source))
  const entries = missing.flatMap(({ message, call }): Entry[] =>
    call?.media.length ? [{ type: "pin", message: message.key, pinned: true }] : [],
  )
  const names = listSome([...files.keys()].map(fileName), 6)
  const outcome = !files.size
    ? "No such file is in the conversation yet; one that the model reads will stay."
    : `The latest content of ${names} ${missing.length ? "is back in view, and stays" : "stays in view"}.`
  return { entries: [{ type: "pinFile", pattern, pinned: true }, ...entries], answer: `Pinned ${pattern}. ${outcome}` }
}

function unpinFiles(snapshot: Snapshot, pattern: string): Change {
  const { pinnedFiles } = snapshot.ledger
  if (!pinnedFiles.has(pattern)) {
    const others = pinnedFiles.size ? ` These are: ${[...pinnedFiles].join(", ")}.` : ""
    const { workspace } = snapshot
    const isMeant = ({ pieces }: CarriedItem): boolean =>
      pieces.flatMap(filesIn).some((path) => matchesPath(pattern, resolvePath(workspace, path), workspace.root))
    return dismiss(snapshot, isMeant) ?? { entries: [], answer: `${pattern} is not pinned.${others}` }
  }
  return { entries: [{ type: "pinFile", pattern, pinned: false }], answer: `Unpinned ${pattern}.` }
}
