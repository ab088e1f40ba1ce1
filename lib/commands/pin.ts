// /dcp pin and /dcp unpin: of a message, of a block, or of the files that match a path or a glob.

import { homedir } from "node:os"
import type { Message } from "../conversation/message.ts"
import type { Place } from "../conversation/passages.ts"
import { fileName, resolvePath } from "../conversation/paths.ts"
import { blockRef, parseRef } from "../conversation/refs.ts"
import type { Entry } from "../ledger/entries.ts"
import { type Block, refFor } from "../ledger/ledger.ts"
import { placeID, placesIn, slotID } from "../ledger/places.ts"
import { standingBriefs } from "../policy/briefs/budget.ts"
import type { Brief } from "../policy/briefs/finder.ts"
import { placeAfterCompaction, planCopies } from "../policy/copies.ts"
import { latestContent, stalePins } from "../policy/retention/pinned-files.ts"
import type { Snapshot } from "../policy/snapshot.ts"
import { messageNamed } from "../recall/originals.ts"
import { oneLine } from "../text/clip.ts"
import { listSome, plural } from "../text/format.ts"
import { distinct } from "../text/values.ts"
import { matchesPath } from "../text/wildcard.ts"
import { blockNamed } from "./blocks.ts"
import { type CommandContext, commitIfFits, type Handler, splitWords, withEntries } from "./command.ts"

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
      snapshot = withEntries(snapshot, change.entries)
      return change
    })
    const entries = changes.flatMap((change) => change.entries)
    const isResized = snapshot.requestTokens !== context.snapshot().requestTokens
    const size = await commitIfFits(context, entries, oneLine(argument, 40))
    return [...changes.map(({ answer }) => answer), ...(isResized ? [size] : [])].join(" ")
  }

export const [pin, unpin] = [setPinned(true), setPinned(false)]

function listPins({ history, snapshot }: CommandContext): string {
  const { ledger } = snapshot()
  const messages = history.filter(({ key }) => ledger.decisions.pins.has(key) && !ledger.pinsForFiles.has(key))
  const pins = [...ledger.pinnedFiles, ...messages.map((message) => refFor(ledger, message))]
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
  if (ref) return forMessage(snapshot, messageNamed(name, context.history, snapshot.ledger), pinned)
  const pattern = toPattern(snapshot, name)
  return pinned ? pinFiles(snapshot, pattern) : unpinFiles(snapshot, pattern)
}

const cannotPin = (ref: string): Error =>
  new Error(
    `${ref} cannot be pinned: it was undone, or opencode's own compaction took it. /dcp show may still read it.`,
  )

function forMessage(snapshot: Snapshot, message: Message, pinned: boolean): Change {
  const { ledger } = snapshot
  const { key } = message
  const ref = refFor(ledger, message)
  if (ledger.decisions.pins.has(key) === pinned && !ledger.pinsForFiles.has(key)) {
    if (pinned) return { entries: [], answer: `${ref} is pinned already.` }
    return (
      dismiss(snapshot, ({ parts }) => parts.some((part) => part.message.key === key)) ?? {
        entries: [],
        answer: `${ref} is not pinned.`,
      }
    )
  }
  if (!pinned) return { entries: [{ type: "pin", message: key, pinned }], answer: `Unpinned ${ref}.` }
  return { entries: bringBack(snapshot, placesIn(message)), answer: `Pinned ${ref}. It stays in view, whole.` }
}

/** Undefined if no brief is meant. */
function dismiss(snapshot: Snapshot, isMeant: (brief: Brief) => boolean): Change | undefined {
  const briefs = standingBriefs(snapshot).filter(isMeant)
  if (!briefs.length) return undefined
  const places = briefs.flatMap(({ parts }) => parts.map(placeID))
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

/** A message that is still in the list comes back in its place. What a compaction took or cut comes back as a copy. */
function bringBack(snapshot: Snapshot, places: readonly Place[], forFile?: true): Entry[] {
  const keys = distinct(places.map(({ message }) => message.key)).filter(
    (key) => !forFile || snapshot.coverage.exists(key),
  )
  const pins = keys.map((message): Entry => ({ type: "pin", message, pinned: true, forFile }))
  const after = placeAfterCompaction(snapshot)
  const copies = planCopies(withEntries(snapshot, pins), places, after ?? "")
  // Straight after a compaction there is no place for a copy yet, and the next request makes it.
  return after !== undefined && copies.copies.length ? [...pins, copies] : pins
}

function pinFiles(snapshot: Snapshot, pattern: string): Change {
  const files = latestContent(snapshot, [pattern])
  const places = [...files.values()].flat()
  const missing = planCopies(snapshot, places, "").copies
  const entries = bringBack(
    snapshot,
    places.filter((place) => missing.some((copy) => slotID(copy.message, copy.call) === placeID(place))),
    true,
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
    const isMeant = ({ path }: Brief): boolean =>
      path !== undefined && matchesPath(pattern, resolvePath(snapshot.workspace, path), snapshot.workspace.root)
    return dismiss(snapshot, isMeant) ?? { entries: [], answer: `${pattern} is not pinned.${others}` }
  }
  const entry: Entry = { type: "pinFile", pattern, pinned: false }
  const released = stalePins(withEntries(snapshot, [entry])).map(
    (message): Entry => ({ type: "pin", message, pinned: false }),
  )
  return { entries: [entry, ...released], answer: `Unpinned ${pattern}.` }
}
