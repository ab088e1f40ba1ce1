// The report's arguments, the same on the command line and after /dcp report.
import { parseArgs } from "node:util"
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

/** Only a name that ends in .html is taken for the page, so that `--html export.json` cannot overwrite an export. */
const withPageName = (args: readonly string[]): string[] =>
  args.map((arg, index) =>
    arg === "--html" && !/\.html?$/i.test(args[index + 1] ?? "") ? `--html=${DEFAULT_PAGE}` : arg,
  )

function parseFlags(args: readonly string[]) {
  try {
    return parseArgs({ args: withPageName(args), options: FLAGS, allowPositionals: true })
  } catch (error) {
    throw new InputError(`${errorMessage(error).split(/\.\s/)[0]}. See --help.`)
  }
}

export function parseOptions(args: readonly string[]): ReportOptions {
  const { values, positionals: targets } = parseFlags(args)
  const { all, days, prices, ...rest } = values
  if (targets.length && (all || days !== undefined)) {
    throw new InputError("--all and --days choose among opencode's sessions, so they do not go with ids or files.")
  }
  const defaultDays = all ? undefined : DEFAULT_DAYS
  return {
    ...rest,
    targets,
    allProjects: all,
    days: days === undefined ? defaultDays : parseDays(days),
    prices: prices === undefined ? undefined : parsePrices(prices),
  }
}
