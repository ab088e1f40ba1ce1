// The signs by which a result is known for a brief. Words are looked for only in paths, commands and tools' names,
// which are much the same whatever language the user writes in.

import { type Call, exitCode, is, isCheck } from "../../conversation/call.ts"
import { isDocument } from "../../conversation/paths.ts"
import { memoize } from "../../text/memo.ts"
import { hasOpenBoxes, isList, isNumbered, isProse, titleOf } from "./shapes.ts"

/** Which briefs get the budget first: rules, then those that we are sure of, then those that only look like one. */
export type Standing = "rules" | "sure" | "likely"

export interface Sign {
  standing: Standing
  /** For the user: "your prompt points at it". */
  why: string
  /** There is no sign but its place in the turn, so it counts only while that task goes on. */
  isForThisTask?: boolean
}

export const POINTED_AT: Sign = { standing: "sure", why: "your prompt points at it" }
export const PLAN: Sign = { standing: "sure", why: "it is a plan that is being carried out" }
export const FINDINGS: Sign = { standing: "sure", why: "it has findings that are being worked through" }
export const HANDED_OFF: Sign = { standing: "sure", why: "it is the handoff that this session began with" }
const LIKE_A_PLAN: Sign = { standing: "likely", why: "it looks like a plan" }
const RULES: Sign = { standing: "rules", why: "it has rules for this session" }
const TICKET: Sign = { standing: "sure", why: "it is a ticket or a review that the model fetched" }
const MODEL_FILE: Sign = { standing: "likely", why: "your prompt names it as something to go by" }
const FETCHED_FIRST: Sign = {
  standing: "likely",
  why: "the model fetched it to learn what you asked for",
  isForThisTask: true,
}

const hasWord = (words: string): RegExp => new RegExp(`(?<![a-z])(?:${words})s?(?![a-z])`, "i")
const RULE_WORDS = hasWord("(?:cursor)?rule|memory|memories|convention|guideline|instruction|agents\\.md|claude\\.md")
const PLAN_WORDS = hasWord("plan|todo|roadmap|phase|task|spec|ticket|issue|requirement|prd|playbook|checklist")
const TICKET_WORDS = hasWord("issue|ticket|tracker|jira|linear|story|card|pr|mr|pull|review|comment|thread")
const LISTING_WORDS = hasWord("list|search|diff|docs?")
const REVIEW_WORDS = /review|audit|critiq|diagnos|\bplan|revis|revue|prüf|ревью|审|評|レビュー|리뷰/i

/** What the work had come to when a call was made. */
export interface Setting {
  /** A prompt that is still recent points at it. */
  isPointedAt: boolean
  /** One points at the folder that it lies in, which may as well be full of research. */
  isInNamedFolder?: boolean
  /** Nothing has been changed since the latest prompt. */
  isBeforeWork: boolean
}

export function signOfFile(
  path: string,
  text: string,
  { isPointedAt, isInNamedFolder, isBeforeWork }: Setting,
): Sign | undefined {
  // The last folders say what a file is. Those above them are only where the project lies.
  const name = path.split("/").slice(-3).join("/")
  if (!isDocument(path) && !/rules$|\.mdc$/.test(path)) return isPointedAt ? MODEL_FILE : undefined
  if (RULE_WORDS.test(name) && (isPointedAt || isBeforeWork)) return RULES
  if (isPointedAt) return POINTED_AT
  const looksLikePlan = hasOpenBoxes(text) || PLAN_WORDS.test(name)
  if (isInNamedFolder) return { ...POINTED_AT, standing: looksLikePlan ? "sure" : "likely" }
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
export const signOfProposal = (text: string): Sign => (isNumbered(text) || hasOpenBoxes(text) ? PLAN : LIKE_A_PLAN)

/** Remembered, since this is the dearest test here and a report goes over each call several times. */
const hasProseResult = memoize(({ output }: Call): boolean => isProse(output))

export function signOfResult(call: Call, { isPointedAt, isBeforeWork }: Setting): Sign | undefined {
  const { title, output, effect } = call
  if (is(call, "plan")) return PLAN
  if (is(call, "subagent")) return signOfReport(title, output)
  if (effect === "local" || effect === "outside") return undefined
  if (is(call, "fetch")) return isPointedAt ? POINTED_AT : undefined
  // A command may fail after it has printed a ticket, but one line from it is only its error.
  if (!hasProseResult(call) || (exitCode(call) && !output.trim().includes("\n"))) return undefined
  const subject = `${call.aliases.join(" ")} ${title}`.replace(/([a-z])([A-Z])/g, "$1 $2")
  if (RULE_WORDS.test(subject)) return RULES
  if (isPointedAt) return POINTED_AT
  if (LISTING_WORDS.test(subject)) return undefined
  if (TICKET_WORDS.test(subject)) return TICKET
  return isBeforeWork && !exitCode(call) && !isCheck(call) ? FETCHED_FIRST : undefined
}

/** A report on what is wrong, or on what to do, binds the work. One on what there is, is research. */
export const signOfReport = (title: string, text: string): Sign | undefined =>
  REVIEW_WORDS.test(`${title} ${titleOf(text)}`) && (isList(text) || isProse(text)) ? FINDINGS : undefined
