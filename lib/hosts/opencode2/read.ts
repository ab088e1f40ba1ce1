// Reads opencode 2's stored messages. Its hooks' own messages have no times, which our keys need.

import type { RawCall } from "../../conversation/call.ts"
import type { Media } from "../../conversation/media.ts"
import type { Conversation, Message } from "../../conversation/message.ts"
import { isRecord } from "../../text/values.ts"
import { type RawMessage, readConversation, readReply } from "../reading/conversation.ts"
import { readDiff, stringAt } from "../reading/files.ts"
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

export function rawMessages(rows: readonly Row[]): RawMessage[] {
  // A session that has never moved is in the plugin's own folder.
  let folder: string | undefined = rows.find((row) => row.type === "location-switched")?.previous?.location.directory
  return rows.flatMap((row) => {
    if (row.type === "location-switched") folder = row.location.directory
    return readFields(row, folder) ?? []
  })
}

export const readRows = (rows: readonly Row[], tools: ToolRows, previous?: Conversation): Message[] =>
  readConversation(rawMessages(rows), tools, previous)

function readFields(row: Row, folder?: string): RawMessage | undefined {
  const user = { id: row.id, time: row.time.created, role: "user" } as const
  switch (row.type) {
    case "user": {
      const files = row.files ?? []
      const isText = ({ mime }: { mime: string }): boolean =>
        mime.startsWith("text/") || mime === "application/x-directory"
      const attached = files.filter(isText).map(({ data }) => Buffer.from(data, "base64").toString("utf8"))
      const skills = row.skills?.flatMap(({ text }) => text ?? []) ?? []
      const media = files
        .filter((file) => !isText(file))
        .map(({ mime, data }) => ({ mime, url: `data:${mime};base64,${data}` }))
      return { ...user, texts: [row.text, ...attached, ...skills], media, skill: skills.length > 0 }
    }
    case "synthetic":
      return isReport(row)
        ? undefined
        : { ...user, texts: [row.text], synthetic: true, instructions: Boolean(row.metadata?.instruction) }
    case "skill":
      return { ...user, texts: [row.text], skill: true }
    case "shell":
      return { ...user, texts: [`$ ${row.command}`, row.output?.output ?? ""], synthetic: true }
    case "compaction":
      return isCheckpoint(row) ? { ...user, texts: [row.summary], checkpoint: true } : undefined
    case "assistant": {
      const { content, tokens, model } = row
      return {
        ...user,
        role: "assistant",
        texts: content.flatMap((part) => (part.type === "text" ? [part.text] : [])),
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
    failed,
    refused: failed && (state.error.type === "permission.rejected" || state.error.message.startsWith("The user ")),
    exitCode: typeof state.metadata?.exit === "number" ? state.metadata.exit : undefined,
    inner: tool === "execute" ? innerCalls(state.metadata?.toolCalls) : undefined,
    diff: readDiff(state.metadata),
    session: stringAt(state.metadata ?? {}, "sessionID"),
    carried: state.metadata?.dcp,
    media,
    hostOwned: executed === true,
    output: (failed ? [state.error.message, ...texts] : texts).join("\n"),
  }
}

const innerCalls = (calls: unknown): RawCall["inner"] =>
  Array.isArray(calls) ? calls.filter(isRecord).map(({ tool, input }) => ({ tool: String(tool), input })) : []
