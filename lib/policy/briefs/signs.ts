// The signs by which a result is known for a brief. Words are looked for only in paths, commands and tools' names,
// which are much the same whatever language the user writes in.

import type { Passage } from "../../conversation/authors.ts"
import { type Call, exitCode, is, isCheck } from "../../conversation/call.ts"
import { isDocument } from "../../conversation/paths.ts"
import { slice } from "../../text/clip.ts"
import { memoize } from "../../text/memo.ts"
import type { Kind } from "../carried/item.ts"
import { PASTE_KEEPS, PROCEDURE_SHIFTS, PROSE, SAID_BRIEF_SHIFTS, TASK_SHIFTS } from "../tuning.ts"
import { hasOpenBoxes, isList, isNumbered, isProse, titleOf } from "./shapes.ts"

export interface Sign {
  /** A procedure says how to work, and a guess only looks like a brief. */
  kind: Extract<Kind, "rules" | "procedure" | "brief" | "guess">
  /** For the user: "your prompt points at it". */
  why: string
  /** It is over once prompts have shifted the work this far. */
  lasts?: number
}

const POINTED_AT: Sign = { kind: "brief", why: "your prompt points at it" }
const PLAN: Sign = { kind: "brief", why: "it is a plan that is being carried out" }
export const FINDINGS: Sign = {
  kind: "brief",
  why: "it has findings that are being worked through",
  lasts: SAID_BRIEF_SHIFTS,
}
export const HANDED_OFF: Sign = { kind: "brief", why: "the handoff that this session began with brought it" }
const LIKE_A_PLAN: Sign = { kind: "guess", why: "it looks like a plan" }
const RULES: Sign = { kind: "rules", why: "it has rules for this session" }
const LIKE_RULES: Sign = { kind: "brief", why: "its name says that it has rules or memories" }
const PROCEDURE: Sign = { kind: "procedure", why: "it is a procedure that is being followed", lasts: PROCEDURE_SHIFTS }
const TICKET: Sign = { kind: "brief", why: "it is a ticket or a review that the model fetched" }
const MODEL_FILE: Sign = { kind: "guess", why: "your prompt names it as something to go by" }
export const FETCHED_FIRST: Sign = {
  kind: "guess",
  why: "the model fetched it to learn what you asked for",
  lasts: TASK_SHIFTS,
}

const hasWord = (words: string): RegExp => new RegExp(`(?<![a-z])(?:${words})s?(?![a-z])`, "i")
export const RULE_WORDS = hasWord(
  "(?:cursor)?rule|memory|memories|convention|guideline|instruction|agents\\.md|claude\\.md",
)
const PLAN_WORDS = hasWord("plan|todo|roadmap|phase|task|spec|ticket|issue|requirement|prd|playbook|checklist")
const TICKET_WORDS = hasWord("issue|ticket|tracker|jira|linear|story|card|pr|mr|pull|review|comment|thread")
const LISTING_WORDS = hasWord("list|search|diff|docs?")
const REVIEW_WORDS = /review|audit|critiq|diagnos|\bplan|revis|revue|prüf|ревью|审|評|レビュー|리뷰/i

/** What the work had come to when a call was made. */
export interface Setting {
  /** A prompt that is still recent points at it. */
  isPointedAt: boolean
  /** The user's own prompt does, or asks for their rules. */
  isAskedFor: boolean
  /** One points at the folder that it lies in, which may as well be full of research. */
  isInNamedFolder?: boolean
  /** Nothing has been changed since the latest prompt. */
  isBeforeWork: boolean
}

export function signOfFile(
  path: string,
  text: string,
  { isPointedAt, isAskedFor, isInNamedFolder, isBeforeWork }: Setting,
): Sign | undefined {
  // The last folders say what a file is. Those above them are only where the project lies.
  const name = path.split("/").slice(-3).join("/")
  if (!isDocument(path) && !/rules$|\.mdc$/.test(path)) return isPointedAt ? MODEL_FILE : undefined
  if (RULE_WORDS.test(name) && (isPointedAt || isBeforeWork)) return isAskedFor ? RULES : LIKE_RULES
  if (isPointedAt) return POINTED_AT
  const looksLikePlan = hasOpenBoxes(text) || PLAN_WORDS.test(name)
  if (isInNamedFolder) return { ...POINTED_AT, kind: looksLikePlan ? "brief" : "guess" }
  if (!isBeforeWork || !looksLikePlan) return undefined
  return hasOpenBoxes(text) ? PLAN : LIKE_A_PLAN
}

/** A document that the model wrote is a plan if it lists what is to be done. */
export const signOfWriting = (path: string, text: string, { isPointedAt, isBeforeWork }: Setting): Sign | undefined => {
  if (!isDocument(path) || !isList(text)) return undefined
  if (hasOpenBoxes(text) || PLAN_WORDS.test(path.split("/").slice(-2).join("/"))) return PLAN
  return isBeforeWork && (isPointedAt || isNumbered(text)) ? LIKE_A_PLAN : undefined
}

/** An answer that work has followed. Most answers have bullets, but a plan has its phases in order. */
export const signOfProposal = (text: string): Sign => ({
  ...(isNumbered(text) || hasOpenBoxes(text) ? PLAN : LIKE_A_PLAN),
  lasts: SAID_BRIEF_SHIFTS,
})

/** Remembered, since this is the dearest test here and a report goes over each call several times. */
const hasProseResult = memoize(({ output }: Call): boolean => isProse(output))

export function signOfResult(call: Call, { isPointedAt, isAskedFor, isBeforeWork }: Setting): Sign | undefined {
  const { title, output, effect } = call
  if (is(call, "plan")) return PLAN
  if (is(call, "skill")) return PROCEDURE
  if (is(call, "subagent")) return signOfReport(title, output)
  if (effect === "outside" || isCheck(call)) return undefined
  if (is(call, "fetch")) return isPointedAt ? POINTED_AT : undefined
  // A command may fail after it has printed a ticket, but one line from it is only its error.
  if (output.length < PROSE.leastLength || (exitCode(call) && !output.trim().includes("\n"))) return undefined
  const spaced = (name: string): string => name.replace(/([a-z])([A-Z])/g, "$1 $2")
  // By the tool's own name, since its arguments may be the address of any page.
  if (RULE_WORDS.test(spaced(call.aliases.join(" ")))) return isAskedFor ? RULES : LIKE_RULES
  const subject = spaced(`${call.aliases.join(" ")} ${title}`)
  // A ticket may be mostly code or a stack trace, but a diff or a listing that has its number is not the ticket.
  const isListing = LISTING_WORDS.test(subject)
  if (isPointedAt && (!isListing || hasProseResult(call))) return POINTED_AT
  if (isListing || !hasProseResult(call)) return undefined
  if (TICKET_WORDS.test(subject)) return TICKET
  return isBeforeWork && !exitCode(call) ? FETCHED_FIRST : undefined
}

/** For what comes in the user's role. A slash command has no mark, so any long list that the user sends may be one. */
export function signOfSent({ author, text, path, handedOn }: Passage): Sign | undefined {
  if (handedOn) {
    const { kind } = handedOn
    if (kind === undefined) return { ...HANDED_OFF, lasts: PROCEDURE_SHIFTS }
    return [RULES, PROCEDURE, HANDED_OFF].find((sign) => sign.kind === kind)
  }
  if (author === "skill") return PROCEDURE
  if (author === "user") return text.length > 3 * PASTE_KEEPS.atEachEnd && isList(text) ? PROCEDURE : undefined
  if (author === "file") return path && isDocument(path) ? POINTED_AT : MODEL_FILE
  if (author === "session") return POINTED_AT
  return isList(text) ? signOfReport(slice(text, 0, 300), text) : undefined
}

/** A report on what is wrong, or on what to do, binds the work. One on what there is, is research. */
const signOfReport = (title: string, text: string): Sign | undefined =>
  REVIEW_WORDS.test(`${title} ${titleOf(text)}`) && (isList(text) || isProse(text)) ? FINDINGS : undefined
