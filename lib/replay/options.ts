// The report's arguments, the same on the command line and after /dcp report.
import { homedir } from "node:os"
import { resolve } from "node:path"
import { parseArgs } from "node:util"
import { tryStat } from "../config/places.ts"
import type { Prices } from "../cost/model.ts"
import { errorMessage } from "../text/format.ts"

/** A fault in what the user passed, to be shown without a stack trace. */
export class InputError extends Error {}

export interface ReportOptions {
  /** Session ids, export files and folders. With none, the host lists the sessions. */
  targets: string[]
  allProjects: boolean
  /** Unset for no limit. */
  days?: number
  prices?: Prices
  json: boolean
  /** Where to write the page. */
  html?: string
  opencode: string
  help: boolean
}

const DEFAULT_DAYS = 30
const DEFAULT_PAGE = "dcp-report.html"

export const usage = (command: string): string => `Usage: ${command} [options] [SESSION_ID | EXPORT.json | FOLDER]...

Replays stored sessions with and without the plugin, and compares the bills.
With no argument it takes this project's last ${DEFAULT_DAYS} days. It calls no model.

  --all               Every project, and every date unless --days is given
  --days N            Sessions used in the last N days
  --prices I,O,R,W    Input, output, cache read and cache write, in dollars for
                      a million tokens, in place of each model's own prices
  --json              Print JSON in place of the table
  --html [FILE.html]  Also write a page with charts (${DEFAULT_PAGE})
  --opencode PATH     The opencode to ask, on the command line (opencode)`

const FLAGS = {
  all: { type: "boolean", default: false },
  days: { type: "string" },
  prices: { type: "string" },
  json: { type: "boolean", default: false },
  html: { type: "string" },
  opencode: { type: "string", default: "opencode" },
  help: { type: "boolean", short: "h", default: false },
} as const

const DECIMAL = /^\s*\$?(\d+\.?\d*|\.\d+)\s*$/

function parsePrices(text: string): Prices {
  const numbers = text.split(",").map((part) => Number(DECIMAL.exec(part)?.[1]))
  const [input = 0, output = 0, cacheRead = 0, cacheWrite = 0] = numbers
  if (numbers.length !== 4 || numbers.some(Number.isNaN) || input === 0) {
    const rule = "four numbers, input,output,read,write, with input above 0, such as 3,15,0.3,3.75"
    throw new InputError(`--prices takes ${rule}. It got "${text}".`)
  }
  return { input, output, cacheRead, cacheWrite }
}

function parseDays(text: string): number {
  if (!(Number(text) > 0)) throw new InputError(`--days takes a number above 0. It got "${text}".`)
  return Number(text)
}

/** No shell expands `~` after an equals sign, or inside opencode. */
const expandHome = (path: string): string => path.replace(/^~(?=[/\\]|$)/, homedir)

/** The page's name may be left out, so `--html` can be followed by another option or by an input. */
const isPageName = (word: string | undefined, directory: string): boolean =>
  word !== undefined &&
  !/^-|\.json$|^ses_[\w-]+$/i.test(word) &&
  (/\.html?$/i.test(word) || !tryStat(resolve(directory, expandHome(word)))?.isDirectory())

function parseFlags(words: readonly string[], directory: string) {
  const args = words.map((word, index) =>
    word === "--html" && !isPageName(words[index + 1], directory) ? `--html=${DEFAULT_PAGE}` : word,
  )
  try {
    return parseArgs({ args, options: FLAGS, allowPositionals: true })
  } catch (error) {
    throw new InputError(`${errorMessage(error).split(/\.\s/)[0]}. See --help.`)
  }
}

/** `directory` is what relative paths start from. */
export function parseOptions(args: readonly string[], directory = "."): ReportOptions {
  const { values, positionals: targets } = parseFlags(args, directory)
  const { all, days, prices, html, opencode, ...rest } = values
  if (html === "") throw new InputError("--html got an empty name.")
  if (targets.length && (all || days !== undefined)) {
    throw new InputError("--all and --days choose among opencode's sessions, so they do not go with ids or files.")
  }
  const defaultDays = all ? undefined : DEFAULT_DAYS
  return {
    ...rest,
    targets: targets.map(expandHome),
    html: html && expandHome(html),
    opencode: expandHome(opencode),
    allProjects: all,
    days: days === undefined ? defaultDays : parseDays(days),
    prices: prices === undefined ? undefined : parsePrices(prices),
  }
}
