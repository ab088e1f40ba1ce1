// How far a shell command's effects go, by the programs that it runs. In doubt it is "unknown".

import type { Effect } from "../../conversation/action.ts"

const words = (list: string): string => `(?:${list.trim().split(/\s+/).join("|")})`

/** What may stand before the program: variables, shell keywords, and programs that only run another. */
const LEAD = new RegExp(
  String.raw`^(?:[({!\s]|\w+=\S*\s|timeout \S+\s|${words("sudo time env command xargs rtk npx bunx if then else do while")}\s|(?:pnpm|uv|poetry|bundle) (?:exec|run) (?=\S*(?:test|lint|tsc|spec))|python3? -m )+`,
)

const CHECK = new RegExp(
  [
    String.raw`^${words("tsc jest vitest pytest mocha rspec eslint biome ruff mypy golangci-lint")}(?:\s|$)`,
    String.raw`^${words("npm pnpm yarn bun deno go cargo make mise just dotnet mvn gradle")} (?:-\S+ (?:[^\s-]\S* )?){0,4}(?:run )?${words("tests? lint build check typecheck type-check vet clippy")}(?:[\s:]|$)`,
  ].join("|"),
)

const LOCAL = new RegExp(
  [
    String.raw`^${words(`cd ls cat head tail nl bat less grep rg ag find fd tree wc sort uniq cut tr awk sed jq yq diff cmp
      comm echo printf pwd which type file stat du df ps lsof date sleep test true false exit export set unset seq tee xxd od
      basename dirname realpath mkdir mktemp rm rmdir cp mv touch chmod ln tar unzip for done fi man read column \\[ \\}
      prettier gofmt rustc gcc`)}(?:\s|$)`,
    String.raw`^git(?: -[Cc] \S+| --\S+)* ${words(`status diff log show blame grep branch remote rev-parse rev-list ls-files
      ls-tree merge-base cat-file describe reflog add restore checkout switch stash fetch worktree mv rm apply check-ignore`)}\b`,
    String.raw`^${words("npm pnpm yarn bun deno go cargo mise")} (?:run )?${words("fmt format install ci")}(?:[\s:]|$)`,
    CHECK.source,
    String.raw`\s--(?:help|version)\b|^#|^\w+=\S*$|^\W*$`,
  ].join("|"),
)

const OUTSIDE = new RegExp(
  [
    String.raw`^git\b.* ${words("commit push merge rebase cherry-pick revert tag")}(?:\s|$)`,
    String.raw`^(?:gh|glab) \w+ ${words("create comment edit merge close reopen review delete ready run rerun cancel")}\b`,
    String.raw`^(?:curl|gh api)\b.*\s(?:(?:-X|--method|--request) ?(?!GET)|(?:-[dfFT]|--data\S*|--json|--field|--input)\s)`,
    String.raw`^(?:\S+ ){0,3}\S*\b${words("deploy publish migrate release apply upload send")}\b`,
  ].join("|"),
)

const FETCH = /^(?:(?:gh|glab) (?:api|search|\w+ (?:view|list|diff|status|checks|watch))|curl|wget)\b/

const STRONGEST_FIRST: readonly Effect[] = ["outside", "unknown", "fetch", "local"]
const LONGEST_COMMAND = 20_000

/** The simple commands in a command line. What is quoted, or fed in as a here-document, is data. */
const programsIn = (command: string): string[] =>
  command
    .slice(0, LONGEST_COMMAND)
    .replace(/<<-?\s*(['"]?)(\w+)\1([^\n]*)[\s\S]*?(?:\n\s*\2\b|$)/g, "$3")
    .replace(/'[^']*'|"(?:[^"\\]|\\[\s\S])*"/g, "''")
    .replace(/\\[\s\S]|\d?>&\d|&>/g, " ")
    .split(/&&|[|;\n`)]|\$\(/)
    .map((part) => part.replace(LEAD, "").trim().slice(0, 300))

export const runsCheck = (command: string): boolean => programsIn(command).some((program) => CHECK.test(program))

export function effectOfCommand(command: string): Effect {
  const effects = programsIn(command).map((program): Effect => {
    // A job that is left running in the background outlives its call.
    if (LOCAL.test(program)) return program.includes("&") ? "unknown" : "local"
    return OUTSIDE.test(program) ? "outside" : FETCH.test(program) ? "fetch" : "unknown"
  })
  // Only the start of a longer command was looked at.
  if (command.length > LONGEST_COMMAND) effects.push("unknown")
  return STRONGEST_FIRST.find((effect) => effects.includes(effect)) ?? "unknown"
}

/** A tool that we have no row for goes by the verb in its name. */
export function effectOfTool(name: string): Effect {
  const spaced = name.replace(/([a-z])([A-Z])|[_.-]/g, "$1 $2").toLowerCase()
  if (/\b(create|post|send|add|update|delete|remove|merge|deploy|publish|start|write|set)\b/.test(spaced))
    return "outside"
  return /(\b(get|list|read|load|view|fetch|find|query)|search)\b/.test(spaced) ? "fetch" : "unknown"
}
