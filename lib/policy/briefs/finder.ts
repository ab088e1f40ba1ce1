// Follows a session, and notes each text that says what its work must achieve.

import { writtenBy } from "../../conversation/authors.ts"
import { fileChanges, filesShown, is, isOurs, isShownAgain, linesRead } from "../../conversation/call.ts"
import { following } from "../../conversation/follow.ts"
import { spans, WHOLE_FILE } from "../../conversation/lines.ts"
import { type Conversation, isPrompt, isStep, type Message, messageProse } from "../../conversation/message.ts"
import type { Place } from "../../conversation/passages.ts"
import { isHandoff } from "../../conversation/passages.ts"
import { fileName, isDocument, mayBeSameFile } from "../../conversation/paths.ts"
import { type EstimatedTokens, sum } from "../../conversation/tokens.ts"
import { slice } from "../../text/clip.ts"
import { readOld } from "../handoff/text.ts"
import {
  FOLLOW_UP_LENGTH,
  GUESSES_PER_TURN,
  MOST_POINTED_AT,
  POINTING_LENGTH,
  POINTING_PROMPTS,
  RECENT_PROPOSALS,
} from "../tuning.ts"
import { namesIn, type Pointers, pointersIn, pointsAtFile, pointsAtFolderOf } from "./pointers.ts"
import { isList, isNumbered, titleOf } from "./shapes.ts"
import {
  FINDINGS,
  HANDED_OFF,
  type Setting,
  type Sign,
  signOfFile,
  signOfProposal,
  signOfReport,
  signOfResult,
  signOfWriting,
} from "./signs.ts"

export interface Brief extends Sign {
  title: string
  /** What holds its text: one result or answer, or the reads that together show a file. */
  parts: Place[]
  tokens: EstimatedTokens
  /** The message at which it became a brief, or was last pointed at or fetched. */
  since: Message
  /** What a later prompt may call it by. */
  path?: string
  names: readonly string[]
}

class BriefFinder {
  /** By what each is a copy of, the most recently called for last. */
  readonly briefs = new Map<string, Brief>()
  #pointers: Pointers[] = []
  #isBeforeWork = true
  /** The lists that the model has answered with, and that no work has followed yet. */
  #proposals: Message[] = []
  #lastAnswer?: Message
  #guessesInTurn = 0

  add(message: Message): void {
    const text = messageProse(message)
    if (isHandoff(message)) this.#addHandoff(message)
    else if (isPrompt(message)) this.#addPrompt(message)
    else if (message.role === "user" && !message.checkpoint)
      this.#note(message.key, { message }, text, isList(text) ? signOfReport(slice(text, 0, 300), text) : undefined)
    else if (isStep(message) && !message.calls.length) {
      this.#lastAnswer = message
      if (this.#isBeforeWork && isList(text)) this.#proposals = [...this.#proposals, message].slice(-RECENT_PROPOSALS)
    }
    for (const call of message.calls) if (!call.failed && !isOurs(call)) this.#addCall({ message, call })
  }

  /** Only its goal points at anything. The rest names every file of the old session. */
  #addHandoff(message: Message): void {
    const { goal } = readOld(message)
    this.#addPrompt({ ...message, texts: [writtenBy("user", goal)] })
    this.#note(message.key, { message }, goal, HANDED_OFF)
  }

  #addPrompt(prompt: Message): void {
    const pointers = pointersIn(prompt)
    // A prompt that names many things is a paste or a listing, and points at none of them.
    const isPointing = (named: readonly string[]): boolean => named.length <= MOST_POINTED_AT
    const paths = pointers.paths.filter((path) => /[./]/.test(path))
    const meant = {
      paths: isPointing(paths) ? pointers.paths : paths.filter(isDocument),
      names: isPointing(pointers.names) ? pointers.names : [],
    }
    if (meant.paths.length + meant.names.length) this.#pointers = [...this.#pointers, meant].slice(-POINTING_PROMPTS)
    this.#isBeforeWork = true
    this.#guessesInTurn = 0

    for (const [id, brief] of [...this.briefs]) {
      const isMeant = brief.path
        ? pointsAtFile(meant, brief.path)
        : brief.names.some((name) => meant.names.includes(name))
      if (isMeant) this.#put(id, { ...brief, since: prompt })
    }
    // "Fix 2 and 3" takes up the answer before it.
    const answer = this.#lastAnswer
    this.#lastAnswer = undefined
    if (
      answer &&
      /(?<![\w.])\d(?!\w)/.test(slice(messageProse(prompt), 0, FOLLOW_UP_LENGTH)) &&
      isNumbered(messageProse(answer))
    )
      this.#note(answer.key, { message: answer }, messageProse(answer), FINDINGS, prompt)
  }

  #addCall(place: Required<Place>): void {
    const { call, message } = place
    const setting = (isPointedAt: boolean): Setting => ({ isPointedAt, isBeforeWork: this.#isBeforeWork })
    const ofFile = (path: string): Setting => ({
      ...setting(this.#pointers.some((one) => pointsAtFile(one, path))),
      isInNamedFolder: this.#pointers.some((one) => pointsAtFolderOf(one, path)),
    })

    for (const change of fileChanges(call)) {
      const { path } = change
      if (change.kind === "write")
        this.#noteFile(path, place, change.content, signOfWriting(path, change.content, ofFile(path)))
      if (isDocument(path)) continue
      // A file that is being changed is the object of the work, and not its brief.
      this.briefs.delete(this.#idOfFile(path))
      this.#isBeforeWork = false
    }
    if (is(call, "change", "subagent") || call.effect === "outside") {
      for (const answer of this.#proposals.splice(0))
        this.#note(answer.key, { message: answer }, messageProse(answer), signOfProposal(messageProse(answer)), message)
    }
    if (call.effect === "outside") this.#isBeforeWork = false
    if (is(call, "change", "search")) return

    const [path] = filesShown(call).toSorted((a, b) => Number(ofFile(b).isPointedAt) - Number(ofFile(a).isPointedAt))
    if (path && call.effect === "local") {
      this.#noteFile(path, place, call.output, signOfFile(path, call.output, ofFile(path)))
      return
    }
    const names =
      call.effect === "local" || is(call, "subagent") ? [] : namesIn(slice(call.strings.join(" "), 0, POINTING_LENGTH))
    const isPointedAt = this.#pointers.some((one) => one.names.some((name) => names.includes(name)))
    const sign = signOfResult(call, setting(isPointedAt))
    // The same call may later return only what is new, which does not replace what it first said.
    const isShorter = call.outputTokens < (this.briefs.get(call.signature)?.tokens ?? 0) / 2
    if (!isShorter) this.#note(call.signature, place, call.output, sign, message, { names })
  }

  #idOfFile(path: string): string {
    return [...this.briefs].find(([, brief]) => brief.path && mayBeSameFile(brief.path, path))?.[0] ?? path
  }

  /** A whole copy of a file replaces what was known of it, and a part of it is added. */
  #noteFile(path: string, place: Required<Place>, text: string, sign: Sign | undefined): void {
    const id = this.#idOfFile(path)
    const known = this.briefs.get(id)
    const isWhole = is(place.call, "change") || spans(linesRead(place.call) ?? { from: 0, to: 0 }, WHOLE_FILE)
    const earlier = isWhole ? [] : (known?.parts ?? []).filter(({ call }) => call && !isShownAgain(call, place.call))
    const fields = { path, parts: [...earlier, place], title: fileName(path) }
    this.#note(id, place, text, known?.standing === "likely" ? (sign ?? known) : (known ?? sign), place.message, fields)
  }

  #note(id: string, place: Place, text: string, sign?: Sign, since = place.message, fields: Partial<Brief> = {}): void {
    if (!sign) return
    const { standing, why, isForThisTask } = sign
    if (isForThisTask && this.#guessesInTurn++ >= GUESSES_PER_TURN) return
    const { parts = [place], title = titleOf(text), names = [], path } = fields
    const tokens = sum(parts, ({ message, call }) =>
      call ? call.outputTokens + (is(call, "change", "plan") ? call.inputTokens : 0) : message.ownTokens,
    )
    this.#put(id, { standing, why, isForThisTask, title, parts, tokens, since, names, path })
  }

  #put(id: string, brief: Brief): void {
    this.briefs.delete(id)
    this.briefs.set(id, brief)
  }
}

const finderOf = following(() => new BriefFinder())

/** All that has been a brief in this history, the most recently called for first. */
export const findBriefs = (history: Conversation): Brief[] => [...finderOf(history).briefs.values()].reverse()
