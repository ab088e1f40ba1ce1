// What the server side and the terminal UI say to each other. They may run on different machines.
import * as z from "zod/mini"

export const blockOrigin = z.enum(["model", "digest", "summarizer", "extract", "import"])
/** Only an active block can be restored, and only a restored one re-applied. */
const blockState = z.enum(["active", "restored", "replaced", "undone", "compacted"])

const count = z.number().check(z.nonnegative())

/** What the sidebar draws. Sizes are the provider's tokens. */
export const statusSchema = z.object({
  /** The latest request. */
  tokens: count,
  /** The upper limit in force; 0 when the model's window is unknown. */
  limit: count,
  /** The latest requests' sizes, oldest first. */
  sizes: z.array(count),
  /** Net of rewrites, summaries and our own prompt, so either may be negative. `usd` is 0 on a model with no prices. */
  saved: z.object({ tokens: z.number(), usd: z.number() }),
  blocks: count,
  manual: z.boolean(),
  off: z.boolean(),
  stubs: count,
  /** The share of the input bill that was saved. Unset until something has been pruned. */
  savedShare: z.optional(z.number()),
  /** Set if the provider has never reported a cache hit: the saving if it has a cache all the same. */
  ifCached: z.optional(z.object({ usd: z.number(), share: z.number() })),
  /** The provider reports no usage. */
  estimated: z.optional(z.boolean()),
  compactionsAvoided: count,
  /** The steps in which the model needed what had been pruned, and fetched it back. */
  refetches: count,
  /** What a batch could free now. Set only until something has been pruned. */
  ready: z.optional(count),
  /**
   * Until when, in milliseconds since 1970, the provider's cache holds the session, and the most that the next prompt
   * costs after that. `coldUsd` is 0 on a model with no prices. Unset where no cache is known to work.
   */
  cache: z.optional(z.object({ warmUntil: count, coldUsd: count })),
})

/** A line of the panel: a block, a stub, a brief, a part of the view, or a place where a search hit. */
const row = z.object({
  ref: z.string(),
  topic: z.string(),
  /** When and why it went; for a hit, the call that it is in. */
  note: z.string(),
  /**
   * "shown" is for what was never pruned, and "elsewhere" for a hit in another session. A "frame" is a part of the system
   * prompt, and a "group" stands for small stubs.
   */
  state: z.union([blockState, z.enum(["shown", "brief", "fetched", "frame", "group", "elsewhere"])]),
  /** The file that a pin on this row is for. */
  path: z.optional(z.string()),
  pinned: z.boolean(),
  /** The size of what it stands in for, and its own. */
  covered: count,
  tokens: count,
  /** The number of its first message, by which blocks and stubs are listed together. */
  position: count,
})

const blockRow = z.extend(row, { id: count, origin: blockOrigin })

export const TABS = ["pruned", "inView", "fetchedBack"] as const

/** In a query, this has the project's other sessions searched, and not the session itself. */
export const PROJECT_FLAG = "--project"

export function readQuery(query: string): { text: string; inProject: boolean } {
  const text = query.replace(new RegExp(`^${PROJECT_FLAG}(\\s+|$)|(?<!\\s)\\s+${PROJECT_FLAG}$`), "")
  return { text, inProject: text !== query }
}

/** With `query`, the reply also has the places where that text is. */
export const panelRequestSchema = z.object({
  action: z.enum(["list", "show", "restore", "reapply", "pin", "unpin", "drop", "note", "attach"]),
  ref: z.optional(z.string()),
  /** Of a note. */
  text: z.optional(z.string()),
  tab: z.optional(z.enum(TABS)),
  query: z.optional(z.string()),
})

/** `text` is the content for "show", else a one-line outcome. All text is already free of control characters. */
export const panelReplySchema = z.object({
  text: z.string(),
  blocks: z.array(blockRow),
  stubs: z.array(row),
  briefs: z.array(row),
  hits: z.optional(z.array(row)),
  /** Those of the request's tab, unless that is "pruned". */
  rows: z.optional(z.array(row)),
})

/** `text` is stored as the message `messageID` of the new session, `sessionID`. `report` is for the user. */
export const handoffSchema = z.object({
  from: z.string(),
  sessionID: z.string(),
  messageID: z.string(),
  text: z.string(),
  report: z.string(),
})

export const noticeSchema = z.object({
  text: z.string(),
  level: z.enum(["info", "warning"]),
  /** The answer to a command, which the user is waiting to read. */
  answer: z.optional(z.boolean()),
  /** Of an answer, for the terminal UI to confirm it by. */
  id: z.optional(z.string()),
  /** Of the answer to a handoff, for the terminal UI to open as a draft. */
  handoff: z.optional(handoffSchema),
})

export type BlockState = z.infer<typeof blockState>
export type Status = z.infer<typeof statusSchema>
export type Tab = (typeof TABS)[number]
export type Row = z.infer<typeof row>
export type BlockRow = z.infer<typeof blockRow>
export type PanelRequest = z.infer<typeof panelRequestSchema>
export type PanelReply = z.infer<typeof panelReplySchema>
export type Handoff = z.infer<typeof handoffSchema>
export type Notice = z.infer<typeof noticeSchema>

/**
 * opencode 1 has no plugin RPC. The status is in the session's `metadata.dcp.status`, and the panel runs the `dcp`
 * command with this prefix and a JSON `PanelRequest`; the response body is `{ info, parts, dcp: PanelReply }`.
 */
export const PANEL_PREFIX = "--panel "
/** The server tells opencode 1's terminals of a handoff by having them run a command: this, and a JSON `Handoff`. */
export const DRAFT_PREFIX = "dcp.draft "

const object = { type: "object" } as const

/**
 * opencode 2's RPC. Inputs and events all carry `sessionID`: `status` returns `{ status?: Status }`, `panel` takes
 * `request` and returns a `PanelReply`, `shown` takes the `id` of an answer, `handoff` takes `goal` and returns a
 * `Handoff` or `{ error }`, the event `status` carries `status`, and the event `notice` is a `Notice`.
 */
export const RPC = {
  id: "opencode-dcp",
  methods: {
    status: { input: object, output: object },
    panel: { input: object, output: object },
    handoff: { input: object, output: object },
    shown: { input: object, output: object },
  },
  events: { status: { schema: object }, notice: { schema: object } },
} as const

const STATE_LABELS: Record<Row["state"], string> = {
  active: "pruned",
  restored: "restored",
  replaced: "merged",
  undone: "undone",
  compacted: "compacted",
  shown: "in view",
  brief: "brief",
  fetched: "",
  frame: "always",
  group: "pruned",
  elsewhere: "elsewhere",
}

/** What the user is told of a row's state. */
export const stateLabel = ({ state, pinned }: Pick<Row, "state" | "pinned">): string =>
  pinned ? "pinned" : STATE_LABELS[state]
