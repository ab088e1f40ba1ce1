// Follows a session, and notes each text that says what its work must achieve.

import { createHash } from "node:crypto"
import { type Call, exitCode, filesShown, is, isOurs } from "../../conversation/call.ts"
import { following } from "../../conversation/follow.ts"
import { type Conversation, isPrompt, isStep, type Message } from "../../conversation/message.ts"
import { requestIn, type Source, sourcesAt } from "../../conversation/passages.ts"
import { fileName, isDocument, mayBeSameFile } from "../../conversation/paths.ts"
import { sourceID } from "../../ledger/places.ts"
import { slice } from "../../text/clip.ts"
import { isChange } from "../carried/amendments.ts"
import { withText } from "../carried/pins.ts"
import {
  FOLLOW_UP_LENGTH,
  GUESSES_PER_TURN,
  POINTING_LENGTH,
  POINTING_PROMPTS,
  RECENT_PROPOSALS,
  SAID_BRIEF_SHIFTS,
} from "../tuning.ts"
import { namesIn, type Pointers, pointersIn, pointsAtFile, pointsAtFolderOf } from "./pointers.ts"
import { isList, isNumbered, titleOf } from "./shapes.ts"
import {
  FETCHED_FIRST,
  FINDINGS,
  type Setting,
  type Sign,
  signOfFile,
  signOfProposal,
  signOfResult,
  signOfSent,
  signOfWriting,
} from "./signs.ts"

export interface Brief extends Sign {
  title: string
  /** What holds its text: one result or answer, or the reads that together show a file. */
  pieces: Source[]
  /** The message at which it became a brief, or was last pointed at or fetched. */
  since: Message
  /** What a later prompt may call it by. */
  path?: string
  names: readonly string[]
}

/** Equal for two calls that fetch the same thing, in any session. */
export const fetchID = ({ signature }: Call): string =>
  createHash("sha1").update(signature).digest("base64url").slice(0, 8)

class BriefFinder {
  /** By what each is a copy of, the most recently called for last. */
  readonly briefs = new Map<string, Brief>()
  #pointers: Pointers[] = []
  /** The last few. */
  #prompts: Message[] = []
  #isBeforeWork = true
  /** The lists that the model has answered with, and that no work has followed yet. */
  #proposals: Source[] = []
  #lastAnswer?: Source
  #guessesInTurn = 0

  add(message: Message): void {
    const sources = sourcesAt({ message })
    if (isPrompt(message)) this.#addPrompt(message)
    if (message.role === "user" && !message.checkpoint) for (const source of sources) this.#addSent(source)
    else if (isStep(message) && !message.calls.length) {
      const answer = sources.at(-1)
      this.#lastAnswer = answer
      if (answer && this.#isBeforeWork && isList(answer.passage.text))
        this.#proposals = [...this.#proposals, answer].slice(-RECENT_PROPOSALS)
    }
    for (const call of message.calls) if (!call.failed && !isOurs(call)) this.#addCall(message, call)
  }

  /** A plan is a brief already while it waits for the work to begin, since a compaction or a handoff may come first. */
  get waitingPlans(): Brief[] {
    return this.#proposals.flatMap((answer) => {
      const sign = signOfProposal(answer.passage.text)
      return sign.kind === "brief" && !this.briefs.has(sourceID(answer)) ? briefOf(answer, sign) : []
    })
  }

  copy(): BriefFinder {
    const copy = new BriefFinder()
    for (const [id, brief] of this.briefs) copy.briefs.set(id, brief)
    copy.#pointers = this.#pointers
    copy.#prompts = this.#prompts
    copy.#isBeforeWork = this.#isBeforeWork
    copy.#proposals = [...this.#proposals]
    copy.#lastAnswer = this.#lastAnswer
    copy.#guessesInTurn = this.#guessesInTurn
    return copy
  }

  #addPrompt(prompt: Message): void {
    const meant = pointersIn(prompt)
    if (meant.paths.length + meant.names.length || meant.asksForRules)
      this.#pointers = [...this.#pointers, meant].slice(-POINTING_PROMPTS)
    this.#isBeforeWork = true
    this.#guessesInTurn = 0
    for (const [id, brief] of [...this.briefs]) {
      const isMeant = brief.path
        ? pointsAtFile(meant, brief.path)
        : brief.names.some((name) => meant.names.includes(name))
      if (isMeant) this.#put(id, { ...brief, since: prompt })
    }
    const answer = this.#lastAnswer
    this.#lastAnswer = undefined
    this.#prompts = [...this.#prompts, prompt].slice(-POINTING_PROMPTS - 1)
    if (!/(?<![\w.])\d\d?(?!\w)/.test(slice(requestIn(prompt), 0, FOLLOW_UP_LENGTH))) return
    // "Fix 2 and 3" takes up the answer before it, and "now phase 7" a numbered list that is still being gone through.
    const [id, latest] = [...this.briefs].findLast(([, { kind }]) => kind === "brief") ?? []
    if (id && latest?.lasts === SAID_BRIEF_SHIFTS && latest.since.time >= (this.#prompts[0]?.time ?? 0))
      this.#put(id, { ...latest, since: prompt })
    if (answer && isNumbered(answer.passage.text)) this.#note(sourceID(answer), answer, FINDINGS, { since: prompt })
  }

  /** A passage of a message in the user's role. */
  #addSent(source: Source): void {
    const { path, handedOn, author, text } = source.passage
    const sign = signOfSent(source.passage)
    if (path) this.#noteFile(path, source, sign)
    else
      this.#note(handedOn?.call ?? (author === "skill" ? text : sourceID(source)), source, sign, {
        names: handedOn ? namesIn(source.passage.title ?? "") : [],
      })
  }

  #addCall(message: Message, call: Call): void {
    const sources = sourcesAt({ message, call })
    const setting = (isMeant: (pointers: Pointers) => boolean): Setting => ({
      isPointedAt: this.#pointers.some(isMeant),
      isAskedFor: this.#pointers.some((one) => one.isUsers && (isMeant(one) || one.asksForRules)),
      isBeforeWork: this.#isBeforeWork,
    })
    const ofFile = (path: string): Setting => ({
      ...setting((one) => pointsAtFile(one, path)),
      isInNamedFolder: this.#pointers.some((one) => pointsAtFolderOf(one, path)),
    })
    if (is(call, "change", "subagent") || call.effect === "outside")
      for (const answer of this.#proposals.splice(0))
        this.#note(sourceID(answer), answer, signOfProposal(answer.passage.text), { since: message })
    if (is(call, "change")) {
      for (const source of sources) this.#addChange(source, ofFile)
      return
    }
    if (call.effect === "outside") this.#isBeforeWork = false
    const [result] = sources
    if (!result || is(call, "search")) return
    const [path] = filesShown(call).toSorted((a, b) => Number(ofFile(b).isPointedAt) - Number(ofFile(a).isPointedAt))
    if (path && call.effect === "local") {
      this.#noteFile(path, result, signOfFile(path, call.output, ofFile(path)))
      return
    }
    if (call.effect === "local" && !is(call, "plan")) return
    const names = is(call, "subagent") ? [] : namesIn(slice(call.strings.join(" "), 0, POINTING_LENGTH))
    const sign = signOfResult(
      call,
      setting((one) => one.names.some((name) => names.includes(name))),
    )
    const id = fetchID(call)
    const known = this.briefs.get(id)
    if (sign || !known) this.#note(id, result, sign, { names, pieces: sources })
    // What is too short to be a ticket, such as "nothing new" or "closed", is added to it.
    else if (!exitCode(call)) this.#put(id, { ...known, pieces: [...known.pieces.slice(0, 1), result] })
  }

  #addChange(source: Source, settingOf: (path: string) => Setting): void {
    const { path = "", does, text } = source.passage
    if (does === "replaces") this.#noteFile(path, source, signOfWriting(path, text, settingOf(path)))
    // A source file that is being changed is the object of the work, and not its brief.
    if (does === "removes" || !isDocument(path)) this.briefs.delete(this.#idOfFile(path))
    if (!isDocument(path)) this.#isBeforeWork = false
  }

  #idOfFile(path: string): string {
    return [...this.briefs].find(([, brief]) => brief.path && mayBeSameFile(brief.path, path))?.[0] ?? path
  }

  #noteFile(path: string, source: Source, sign: Sign | undefined): void {
    if (isChange(source)) return
    const id = this.#idOfFile(path)
    const known = this.briefs.get(id)
    const fields = { path, pieces: withText(known?.pieces ?? [], source), title: fileName(path) }
    this.#note(id, source, known?.kind === "guess" ? (sign ?? known) : (known ?? sign), fields)
  }

  #note(id: string, source: Source, sign: Sign | undefined, fields: Partial<Brief> = {}): void {
    if (!sign || (sign === FETCHED_FIRST && this.#guessesInTurn++ >= GUESSES_PER_TURN)) return
    this.#put(id, briefOf(source, sign, fields))
  }

  #put(id: string, brief: Brief): void {
    this.briefs.delete(id)
    this.briefs.set(id, brief)
  }
}

function briefOf(source: Source, { kind, why, lasts }: Sign, fields: Partial<Brief> = {}): Brief {
  const { pieces = [source], since = source.message, names = [], path } = fields
  const title =
    fields.title ??
    (source.call && is(source.call, "fetch") ? source.call.title : titleOf(pieces.at(-1)?.passage.text ?? ""))
  return { kind, why, lasts, title, pieces, since, names, path }
}

const finderOf = following(() => new BriefFinder())

/** All that has been a brief in this history, the most recently called for first. */
export function findBriefs(history: Conversation): Brief[] {
  const { briefs, waitingPlans } = finderOf(history)
  return [...briefs.values(), ...waitingPlans].reverse()
}
