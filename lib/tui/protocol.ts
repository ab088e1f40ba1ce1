// What the server side and the terminal UI say to each other. They may run on different machines.

/** What the sidebar draws. Sizes are tokens. */
export interface Status {
  /** The latest request. */
  tokens: number
  /** The upper limit in force; 0 when the model's window is unknown. */
  limit: number
  /** The latest requests' sizes, oldest first. */
  sizes: number[]
  /** Net of rewrites, summaries and our own prompt, so either may be negative. `usd` is 0 on a model with no prices. */
  saved: { tokens: number; usd: number }
  blocks: number
  manual: boolean
}

export interface BlockRow {
  id: number
  topic: string
  origin: "model" | "digest" | "summarizer" | "extract" | "import"
  /** Only an active block can be restored, and only a restored one re-applied. */
  state: "active" | "restored" | "replaced" | "undone" | "compacted"
  /** The size of what it stands in for, and its own. */
  covered: number
  tokens: number
}

export type PanelRequest = { action: "list" } | { action: "show" | "restore" | "reapply"; block: number }

/** `text` is the summary for "show", else a one-line outcome. All text is already free of control characters. */
export interface PanelReply {
  blocks: BlockRow[]
  text: string
}

export interface Notice {
  text: string
  level: "info" | "warning"
  /** The answer to a command, which the user is waiting to read. */
  answer?: boolean
}

/**
 * opencode 1 has no plugin RPC. The status is in the session's `metadata.dcp.status`, and the panel runs the `dcp`
 * command with this prefix and a JSON `PanelRequest`; the response body is `{ info, parts, dcp: PanelReply }`.
 */
export const PANEL_PREFIX = "--panel "

const object = { type: "object" } as const

/**
 * opencode 2's RPC. Inputs and events all carry `sessionID`: `status` returns `{ status?: Status }`, `panel` takes
 * `request` and returns a `PanelReply`, the event `status` carries `status`, and the event `notice` is a `Notice`.
 */
export const RPC = {
  id: "opencode-dcp",
  methods: { status: { input: object, output: object }, panel: { input: object, output: object } },
  events: { status: { schema: object }, notice: { schema: object } },
} as const
