import { estimateTokens } from "../conversation/tokens.ts"

const ERROR = /FAILED: .{1,160}/gu
const WORD = /[\w@~./\\:-]{4,200}/g
const QUOTED = /`([^`\n]{3,80})`/gu
const PATH = /[\\/].*\.\w{1,8}$|^[\w-]{2,}\.(?:[cm]?[jt]sx?|py|rs|go|java|rb|c|h|cpp|cs|jsonc?|ya?ml|toml|md|sql|sh)$/
const IDENTIFIER = /^[a-z]+[A-Z]\w+$|^[A-Za-z][A-Za-z\d]*_\w+$/

/** The errors, paths and identifiers in `source`, in that order, and the latest of each kind first. */
function factsIn(source: string): string[] {
  const words = (source.match(WORD) ?? []).map((word) => word.replace(/[.:]+$/, "")).reverse()
  return [
    ...new Set([
      ...(source.match(ERROR) ?? []).reverse(),
      ...words.filter((word) => PATH.test(word)),
      ...[...source.matchAll(QUOTED)].map(([quoted]) => quoted).reverse(),
      ...words.filter((word) => IDENTIFIER.test(word)),
    ]),
  ]
}

/** Appends what `summary` dropped from `source`, as far as `budget` tokens allow. */
export function withDroppedFacts(summary: string, source: string, budget: number): string {
  const dropped: string[] = []
  let room = budget
  for (const fact of factsIn(source)) {
    if (summary.includes(fact.replace(/^FAILED: |`/g, ""))) continue
    room -= estimateTokens(fact) + 1
    if (room < 0) break
    dropped.push(fact)
  }
  return dropped.length ? `${summary}\n\nAlso came up:\n${dropped.join("\n")}` : summary
}
