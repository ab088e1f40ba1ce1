// What a call did, whichever tool it went through. hosts/reading/ works this out.

import type { Excerpt } from "./lines.ts"

export type FileChange = { path: string } & (
  | { kind: "write"; content: string }
  /** With `wholeLines`, `before` matches only from the start of a line to the end of one. */
  | { kind: "replace"; before: string; after: string; everywhere: boolean; wholeLines: boolean }
  /** A deletion, a move, or arguments that we do not understand. */
  | { kind: "other" }
)

export interface Read {
  kind: "read"
  /** Unset for a folder or an image. */
  excerpt?: Excerpt & { toEnd: boolean }
  /** The nested AGENTS.md text that opencode 1 attaches to a read, once per session. */
  instructions?: string
}

export interface Shell {
  kind: "shell"
  command: string
  /** Where the command ran, if the call names a folder. */
  folder?: string
  exitCode?: number
  /** The files that it printed, as `cat` does. */
  printed: readonly string[]
}

export interface Compress {
  kind: "compress"
  /** What the blocks that it made know the call by. It is kept in the call's metadata, which a host may not give us. */
  name?: string
  topic?: string
  /** What it stored beside its result: see ledger/carried.ts. */
  carried?: unknown
}

export type Action =
  | Read
  | Shell
  | Compress
  /** The changes that were asked for. A failed call made none. */
  | { kind: "change"; changes: readonly FileChange[] }
  | { kind: "search" | "subagent" | "fetch" | "plan" | "todo" | "answer" | "recall" | "other" }

/**
 * How far a call's effects go: to the files at most; to a server that it only asks; to the world beyond the files, as
 * a commit, a post or a deployment does; or we cannot tell.
 */
export type Effect = "local" | "fetch" | "outside" | "unknown"
