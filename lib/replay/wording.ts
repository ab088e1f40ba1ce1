// What the table and the page both say.
import { basename } from "node:path"
import { formatMoney, formatTokens, plural } from "../text/format.ts"
import type { Figures } from "./compare.ts"
import type { Totals } from "./meter.ts"
import type { Harm } from "./needs.ts"
import type { Report, SessionReport } from "./report.ts"

export const LIMITS = [
  "A replay cannot know what the model would have done with the smaller view. It repeats its recorded steps, " +
    "never calls compress, and fetches again only the least that would do. Real models fetch more.",
  "Sizes are estimates, the cache is simulated, and summaries are filler. Whether a task gets solved is not measured.",
]

export const COLUMNS = ["Without", "With", "Change", "Peak context", "Refetched"]

/** Its title, unless that does not tell it from the others. */
export function sessionName({ title, source }: SessionReport, { sessions }: Report): string {
  const isUnique = title && sessions.filter((other) => other.title === title).length === 1
  return isUnique ? title : basename(source)
}

const isPriced = ({ without }: Figures): boolean => without.usd > 0

/** Dollars, or tokens where there is no price. */
function measure(figures: Figures): { before: number; after: number; format(amount: number): string } {
  const amount = ({ usd, inputTokens, outputTokens }: Totals): number =>
    isPriced(figures) ? usd : inputTokens + outputTokens
  const format = isPriced(figures) ? formatMoney : (tokens: number) => `${formatTokens(tokens)} tok`
  return { before: amount(figures.without), after: amount(figures.with), format }
}

export function isLoss(figures: Figures): boolean {
  const { before, after } = measure(figures)
  return after > before
}

function percent(before: number, after: number): string {
  const size = Math.abs(after / before - 1) * 100
  return `${size.toFixed(size < 1 ? 1 : 0)}%`
}

/** One cell for each of `COLUMNS`. */
export function cells(figures: Figures): string[] {
  const { before, after, format } = measure(figures)
  return [
    format(before),
    format(after),
    isLoss(figures) ? `${percent(before, after)} loss` : `-${percent(before, after)}`,
    `${formatTokens(figures.without.peakTokens)} → ${formatTokens(figures.with.peakTokens)}`,
    `${figures.harm.steps} of ${figures.steps}`,
  ]
}

export function verdict({ total }: Report): string {
  const { before, after, format } = measure(total)
  const size = Math.abs(before - after)
  const amount = isPriced(total) ? format(size) : `${formatTokens(size)} tokens`
  const outcome = isLoss(total) ? `cost ${amount} more, a loss of` : `saved ${amount}, or`
  return `On ${plural(total.sessions, "session")}, the plugin would have ${outcome} ${percent(before, after)}.`
}

export function harmLine({ total }: Report): string {
  const { harm, steps } = total
  if (!harm.steps) return "With the plugin, no step had to fetch anything again."
  const price = harm.refetchUsd ? ` (${formatMoney(harm.refetchUsd)} for the extra requests)` : ""
  const kinds = "since they were starved or made a blind edit"
  return `With the plugin, ${harm.steps} of ${plural(steps, "step")} had to fetch something again, ${kinds}. That is in the bill${price}.`
}

export const HARM_COLUMNS = ["Without", "With", "Of"]

/** The kinds of harm, each with a cell for each of `HARM_COLUMNS`. The names are those of the JSON and the manual. */
export function harmRows({ harm, harmWithout, steps }: Figures): { name: string; cells: string[]; meaning: string }[] {
  const row = (name: string, kind: keyof Harm, of: number, meaning: string) => ({
    name,
    cells: [harmWithout[kind], harm[kind], of].map(String),
    meaning,
  })
  return [
    row("Starved steps", "starved", steps, "used three or more names that had left the view"),
    row("Blind edits", "blindEdits", harm.edits, "quoted lines that had left the view"),
    row("Adrift steps", "adrift", harm.briefed, "had their ticket, plan or review out of view"),
  ]
}

interface Mark {
  sign: string
  label: string
  meaning: string
  applies(session: SessionReport): boolean
}

const MARKS: Mark[] = [
  {
    sign: "*",
    label: "ran with the plugin on",
    meaning: 'Ran with the plugin on. "Without" is what the same steps would have cost, not what was paid.',
    applies: ({ ranWithPlugin }) => ranWithPlugin,
  },
  {
    sign: "†",
    label: "since its last compaction",
    meaning: "Only since its last compaction, which is all that opencode 2 shows a plugin. The command line reads all.",
    applies: ({ partial }) => partial,
  },
  { sign: "‡", label: "fork", meaning: "A fork, counted from where it left its parent.", applies: ({ fork }) => fork },
  { sign: "↳", label: "subagent", meaning: "A subagent's session.", applies: ({ subagent }) => subagent },
]

export const marksOn = (...sessions: SessionReport[]): Mark[] => MARKS.filter(({ applies }) => sessions.some(applies))

/** What the reader must know about this report in particular. */
export function notes({ sessions, skipped, warnings }: Report): string[] {
  const unpriced = new Set(sessions.flatMap(({ models }) => models.flatMap(({ name, priced }) => (priced ? [] : name))))
  const noPrice =
    `No price for ${[...unpriced].join(", ")}, so those steps count in tokens and add no dollars. ` +
    "Tokens overstate a saving where a cache makes them cheap: --prices gives dollars."
  return [
    ...(unpriced.size ? [noPrice] : []),
    ...warnings,
    ...sessions.flatMap((session) => session.warnings.map((warning) => `${session.source}: ${warning}`)),
    ...skipped.map(({ source, reason }) => `Skipped ${source}: ${reason}`),
  ]
}

export const nothingReplayed = ({ skipped }: Report): string =>
  skipped.length ? "No session could be replayed." : "No sessions were found. --all takes every project and date."
