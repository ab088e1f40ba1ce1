import { join } from "node:path"
import { configFolders, type Surroundings } from "./places.ts"
import { tryRead } from "./read.ts"

const PROMPT_NAMES = [
  "system",
  "compress-range",
  "compress-message",
  "context-limit-nudge",
  "turn-nudge",
  "iteration-nudge",
  "summarizer",
] as const

export type PromptName = (typeof PROMPT_NAMES)[number]
export type Overrides = Partial<Record<PromptName, string>>

const OPENING = "<dcp-system-reminder>"
const CLOSING = "</dcp-system-reminder>"
const FENCED_LINE = /^[ \t]*\/\/.*\/\/[ \t]*$\n?/gm

/** Not a regular expression, which would take quadratic time on many openings with no closing. */
function withoutSpans(text: string, opening: string, closing: string): string {
  let kept = ""
  let from = 0
  for (;;) {
    const start = text.indexOf(opening, from)
    const end = start < 0 ? -1 : text.indexOf(closing, start + opening.length)
    if (end < 0) return kept + text.slice(from)
    kept += text.slice(from, start)
    from = end + closing.length
  }
}

/** Empty for a half-wrapped text, which was probably cut short. */
function unwrap(text: string): string {
  const opens = text.startsWith(OPENING)
  if (opens !== text.endsWith(CLOSING)) return ""
  return opens ? text.slice(OPENING.length, -CLOSING.length).trim() : text
}

function clean(name: PromptName, raw: string): string {
  const sections = name === "system" ? ["manual", "subagent"] : []
  const uncommented = withoutSpans(raw, "<!--", "-->").replace(FENCED_LINE, "")
  const text = sections.reduce((rest, tag) => withoutSpans(rest, `<${tag}>`, `</${tag}>`), uncommented)
  return unwrap(text.replace(/\n{3,}/g, "\n\n").trim())
}

const overridePath = (folder: string, name: PromptName): string =>
  join(folder, "dcp-prompts", "overrides", `${name}.md`)

export const overridePaths = (surroundings: Surroundings): string[] =>
  configFolders(surroundings).flatMap((folder) => PROMPT_NAMES.map((name) => overridePath(folder, name)))

/** The user's own prompt texts. For each, the usable file in the most specific folder wins. */
export function loadOverrides(surroundings: Surroundings): Overrides {
  const overrides: Overrides = {}
  for (const folder of configFolders(surroundings)) {
    for (const name of PROMPT_NAMES) {
      const text = clean(name, tryRead(overridePath(folder, name)))
      if (text) overrides[name] = text
    }
  }
  return overrides
}
