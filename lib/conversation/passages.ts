// What a message or a call holds, piece by piece, each with its author.

import { memoize } from "../text/memo.ts"
import { distinct } from "../text/values.ts"
import { type Author, type Passage, type Text, writtenBy } from "./authors.ts"
import { type Call, fileChanges, filesShown, linesRead } from "./call.ts"
import { changedLines } from "./diff.ts"
import { readHandoff } from "./handoff.ts"
import { spans, WHOLE_FILE } from "./lines.ts"
import { cutElement } from "./markers.ts"
import type { Message } from "./message.ts"

/** One of a message's calls, or with no `call` the message's own text. */
export interface Place {
  message: Message
  call?: Call
}

/** The journal names a passage by its index here, so new kinds go last. */
export const passagesOf = ({ message, call }: Place): readonly Passage[] =>
  call ? callPassages(call) : messagePassages(message)

/** A prompt's own words come first. */
const messagePassages = memoize(({ texts, typed }: Message): Passage[] => {
  const split = texts.flatMap((text) => (text.author === "user" ? splitTyped(text.text) : withFile(text)))
  const isTyped = ({ author, handedOn }: Passage): boolean => author === "user" && !handedOn
  const words = [typed ?? [], split.filter(isTyped).map(({ text }) => text)].flat()
  return [
    ...(words.length ? [writtenBy("user", words.join("\n").trim())] : []),
    ...split.filter((one) => !isTyped(one)),
  ]
})

const withFile = (text: Text): Passage => (text.path ? { ...text, title: text.path, does: "shows" } : text)

/** A handoff and an attached message are sent in the user's name, but are not the user's words. */
function splitTyped(text: string): Passage[] {
  const { before, inside, after } = cutElement(text, "dcp-attached")
  if (inside !== undefined) return [writtenBy("user", before + after), writtenBy("session", inside)]
  return readHandoff(text)
}

const callPassages = memoize((call: Call): Passage[] => {
  const { action, title, output, said } = call
  if (action.kind === "change" && !call.failed) return call.paths.map((path) => changePassage(call, path))
  if (action.kind === "todo" && action.items) return [writtenBy("model", openTodos(action.items))]
  const [path] = action.kind === "shell" && !action.printsOnly ? [] : filesShown(call)
  const isWhole =
    action.kind === "shell" ? action.printsOnly === "whole" : spans(linesRead(call) ?? { from: 0, to: 0 }, WHOLE_FILE)
  const file: Partial<Passage> = path ? { path, does: isWhole && !call.cutNotes.length ? "replaces" : "shows" } : {}
  return [
    { text: output, author: "tool", title, ...file },
    ...(action.kind === "plan" || action.kind === "answer"
      ? [{ ...writtenBy("model", call.argumentsText), title }]
      : []),
    ...(said === undefined ? [] : [writtenBy("user", said)]),
  ]
})

/** A written file whole, and of an edit only the lines that it changed. */
function changePassage(call: Call, path: string): Passage {
  const changes = fileChanges(call).filter((change) => change.path === path)
  const about = { author: "model", title: `${call.label} ${path}`, path } as const
  const last = changes.at(-1)
  if (last?.kind === "write") return { ...about, text: last.content, does: "replaces" }
  if (last?.kind === "delete") return { ...about, text: "deleted", does: "removes" }
  if (last?.kind === "move") return { ...about, text: `moved to ${last.to}`, does: "removes" }
  const hunks = changes.map(changedLines)
  return { ...about, text: hunks.includes(undefined) ? call.argumentsText : hunks.join("\n@@\n"), does: "changes" }
}

const openTodos = (items: readonly { text: string; status: string }[]): string =>
  items
    .filter(({ status }) => status !== "completed" && status !== "cancelled")
    .map(({ text, status }) => `- ${text}${status === "in_progress" ? " (in progress)" : ""}`)
    .join("\n")

/** Empty if the user typed none of it. */
export const userWords = (place: Place): string =>
  passagesOf(place).find(({ author, handedOn }) => author === "user" && !handedOn)?.text ?? ""

/** What a prompt asks for: the user's words, or those of the agent or the schedule that sent it. */
export const requestIn = (message: Message): string =>
  userWords({ message }) ||
  (message.texts.find(({ author }) => author === "parent" || author === "schedule")?.text ?? "")

export const isHandoff = (message: Message): boolean => passagesOf({ message }).some(({ handedOn }) => handedOn)

/** For a text that is taken from anywhere in a message: where its authors differ, it is nobody's in particular. */
export function soleAuthor(message: Message): Author {
  const [author = "host", other] = distinct(passagesOf({ message }).flatMap(({ text, author }) => (text ? author : [])))
  return message.role === "assistant" ? "model" : other ? "host" : author
}

/** A passage, and where it is. */
export interface Source extends Place {
  index: number
  passage: Passage
}

export const sourcesAt = (place: Place): Source[] =>
  passagesOf(place).map((passage, index) => ({ message: place.message, call: place.call, index, passage }))

/** The files that a passage shows or changes. A command may print several. */
export const filesIn = ({ passage, call, index }: Source): readonly string[] =>
  passage.path ? [passage.path] : call && index === 0 ? filesShown(call) : []
