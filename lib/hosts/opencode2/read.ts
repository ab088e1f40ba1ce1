// Reads opencode 2's stored messages. Its hooks' own messages have no times, which our keys need.

import { type Author, type Text, writtenBy } from "../../conversation/authors.ts"
import type { RawCall } from "../../conversation/call.ts"
import { cutElement } from "../../conversation/markers.ts"
import type { Media } from "../../conversation/media.ts"
import type { Message } from "../../conversation/message.ts"
import { type RawMessage, readConversation, readReply } from "../reading/conversation.ts"
import { readDiff, stringAt, withSlashes } from "../reading/files.ts"
import { readAnswers, readInnerCalls } from "../reading/metadata.ts"
import { coveredFor, lastReadBy, type Reader } from "../reading/previous.ts"
import { holdsClaudeSignature } from "../reading/signature.ts"
import type { ToolRows } from "../reading/tools.ts"
import type { PluginContext } from "./api.ts"

export type Row = Awaited<ReturnType<PluginContext["session"]["context"]>>[number]
export type CheckpointRow = Extract<Row, { type: "compaction"; status: "completed" }>
type ToolRow = Extract<Extract<Row, { type: "assistant" }>["content"][number], { type: "tool" }>

/** A command's answer is a stored message: the user sees its description, and this text tells us to leave it out. */
export const REPORT_TEXT = "(The user was shown a report on context pruning.)"

export const isCheckpoint = (row: Row): row is CheckpointRow => row.type === "compaction" && row.status === "completed"

export const isCompacting = (row: Row): boolean => row.type === "compaction" && row.status === "running"

const isReport = (row: Row): boolean => row.type === "synthetic" && row.text === REPORT_TEXT

/** Whether the host is about to call the model for nothing but our reports, as it does after a `/compact`. */
export function onlyReportsAreNew(rows: readonly Row[]): boolean {
  if (!rows.slice(-4).some(isReport)) return false
  const said = rows.filter((row) => isReport(row) || readFields(row))
  const before = said.findLast((row) => !isReport(row))
  if (before === said.at(-1)) return false
  if (before?.type === "compaction") return before.reason === "manual"
  return !before || (before.type === "assistant" && before.finish === "stop")
}

export function rawMessages(rows: readonly Row[], session: Reader = {}): (RawMessage | Message)[] {
  const covered = coveredFor(session)
  const sender = session.info?.subagent ? "parent" : "user"
  // A session that has never moved is in the plugin's own folder.
  let folder: string | undefined = rows.find((row) => row.type === "location-switched")?.previous?.location.directory
  return rows.flatMap((row) => {
    if (row.type === "location-switched") folder = row.location.directory
    return covered.get(row.id) ?? readFields(row, folder, sender) ?? []
  })
}

export const readRows = (rows: readonly Row[], tools: ToolRows, session: Reader = {}): Message[] =>
  readConversation(rawMessages(rows, session), tools, lastReadBy(session))

function readFields(row: Row, folder?: string, sender: Author = "user"): RawMessage | undefined {
  const user = { id: row.id, time: row.time.created, role: "user" } as const
  switch (row.type) {
    case "user": {
      const files = row.files ?? []
      const isText = ({ mime }: { mime: string }): boolean =>
        mime.startsWith("text/") || mime === "application/x-directory"
      const attached = files.filter(isText).map(({ data, name }): Text => {
        const text = Buffer.from(data, "base64").toString("utf8")
        return { text, author: "file", path: name && withSlashes(name) }
      })
      const skills = row.skills?.flatMap(({ text }) => (text === undefined ? [] : writtenBy("skill", text))) ?? []
      const media = files
        .filter((file) => !isText(file))
        .map(({ mime, data }) => ({ mime, url: `data:${mime};base64,${data}` }))
      const isGoal = row.metadata?.source === "goal"
      const own = writtenBy(isGoal ? "host" : row.metadata?.schedule ? "schedule" : sender, row.text)
      return { ...user, texts: [own, ...attached, ...skills], typed: isGoal ? objectiveIn(row.text) : undefined, media }
    }
    case "synthetic": {
      if (isReport(row)) return undefined
      // The host's reminders of a goal have no description.
      const setsGoal = row.metadata?.source === "goal" && row.description !== undefined
      return {
        ...user,
        texts: [writtenBy(authorOf(row), row.text)],
        typed: setsGoal ? objectiveIn(row.text) : undefined,
      }
    }
    case "skill":
      return { ...user, texts: [writtenBy("skill", row.text)] }
    // A "shell" row is never sent. The host sends a synthetic copy of it.
    case "compaction":
      return isCheckpoint(row) ? { ...user, texts: [writtenBy("host", row.summary)], checkpoint: true } : undefined
    case "assistant": {
      const { content, tokens, model } = row
      return {
        ...user,
        role: "assistant",
        texts: content.flatMap((part) => (part.type === "text" ? writtenBy("model", part.text) : [])),
        reasoning: content.flatMap((part) => (part.type === "reasoning" ? [part.text] : [])).join("\n"),
        signed: content.some((part) => part.type === "reasoning" && holdsClaudeSignature(part.native)) || undefined,
        calls: content.filter((part) => part.type === "tool").map((part) => ({ ...rawCall(part), folder })),
        // With no reasoning part, nothing of it is sent back.
        reasoningTokens: content.some(({ type }) => type === "reasoning") ? tokens?.reasoning : 0,
        reply: readReply(`${model.providerID}/${model.id}`, tokens),
      }
    }
    default:
      return undefined
  }
}

/** No field marks the word on the mode, so that goes by the host's own frame. */
function authorOf({ metadata, text }: Extract<Row, { type: "synthetic" }>): Author {
  if (metadata?.instruction) return "folderRules"
  if (metadata?.source === "shell" || metadata?.source === "subagent") return "tool"
  return !metadata?.source && /^<system-reminder>\nYou are (NO LONGER )?in Plan mode/.test(text) ? "mode" : "host"
}

/** The host escapes the objective, so it cannot close the host's element. */
const objectiveIn = (text: string): string | undefined =>
  cutElement(text, "untrusted_objective")
    .inside?.replaceAll("&lt;", "<")
    .replaceAll("&gt;", ">")
    .replaceAll("&amp;", "&")

/** A rule's denial has the same type as the user's refusal, and these words in place of their reason. */
const RULE_DENIAL = "Permission denied: "

function readRefusal({ type, message }: { type: string; message: string }): Pick<RawCall, "refused" | "said"> {
  if (type === "permission.rejected" && !message.startsWith(RULE_DENIAL)) return { refused: true, said: message }
  return { refused: type === "aborted" && message.startsWith("The user ") }
}

function rawCall({ id, name: tool, executed, state }: ToolRow): RawCall {
  const call = { id, tool, input: state.input }
  if (state.status !== "completed" && state.status !== "error") {
    return { ...call, failed: true, hostOwned: true, output: "interrupted" }
  }
  const content = state.content ?? []
  const texts = content.flatMap((part) => (part.type === "text" ? [part.text] : []))
  const media = content.flatMap((part): Media[] => (part.type === "file" ? [{ mime: part.mime, url: part.uri }] : []))
  const failed = state.status === "error"
  return {
    ...call,
    // A script that threw counts as completed.
    failed: failed || (tool === "execute" && state.metadata?.error === true),
    ...(failed ? readRefusal(state.error) : { said: readAnswers(state.metadata ?? {}) }),
    exitCode: typeof state.metadata?.exit === "number" ? state.metadata.exit : undefined,
    inner: readInnerCalls(state.metadata ?? {}),
    diff: readDiff(state.metadata),
    session: stringAt(state.metadata ?? {}, "sessionID"),
    carried: state.metadata?.dcp,
    media,
    hostOwned: executed === true,
    output: (failed ? [state.error.message, ...texts] : texts).join("\n"),
  }
}
