// What a shell command does, by the programs that it runs. In doubt its effect is "unknown", which leaves a line.

import { forEachChild, parse, type SyntaxNode } from "unbash"
import { type Effect, type Shell, strongestEffect } from "../../conversation/action.ts"
import { oneLine } from "../../text/clip.ts"
import { withSlashes } from "./files.ts"

const words = (list: string): string => `(?:${list.trim().split(/\s+/).join("|")})`
const program = (pattern: string): string => String.raw`^${pattern}(?:\s|$)`

/** Programs that only run another. */
const WRAPPER = new RegExp(
  String.raw`^(?:\w+=\S* |timeout \S+ |${words("sudo env command xargs rtk npx bunx")} |(?:pnpm|uv|poetry|bundle) (?:exec|run) (?=\S*(?:test|lint|tsc|spec))|python3? -m )+`,
)
const CHECK_TASK = words("tests? lint build check typecheck type-check vet clippy")
const CHECK = new RegExp(
  [
    program(words("tsc jest vitest pytest mocha rspec eslint biome ruff mypy golangci-lint")),
    String.raw`^${words("npm pnpm yarn bun deno go cargo make mise just dotnet mvn gradle")} (?:-\S+ (?:[^\s-]\S* )?){0,4}(?:run )?${CHECK_TASK}(?:[\s:]|$)`,
  ].join("|"),
)
/** These take a list of tasks, and one that is no check may do anything. */
const RUNS_OTHER_TASKS = new RegExp(
  String.raw`^${words("make just mvn gradle")} (?:.* )?${CHECK_TASK}\S*(?: \S+)*? (?!${CHECK_TASK})\w[\w:-]*(?: |$)`,
)
const GIT = String.raw`git(?: -[Cc] \S+| --\S+)*`
const ONLY_LOOKS = new RegExp(
  [
    program(
      words(`cd ls cat head tail nl bat less grep rg ag find fd tree wc sort uniq cut tr awk sed jq yq diff cmp comm echo
      printf pwd which type file stat du df ps lsof date sleep test true false exit export set unset seq xxd od basename
      dirname realpath man read column \\[`),
    ),
    program(
      `${GIT} ${words(`status diff log show blame grep branch remote rev-parse rev-list ls-files ls-tree merge-base
      cat-file describe reflog add fetch check-ignore`)}`,
    ),
    String.raw`\s--help\b|^\S+ --version$`,
  ].join("|"),
)
const CHANGES_FILES = new RegExp(
  [
    program(words("tee mkdir mktemp rm rmdir cp mv touch chmod ln tar unzip prettier gofmt rustc gcc")),
    program(`${GIT} ${words("restore checkout switch stash worktree mv rm apply")}`),
    String.raw`^${words("npm pnpm yarn bun deno go cargo mise")} (?:run )?${words("fmt format install ci")}(?:[\s:]|$)`,
  ].join("|"),
)
/** How a program that otherwise only looks, or only checks, is told to write. */
const WRITE_FLAG = /^(?:sed|yq) (?:.* )?(?:-[a-zA-Z]*i|--in-?place)| (?:--fix|--write|-delete|-exec)\b/
const COMMITS = new RegExp(program(`${GIT} commit`))
/** These act beyond the files, and leave those as they are. */
const PUBLISHES = new RegExp(
  [
    program(`${GIT} ${words("commit push tag")}`),
    String.raw`^(?:gh|glab) \w+ ${words("create comment edit merge close reopen review delete ready run rerun cancel")}\b`,
  ].join("|"),
)
const ACTS = new RegExp(
  [
    program(`${GIT} ${words("merge rebase cherry-pick revert")}`),
    String.raw`^(?:\S+ ){0,3}\S*\b${words("deploy publish migrate release apply upload send")}\b`,
  ].join("|"),
)
const HTTP = /^(?:curl|gh api) /
const METHOD = /\s(?:-[a-zA-Z]*X|--method|--request)[ =]?(\w+)/
const SENDS_DATA = /\s(?:-[a-zA-Z]*[dFT]|--data\S*|--json|--form|--field|--input)\s|^gh .*\s-f\s/
const FETCHES = /^(?:(?:gh|glab) (?:api|search|\w+ (?:view|list|diff|status|checks|watch))|wget)\b/
const PRINTS = /^(?:cat|sed|head|tail|nl|bat) /

/** Only this much of a command is parsed, and this much of each program's arguments is matched. */
const LONGEST = { command: 20_000, program: 300 }

interface Program {
  /** Its name and arguments. One with a space in it is data, and stands as `''`. */
  line: string
  args: string[]
  /** Its words as they were typed. */
  typed: string[]
  /** Its output goes to a file, and so not to the model. */
  isDiverted: boolean
}

interface Script {
  programs: Program[]
  writesFile: boolean
  /** A job is left running, or a part could not be read. */
  isOpenEnded: boolean
}

function parseScript(command: string): Script {
  const script: Script = { programs: [], writesFile: false, isOpenEnded: command.length > LONGEST.command }
  const isToFile = (node: SyntaxNode): boolean =>
    node.type === "Redirect" && /^&?>[>|]?$/.test(node.operator) && !node.target?.value.startsWith("/dev/")

  function visit(node: SyntaxNode): void {
    if (node.type === "Statement" && node.background) script.isOpenEnded = true
    if (isToFile(node)) script.writesFile = true
    if (node.type === "Command" && node.name) {
      const args = node.args.flatMap((arg) => (arg.type === "Word" ? arg.value : []))
      const line = [node.name.value, ...args].map((word) => (/\s/.test(word) ? "''" : word)).join(" ")
      const typed = [node.name, ...node.args].flatMap((word) => (word.type === "Word" ? word.text : []))
      const isDiverted = node.redirects.some(isToFile)
      script.programs.push({ line: line.slice(0, LONGEST.program).replace(WRAPPER, ""), args, typed, isDiverted })
    }
    forEachChild(node, visit)
  }
  visit(parse(command.slice(0, LONGEST.command)))
  return script
}

function effectOf({ line, args }: Program): Effect {
  if (HTTP.test(line)) {
    const isQuery = args.includes("graphql") && !args.some((arg) => arg.includes("mutation"))
    const method = METHOD.exec(line)?.[1] ?? (SENDS_DATA.test(line) ? "POST" : "GET")
    return isQuery || /^(GET|HEAD)$/i.test(method) ? "fetch" : "outside"
  }
  if (ONLY_LOOKS.test(line) || CHANGES_FILES.test(line) || isOnlyCheck(line)) return "local"
  if (FETCHES.test(line)) return "fetch"
  return PUBLISHES.test(line) || ACTS.test(line) ? "outside" : "unknown"
}

const isOnlyCheck = (line: string): boolean => CHECK.test(line) && !RUNS_OTHER_TASKS.test(line)

const leavesFiles = ({ line }: Program): boolean =>
  (isOnlyCheck(line) || [ONLY_LOOKS, PUBLISHES, HTTP, FETCHES].some((kind) => kind.test(line))) &&
  !WRITE_FLAG.test(line)

const filesPrinted = ({ line, args, isDiverted }: Program): string[] =>
  PRINTS.test(line) && !isDiverted && !WRITE_FLAG.test(line) ? args.filter((arg) => /\.[a-z]\w{0,5}$/i.test(arg)) : []

function printsOnly(programs: readonly Program[]): Shell["printsOnly"] {
  const [only, other] = programs.filter(({ line }) => !line.startsWith("cd "))
  if (!only || other || filesPrinted(only).length !== 1) return undefined
  return /^cat \S+$/.test(only.line) ? "whole" : /^(head|tail|sed -n) /.test(only.line) ? "part" : undefined
}

/** Enough of an argument to know it by. */
const WORD_LENGTH = 48

/** The programs that may have acted outside the files. A long commit message must not hide the push after it. */
export const actingPart = (command: string): string =>
  parseScript(command)
    .programs.filter((one) => ["outside", "unknown"].includes(effectOf(one)))
    .map(({ typed }) => typed.map((word) => (/\s/.test(word) ? oneLine(word, WORD_LENGTH) : word)).join(" "))
    .join("; ")

type Reading = Pick<Shell, "isCheck" | "printsOnly" | "commits" | "mayWrite" | "printed" | "effect"> & {
  changesFolder: boolean
}

export function readCommand(command: string): Reading {
  const { programs, writesFile, isOpenEnded } = parseScript(command)
  const runs = (pattern: RegExp): boolean => programs.some(({ line }) => pattern.test(line))
  return {
    effect: strongestEffect([...programs.map(effectOf), isOpenEnded ? "unknown" : "local"]),
    isCheck: runs(CHECK),
    commits: runs(COMMITS),
    mayWrite: writesFile || isOpenEnded || !programs.every(leavesFiles),
    printed: programs.flatMap(filesPrinted).map(withSlashes),
    printsOnly: printsOnly(programs),
    changesFolder: runs(/^cd /),
  }
}
