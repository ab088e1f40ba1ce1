// Who wrote a text. An adapter says so once, from the host's own fields, and never from what the text claims.

/** Each author, as the model is told of it. */
export const AUTHORS = {
  user: "the user",
  model: "the model",
  parent: "the agent that started this session",
  schedule: "a schedule",
  tool: "a tool",
  file: "an attached file",
  session: "another session",
  skill: "a skill",
  /** The host adds it only once. */
  folderRules: "a folder's AGENTS.md",
  mode: "opencode, on the mode",
  /** Also whatever no field tells the author of. */
  host: "opencode or a plugin",
} as const

export type Author = keyof typeof AUTHORS

export interface Text {
  text: string
  author: Author
  /** Of an attached file. */
  path?: string
}

/** What a passage was in the session that it came from. */
interface HandedOn {
  ref?: string
  /** Its kind on the list of what is carried. Unset for the account of where the work stood. */
  kind?: string
  /** Equal for a later fetch of the same thing. */
  call?: string
  /** As its element had them: see `pieceMarkup`. */
  answered?: string
  attached?: string
}

/** One piece of a message or a call: see passages.ts. */
export interface Passage extends Text {
  /** Names its source more closely than the author does: `read /shop/cart.ts`. */
  title?: string
  /** What it does to the file at `path`. A text that `replaces` is all of the file, and one that `shows` a part. */
  does?: "shows" | "replaces" | "changes" | "removes"
  /** Set if it came from another session with a handoff. */
  handedOn?: HandedOn
}

export const writtenBy = (author: Author, text: string): Text => ({ text, author })
