// A conversation from a hook's own messages, for when the host does not give its stored ones. They have no times to
// make keys from, so each takes the key that the ledger has for its id. That is enough to hide what is covered.

import { writtenBy } from "../../conversation/authors.ts"
import { keyCall } from "../../conversation/keys.ts"
import type { Conversation } from "../../conversation/message.ts"
import { keyOfID, type Ledger } from "../../ledger/ledger.ts"
import { COMPRESS } from "../../prompts.ts"
import { type RawMessage, readMessage } from "../reading/conversation.ts"
import type { ToolRows } from "../reading/tools.ts"
import { groupSteps, type HookMessage } from "./write.ts"

export function readUnstored(messages: readonly HookMessage[], ledger: Ledger, tools: ToolRows): Conversation {
  const list = groupSteps(messages).flatMap(([head, ...results]) => readFields(head, results, ledger) ?? [])
  // A fork's ids are new, so there a step goes by its call, and any other message by the one before it.
  const keys = ledger.unbound ? ledger.messages.keys() : []
  let position = -1
  return list.map((fields) => {
    const ending = `${fields.role[0]}${keyCall(fields)}`
    const isAlike = (key: string, index: number): boolean =>
      index > position && key.replace(/^\d+|#\d+$/g, "") === ending
    const found = fields.calls?.length
      ? keys.findIndex(isAlike)
      : isAlike(keys[position + 1] ?? "", position + 1)
        ? position + 1
        : -1
    if (found >= 0) position = found
    return readMessage(fields, keyOfID(ledger, fields.id) ?? keys[found] ?? `unknown ${fields.id}`, tools)
  })
}

function readFields(
  { id, role, content, metadata }: HookMessage,
  results: readonly HookMessage[],
  ledger: Ledger,
): RawMessage | undefined {
  if (id === undefined || (role !== "user" && role !== "assistant")) return undefined
  const outcomes = [...content, ...results.flatMap((message) => message.content)].filter(({ result }) => result)
  const calls = content
    .filter(({ type }) => type === "tool-call")
    .map(({ id = "", name = "", input }) => {
      const { type, value } = outcomes.find((outcome) => outcome.id === id)?.result ?? {}
      const output = typeof value === "string" ? value : JSON.stringify(value ?? "")
      const carried = name === COMPRESS ? { call: callThatMade(output, ledger) } : undefined
      return { id, tool: name, input, output, failed: type === "error", carried }
    })
  // A hook's message does not say who wrote it.
  const author = role === "user" ? "host" : "model"
  const texts = content.flatMap((part) => (part.type === "text" ? writtenBy(author, part.text ?? "") : []))
  return { id, role, time: 0, texts, calls, checkpoint: typeof metadata?.recent === "string" }
}

/** The name of a compress call is in its metadata, which a hook does not get. Its result names its blocks. */
const callThatMade = (result: string, { decisions }: Ledger): string | undefined =>
  decisions.blocks.get(Number(/\bb(\d+)/.exec(result)?.[1]))?.call
