// A stored session in the form that a replay needs, the same for every host.
import type { Config } from "../config/schema.ts"
import { isOurs } from "../conversation/call.ts"
import { type Conversation, createMessage, type Message } from "../conversation/message.ts"
import type { ProviderTokens } from "../conversation/tokens.ts"
import { distinct } from "../text/values.ts"

/** Who wrote a reply, and the provider's count of it, hidden reasoning included. 0 if it was not counted. */
export interface Usage {
  /** "provider/model". */
  model: string
  output: ProviderTokens
}

export interface Prompt {
  kind: "prompt"
  message: Message
}

export interface Step extends Usage {
  kind: "step"
  agent?: string
  message: Message
}

/** One of the host's own compactions. Its message is the summary. */
export interface Compaction extends Usage {
  kind: "compaction"
  message: Message
  /** What the host sends from here on, in place of all that came before. */
  context: Conversation
  /** Set if the host hands its summariser a transcript, which no cache holds, with each result cut to this length. */
  resultLength?: number
  /** How many of the last messages the summariser is not given. */
  kept?: number
}

export type RecordedEvent = Prompt | Step | Compaction

export interface About {
  id: string
  title: string
  directory: string
  subagent: boolean
  /** The id of the session that ran it as a subagent. */
  parent?: string
  /** A pruning plugin was on, so the recorded model may not have seen all that is stored. */
  ranWithPlugin: boolean
  /** It starts at a compaction, because the host did not give what came before. */
  partial: boolean
}

export interface Recording extends About {
  /** The project's top folder, which the user's path patterns start from. */
  root: string
  /** The major version of the opencode that stored it. */
  host: 1 | 2
  /** When the session was made, or 0. It tells two sessions apart whose ids were redacted to one word. */
  created: number
  /** In the order of time. */
  events: RecordedEvent[]
  /** How many of the first events a fork copied from its parent, which is the session that paid for them. */
  copied: number
}

/** What decides which config files a session has. */
export type Whereabouts = Pick<Recording, "directory" | "root" | "host">

/** The config's `toolActions` there, without which the session's calls cannot be read. */
export type RowsAt = (place: Whereabouts) => Config["toolActions"]

export const modelsOf = ({ events }: Recording): string[] =>
  distinct(events.flatMap((event) => (event.kind === "prompt" ? [] : event.model)))

export const ownSteps = ({ events, copied }: Recording): Step[] =>
  events.slice(copied).filter((event) => event.kind === "step")

/** Leaves out the calls to a plugin's own tools, which a session with no plugin would not have had. */
export function createRecording(
  { parentID, ...about }: Omit<Recording, "events" | "copied" | "subagent" | "parent"> & { parentID?: string | null },
  recorded: readonly RecordedEvent[],
  isFork: boolean,
): Recording {
  const events = recorded.flatMap((event): RecordedEvent[] => {
    if (event.kind === "compaction") return [{ ...event, context: event.context.flatMap(withoutOurCalls) }]
    return withoutOurCalls(event.message).map((message) => ({ ...event, message }))
  })
  const calledPlugin = recorded.some(({ message }) => message.calls.some(isOurs))
  const copied = isFork ? events.findLastIndex(({ message }) => message.time < about.created) + 1 : 0
  const lineage = { subagent: Boolean(parentID), parent: parentID ?? undefined }
  return { ...about, ...lineage, ranWithPlugin: about.ranWithPlugin || calledPlugin, events, copied }
}

function withoutOurCalls(message: Message): Message[] {
  const calls = message.calls.filter((call) => !isOurs(call))
  if (calls.length === message.calls.length) return [message]
  return calls.length ? [createMessage({ ...message, calls }, message.key)] : []
}
