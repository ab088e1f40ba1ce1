// What a call did, whichever tool it went through. hosts/reading/ works this out.

import type { Excerpt } from "./lines.ts"

export type FileChange = { path: string } & (
  | { kind: "write"; content: string }
  /** With `wholeLines`, `before` matches only from the start of a line to the end of one. */
  | { kind: "replace"; before: string; after: string; everywhere: boolean; wholeLines: boolean }
  | { kind: "delete" }
  | { kind: "move"; to: string }
  /** Arguments that we do not understand, or the place that a file was moved to. */
  | { kind: "other" }
)

/** By the host's own diff, which is of the files as the formatter left them. */
export interface LineCounts {
  added: number
  removed: number
}

export interface Read {
  kind: "read"
  /** Unset for a folder or an image. */
  excerpt?: Excerpt & { toEnd: boolean; hasCutLines: boolean }
  /** The nested AGENTS.md text that opencode 1 attaches to a read, once per session. */
  instructions?: string
}

export interface Shell {
  kind: "shell"
  command: string
  /** Where the command ran, if that is not the session's own folder. */
  folder?: string
  exitCode?: number
  effect: Effect
  /** It ran tests, a build or a linter. */
  isCheck: boolean
  /** It made a git commit, if it went through. */
  commits: boolean
  /** It is not known to leave the files as they were. */
  mayWrite: boolean
  /** The files that it printed, as `cat` does. */
  printed: readonly string[]
  /** Set if its output is nothing but one file, or a part of it. */
  printsOnly?: "whole" | "part"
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
  | { kind: "change"; changes: readonly FileChange[]; diff?: LineCounts }
  /** With the id of the subagent's session, where the host gives it. */
  | { kind: "subagent"; session?: string }
  /** With `items` if the call wrote the list. */
  | { kind: "todo"; items?: readonly { text: string; status: string }[] }
  | { kind: "search" | "fetch" | "skill" | "plan" | "answer" | "recall" | "load" | "other" }

/**
 * How far a call's effects go: to the files at most; to a server that it only asks; to the world beyond the files, as
 * a commit, a post or a deployment does; or we cannot tell.
 */
export type Effect = "local" | "fetch" | "outside" | "unknown"

const STRONGEST_FIRST: readonly Effect[] = ["outside", "unknown", "fetch", "local"]

export const strongestEffect = (effects: readonly Effect[]): Effect =>
  STRONGEST_FIRST.find((effect) => effects.includes(effect)) ?? "unknown"
