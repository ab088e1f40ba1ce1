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

export const writtenBy = (author: Author, text: string): Text => ({ text, author })
