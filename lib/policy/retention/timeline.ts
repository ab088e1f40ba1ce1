// What has happened since each message. Retention measures age by this, never by the clock.
import { exitCode, fileChanges } from "../../conversation/call.ts"
import { following } from "../../conversation/follow.ts"
import { isPrompt, isStep, type Message } from "../../conversation/message.ts"
import { filesIn, requestIn, type Source, sourcesAt } from "../../conversation/passages.ts"
import { fileName, mayBeSameFile, pathsInText } from "../../conversation/paths.ts"
import { placesIn } from "../../ledger/places.ts"
import { slice } from "../../text/clip.ts"
import { memoize } from "../../text/memo.ts"
import { addUnder } from "../../text/values.ts"
import { FOLLOW_UP_LENGTH, GO_AHEAD_BYTES, GO_AHEADS_KEPT, POINTING_LENGTH } from "../tuning.ts"

/** Counts from the start of the conversation. */
export interface Progress {
  steps: number
  /** Steps that changed a file. */
  writes: number
  /** Steps that made a commit. */
  commits: number
  /** How far the user's prompts have moved the work on: see `promptWeight`. */
  shift: number
  /** The prompts that the work was being done for: the latest instruction, and the latest prompt. */
  requests: readonly Message[]
}

export interface FileUse {
  path: string
  at: Progress
  source: Source
}

export const isShort = (text: string): boolean => Buffer.byteLength(text) <= GO_AHEAD_BYTES && !/\d/.test(text)

/**
 * How strongly a prompt suggests that the work before it is over. A remark in mid-turn and a "go ahead" do not at all.
 * A short prompt may well be a follow-up, so it counts half as much as a long one. And where nothing was written
 * since the last prompt, the two are probably still talking over the same plan.
 */
function promptWeight(text: string, answered: boolean, wrote: boolean): number {
  if (!answered || isShort(text)) return 0
  return (text.length <= FOLLOW_UP_LENGTH ? 1 : 2) * (wrote ? 1 : 0.5)
}

const pathsNamedBy = memoize((prompt: Message) => pathsInText(slice(requestIn(prompt), 0, POINTING_LENGTH)))

export class Timeline {
  now: Progress = { steps: 0, writes: 0, commits: 0, shift: 0, requests: [] }
  latestPrompt?: Message
  /** The latest prompt that is more than a go-ahead, and the last few since. */
  instruction?: Message
  goAheads: Message[] = []
  readonly #moments = new Map<Message, Progress>()
  /** Both are by file name. */
  readonly #uses = new Map<string, FileUse[]>()
  readonly #named = new Map<string, { path: string; shift: number }[]>()
  readonly #shiftAtCommit: number[] = []
  #answered = false
  #writesAtPrompt = 0

  add(message: Message): void {
    if (isPrompt(message)) this.#addPrompt(message)
    if (isStep(message)) this.#addStep(message)
    for (const source of placesIn(message).flatMap(sourcesAt))
      for (const path of filesIn(source)) addUnder(this.#uses, fileName(path), { path, at: this.now, source })
    this.#moments.set(message, this.now)
  }

  copy(): Timeline {
    const { now, latestPrompt, instruction, goAheads } = this
    const copy = Object.assign(new Timeline(), { now, latestPrompt, instruction, goAheads })
    for (const [message, moment] of this.#moments) copy.#moments.set(message, moment)
    for (const [name, uses] of this.#uses) copy.#uses.set(name, [...uses])
    for (const [name, named] of this.#named) copy.#named.set(name, [...named])
    copy.#shiftAtCommit.push(...this.#shiftAtCommit)
    copy.#answered = this.#answered
    copy.#writesAtPrompt = this.#writesAtPrompt
    return copy
  }

  #addPrompt(prompt: Message): void {
    const text = requestIn(prompt)
    const shift = this.now.shift + promptWeight(text, this.#answered, this.now.writes > this.#writesAtPrompt)
    this.latestPrompt = prompt
    this.#answered = false
    this.#writesAtPrompt = this.now.writes
    if (!this.now.steps || !isShort(text)) [this.instruction, this.goAheads] = [prompt, []]
    else this.goAheads = [...this.goAheads, prompt].slice(-GO_AHEADS_KEPT)
    this.now = { ...this.now, shift, requests: [this.instruction ?? prompt, prompt] }
    for (const path of pathsNamedBy(prompt)) addUnder(this.#named, fileName(path), { path, shift })
  }

  #addStep({ calls }: Message): void {
    const { steps, writes, commits, shift } = this.now
    const hasCommitted = calls.some(
      (call) => call.action.kind === "shell" && call.action.commits && !call.failed && !exitCode(call),
    )
    if (hasCommitted) this.#shiftAtCommit.push(shift)
    this.now = {
      ...this.now,
      steps: steps + 1,
      commits: commits + Number(hasCommitted),
      writes: writes + Number(calls.some((call) => fileChanges(call).length)),
    }
    this.#answered = !calls.length
  }

  /** As it stood just after the message. */
  at(message: Message): Progress {
    return this.#moments.get(message) ?? this.now
  }

  /** How far prompts have shifted the work since the first commit after the message. Undefined if there was none. */
  shiftSinceCommitted(message: Message): number | undefined {
    const shift = this.#shiftAtCommit[this.at(message).commits]
    return shift === undefined ? undefined : this.now.shift - shift
  }

  /** The latest step that showed or changed the file, and whether any has changed it. */
  lastUse(path: string): { at: Progress; changed: boolean } {
    const found = this.usesOf(path)
    return { at: found.at(-1)?.at ?? this.now, changed: found.some(({ source }) => source.passage.author === "model") }
  }

  /** Each text of the file and each change to it, the oldest first. */
  usesOf(path: string): FileUse[] {
    return entriesFor(this.#uses, path)
  }

  allUses(): FileUse[] {
    return [...this.#uses.values()].flat()
  }

  /** The `shift` when a prompt last named the file. */
  lastNamed(path: string): number | undefined {
    return entriesFor(this.#named, path).at(-1)?.shift
  }
}

export const timelineOf = following(() => new Timeline())

const entriesFor = <Entry extends { path: string }>(index: ReadonlyMap<string, Entry[]>, path: string): Entry[] =>
  index.get(fileName(path))?.filter((entry) => mayBeSameFile(entry.path, path)) ?? []
