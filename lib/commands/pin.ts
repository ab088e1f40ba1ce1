// /dcp pin and /dcp unpin: of a message, of a block, or of the files that match a path or a glob.

import { homedir } from "node:os"
import { hasRecord } from "../conversation/known-lines.ts"
import type { Message } from "../conversation/message.ts"
import { fileName, resolvePath } from "../conversation/paths.ts"
import { blockRef, parseRef } from "../conversation/refs.ts"
import type { Entry } from "../ledger/entries.ts"
import { type Block, refFor } from "../ledger/ledger.ts"
import { existsIn } from "../pipeline/sync.ts"
import { isShown } from "../pipeline/view.ts"
import { latestContent, stalePins } from "../policy/retention/pinned-files.ts"
import type { Snapshot } from "../policy/snapshot.ts"
import { messageNamed } from "../recall/originals.ts"
import { oneLine } from "../text/clip.ts"
import { listSome, plural } from "../text/format.ts"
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

function forMessage({ ledger, conversation }: Snapshot, message: Message, pinned: boolean): Change {
  const { key } = message
  const ref = refFor(ledger, message)
  if (ledger.decisions.pins.has(key) === pinned && !ledger.pinsForFiles.has(key)) {
    return { entries: [], answer: `${ref} is ${pinned ? "pinned already" : "not pinned"}.` }
  }
  if (pinned && !existsIn(conversation)(key)) throw cannotPin(ref)
  const answer = pinned ? `Pinned ${ref}. It stays in view, whole.` : `Unpinned ${ref}.`
  return { entries: [{ type: "pin", message: key, pinned }], answer }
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
  const { view, conversation } = snapshot
  const files = latestContent(snapshot, [pattern])
  const inView = new Set(
    view
      .filter(isShown)
      .flatMap(({ calls }) =>
        calls.flatMap(({ call, input, output }) => ((output === undefined ? !input : hasRecord(output)) ? call : [])),
      ),
  )
  const missing = new Set([...files.values()].flat().filter((call) => !inView.has(call)))
  const entries = conversation
    .filter(({ calls }) => calls.some((call) => missing.has(call)))
    .map(({ key }): Entry => ({ type: "pin", message: key, pinned: true, forFile: true }))
  const names = listSome([...files.keys()].map(fileName), 6)
  const outcome = !files.size
    ? "No such file is in the conversation yet; one that the model reads will stay."
    : `The latest content of ${names} ${missing.size ? "is back in view, and stays" : "stays in view"}.`
  return { entries: [{ type: "pinFile", pattern, pinned: true }, ...entries], answer: `Pinned ${pattern}. ${outcome}` }
}

function unpinFiles(snapshot: Snapshot, pattern: string): Change {
  const { pinnedFiles } = snapshot.ledger
  if (!pinnedFiles.has(pattern)) {
    const others = pinnedFiles.size ? ` These are: ${[...pinnedFiles].join(", ")}.` : ""
    return { entries: [], answer: `${pattern} is not pinned.${others}` }
  }
  const entry: Entry = { type: "pinFile", pattern, pinned: false }
  const released = stalePins(withEntries(snapshot, [entry])).map(
    (message): Entry => ({ type: "pin", message, pinned: false }),
  )
  return { entries: [entry, ...released], answer: `Unpinned ${pattern}.` }
}
