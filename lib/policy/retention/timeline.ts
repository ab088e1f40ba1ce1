// What has happened since each message. Retention measures age by this, never by the clock.

import type { FileChange } from "../../conversation/action.ts"
import { fileChanges, filesShown } from "../../conversation/call.ts"
import { type Conversation, isPrompt, isStep, type Message, messageProse } from "../../conversation/message.ts"
import { fileName, isDocument, mayBeSameFile, pathsInText } from "../../conversation/paths.ts"
import { slice } from "../../text/clip.ts"
import { memoize } from "../../text/memo.ts"

/** Counts from the start of the conversation. */
export interface Progress {
  steps: number
  /** Steps that changed a file. */
  writes: number
  /** How far the user's prompts have moved the work on: see `promptWeight`. */
  shift: number
}

export interface Moment extends Progress {
  /** Among the first steps after a prompt, with nothing written yet: where a ticket or a spec is fetched. */
  opening: boolean
}

interface FileUse {
  path: string
  at: Progress
  change?: FileChange
}

export interface Timeline {
  now: Progress
  /** The latest prompt that is more than a go-ahead. */
  instruction?: Message
  /** As it stood just after the message. */
  at(message: Message): Moment
  /** The latest step that showed or changed the file, and whether any has changed it. */
  lastUse(path: string): { at: Progress; changed: boolean }
  /** The lines that edits have left in the file, their context included. */
  editedLines(path: string): Set<string>
  /** The `shift` when a prompt last named the file, or a task last opened with it as a document. */
  lastInTask(path: string): number | undefined
}

const OPENING_STEPS = 3
const GO_AHEAD =
  /^\W*(y(es|ep|eah|up)?|ok(ay)?|sure|go|continue|proceed|carry on|keep going|next|do (it|that)|please|sounds good|lgtm|approved?|try again|retry)\b/i
const LENGTH = { anyLanguage: 10, goAhead: 60, followUp: 200 }
/** A file that is named further into a prompt than this is part of a paste. */
const NAMING_LENGTH = 4000

function isGoAhead(text: string): boolean {
  if (/\d/.test(text)) return false
  return text.length <= LENGTH.anyLanguage || (text.length <= LENGTH.goAhead && GO_AHEAD.test(text))
}

/**
 * How strongly a prompt suggests that the work before it is over. A remark in mid-turn and a "go ahead" do not at all.
 * A short prompt may well be a follow-up, so it counts half as much as a long one. And where nothing was written
 * since the last prompt, the two are probably still talking over the same plan.
 */
function promptWeight(text: string, answered: boolean, wrote: boolean): number {
  if (!answered || isGoAhead(text)) return 0
  return (text.length <= LENGTH.followUp ? 1 : 2) * (wrote ? 1 : 0.5)
}

const namedPaths = memoize((prompt: Message) => pathsInText(slice(messageProse(prompt), 0, NAMING_LENGTH)))

export const createTimeline = memoize((conversation: Conversation): Timeline => {
  const moments = new Map<Message, Moment>()
  const uses = new Map<string, FileUse[]>()
  const named = new Map<string, { path: string; shift: number }[]>()
  const now: Moment = { steps: 0, writes: 0, shift: 0, opening: false }
  let instruction: Message | undefined
  let answered = false
  let writesAtPrompt = 0
  let openingSteps = 0

  function notePrompt(prompt: Message): void {
    const text = messageProse(prompt).trim()
    now.shift += promptWeight(text, answered, now.writes > writesAtPrompt)
    writesAtPrompt = now.writes
    if (!now.steps || !isGoAhead(text)) [instruction, openingSteps] = [prompt, OPENING_STEPS]
    for (const path of namedPaths(prompt)) addByName(named, { path, shift: now.shift })
  }

  function noteStep({ calls }: Message): void {
    now.steps++
    const changes = calls.flatMap(fileChanges)
    now.opening = openingSteps-- > 0
    if (changes.length) {
      now.writes++
      openingSteps = 0
    }
    for (const change of changes) addByName(uses, { path: change.path, at: { ...now }, change })
    for (const path of calls.flatMap(filesShown)) {
      addByName(uses, { path, at: { ...now } })
      // Source code that a task opens with is research like any other.
      if (now.opening && isDocument(path)) addByName(named, { path, shift: now.shift })
    }
  }

  for (const message of conversation) {
    if (isPrompt(message)) notePrompt(message)
    if (isStep(message)) noteStep(message)
    if (isPrompt(message) || isStep(message)) answered = isStep(message) && !message.calls.length
    moments.set(message, { ...now })
  }
  return {
    now,
    instruction,
    at: (message) => moments.get(message) ?? now,
    lastUse(path) {
      const found = entriesFor(uses, path)
      return { at: found.at(-1)?.at ?? now, changed: found.some(({ change }) => change) }
    },
    editedLines: (path) =>
      new Set(
        entriesFor(uses, path).flatMap(({ change }) => (change?.kind === "replace" ? change.after.split("\n") : [])),
      ),
    lastInTask: (path) => entriesFor(named, path).at(-1)?.shift,
  }
})

function addByName<Entry extends { path: string }>(index: Map<string, Entry[]>, entry: Entry): void {
  const entries = index.get(fileName(entry.path))
  if (entries) entries.push(entry)
  else index.set(fileName(entry.path), [entry])
}

const entriesFor = <Entry extends { path: string }>(index: ReadonlyMap<string, Entry[]>, path: string): Entry[] =>
  index.get(fileName(path))?.filter((entry) => mayBeSameFile(entry.path, path)) ?? []
