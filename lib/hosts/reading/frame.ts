// Splits what a host sends before the conversation into the parts that a user can do something about.

import { type EstimatedTokens, estimateTokens, sum } from "../../conversation/tokens.ts"
import type { FramePart } from "../../cost/calibration.ts"

/** Both hosts join their sections into one text, and word the start of each alike. */
const SECTION_EDGE = /^(?=Instructions from: |Skills provide specialized |Today's date: )|(?<=<\/available_skills>)/m

export function splitFrame(system: readonly string[], toolTokens: EstimatedTokens): FramePart[] {
  const sections = system.flatMap((text) => text.split(SECTION_EDGE))
  const named = sections.flatMap((text): FramePart[] => {
    const tokens = estimateTokens(text)
    const path = /^Instructions from: (.+)/.exec(text)?.[1]
    if (path) return [{ kind: "rules", path, tokens }]
    return text.includes("<available_skills>") ? [{ kind: "skills", tokens }] : []
  })
  const rest = sum(system, estimateTokens) - sum(named, ({ tokens }) => tokens)
  return [{ kind: "system", tokens: rest }, ...named, { kind: "tools", tokens: toolTokens }]
}
