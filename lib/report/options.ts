// The report's arguments, the same on the command line and after /dcp report.
import { homedir } from "node:os"
import { resolve } from "node:path"
import { parseArgs } from "node:util"
import { tryStat } from "../config/places.ts"
import type { ProviderTokens } from "../conversation/tokens.ts"
import type { Prices } from "../cost/model.ts"
import type { Conditions } from "../replay/scene.ts"
import { errorMessage } from "../text/format.ts"

/** A fault in what the user passed, to be shown without a stack trace. */
export class InputError extends Error {}

export interface ReportOptions extends Pick<Conditions, "window" | "frame" | "prices"> {
  /** Session ids, export files and folders. With none, the host lists the sessions. */
  targets: string[]
  allProjects: boolean
  /** Unset for no limit. */
  days?: number
  /** Whether to replay under other settings too. */
  advice: boolean
  json: boolean
  /** Where to write the page. */
  html?: string
  opencode: string
  help: boolean
}

const DEFAULT_DAYS = 30
const LEAST_TOKENS = { window: 16_000, frame: 1000 }
const DEFAULT_PAGE = "dcp-report.html"

export const usage = (command: string): string => `Usage: ${command} [options] [SESSION_ID | EXPORT.json | FOLDER]...

Replays stored sessions with and without the plugin, and compares the bills.
With no argument it takes this project's last ${DEFAULT_DAYS} days. It calls no model.

  --all               Every project, and every date unless --days is given
  --days N            Sessions used in the last N days
  --prices I,O,R,W    Input, output, cache read and cache write, in dollars for
                      a million tokens, in place of each model's own prices
  --window N          Play both runs in a window of N tokens, such as 64000 or
                      64K, where opencode compacts whenever it is full
  --frame N           Take the system prompt and tools to be N tokens
  --no-advice         Do not try other settings, which takes most of the time
  --json              Print JSON in place of the table
  --html [FILE.html]  Also write a page with charts (${DEFAULT_PAGE})
  --opencode PATH     The opencode to ask, on the command line (opencode)`

const FLAGS = {
  all: { type: "boolean", default: false },
  days: { type: "string" },
  prices: { type: "string" },
  window: { type: "string" },
  frame: { type: "string" },
  "no-advice": { type: "boolean", default: false },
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

function parseTokens(flag: keyof typeof LEAST_TOKENS, text: string): ProviderTokens {
  const [, digits, unit = ""] = /^(\d+(?:\.\d+)?)([km]?)$/i.exec(text) ?? []
  const tokens = Math.round(Number(digits) * ({ k: 1e3, m: 1e6 }[unit.toLowerCase()] ?? 1))
  if (tokens >= LEAST_TOKENS[flag] && Number.isSafeInteger(tokens)) return tokens
  throw new InputError(`--${flag} takes ${LEAST_TOKENS[flag]} tokens or more, such as 64000 or 64K. It got "${text}".`)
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
  const { all, days, prices, window, frame, html, opencode, "no-advice": noAdvice, ...rest } = values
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
    advice: !noAdvice,
    allProjects: all,
    days: days === undefined ? defaultDays : parseDays(days),
    prices: prices === undefined ? undefined : parsePrices(prices),
    window: window === undefined ? undefined : parseTokens("window", window),
    frame: frame === undefined ? undefined : parseTokens("frame", frame),
  }
}
