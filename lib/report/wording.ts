// What the table and the page both say of the figures.
import { basename } from "node:path"
import type { Figures } from "../replay/figures.ts"
import type { Totals } from "../replay/meter.ts"
import type { Harm } from "../replay/needs.ts"
import type { Parts } from "../replay/parts.ts"
import { oneLine } from "../text/clip.ts"
import { formatDate, formatTokens, plural } from "../text/format.ts"
import type { Report, SessionReport } from "./report.ts"

export const LIMITS = [
  "A replay cannot know what the model would have done with the smaller view. It repeats its recorded steps, " +
    "never calls compress, and fetches again only the least that would do. Real models fetch more.",
  "Sizes are estimates, and summaries are filler. The cache is hit and lost where the provider reported so, " +
    "and is simulated elsewhere. Whether a task gets solved is not measured.",
]

export const COLUMNS = ["Saved", "Without", "With", "Change", "Peak context", "Refetched"]

/** Empty for an export that has no times. */
export const lastDay = ({ ended }: SessionReport): string => (ended > 0 ? formatDate(ended, "day") : "")

/** Its title. Where another session of that day has the same, its id or its file's name follows. */
export function sessionName(session: SessionReport, { sessions }: Report, length = 200): string {
  const { title, source } = session
  if (!title) return basename(source)
  const isTwin = (other: SessionReport): boolean =>
    other !== session && other.title === title && lastDay(other) === lastDay(session)
  return `${oneLine(title, length)}${sessions.some(isTwin) ? ` (${basename(source)})` : ""}`
}

export const withSubagents = (session: SessionReport): SessionReport[] => [
  session,
  ...session.subagents.flatMap(withSubagents),
]

/** The plugin took nothing in it, so its only effect was the size of its own prompt. */
export const isQuiet = (session: SessionReport): boolean =>
  !session.harm.steps &&
  session.with.summaries === session.without.summaries &&
  withSubagents(session).every(({ batches }) => !batches.length)

export const quietName = (count: number): string => `${plural(count, "session")} in which nothing was pruned`

const isPriced = ({ without }: Figures): boolean => without.usd > 0

/** Always to the cent, so that amounts compare at a glance. */
export const dollars = (usd: number): string => (usd > 0 && usd < 0.005 ? "<$0.01" : `$${usd.toFixed(2)}`)

const tokens = (count: number): string => `${formatTokens(count)} tokens`

/** A loss is called one, since a minus sign is easily missed. */
export const gainOrLoss = (saved: number, format = dollars): string =>
  `${format(Math.abs(saved))}${saved < 0 ? " loss" : ""}`

/** Dollars, or tokens where there is no price. */
export function measure(figures: Figures): { before: number; after: number; parts: Parts; format: typeof dollars } {
  const { without, with: pruned, savedUsdBy, savedTokensBy } = figures
  if (isPriced(figures)) return { before: without.usd, after: pruned.usd, parts: savedUsdBy, format: dollars }
  const all = ({ inputTokens, outputTokens }: Totals): number => inputTokens + outputTokens
  return { before: all(without), after: all(pruned), parts: savedTokensBy, format: tokens }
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
    gainOrLoss(before - after, format),
    format(before),
    format(after),
    `${percent(before, after)} ${isLoss(figures) ? "more" : "less"}`,
    `${formatTokens(figures.without.peakTokens)} → ${formatTokens(figures.with.peakTokens)}`,
    `${figures.harmWithout.steps} → ${figures.harm.steps} of ${figures.steps}`,
  ]
}

const savedOrCost = (usd: number): string => (usd < 0 ? `cost ${dollars(-usd)} more` : `saved ${dollars(usd)}`)

export function verdict({ total }: Report): string {
  const { before, after, format } = measure(total)
  const { sessions, steps, pricedSteps, uncountedSteps, savedUsd, savedUsdIfCached } = total
  const start = `On ${plural(sessions, "session")}, the plugin would have`
  const isPartly = isPriced(total) && pricedSteps < steps
  const cover = isPartly ? `, on the ${pricedSteps} of ${plural(steps, "step")} that have a price` : ""
  if (savedUsdIfCached !== undefined) {
    return `${start} ${savedOrCost(savedUsd)} if the provider has no cache, or ${savedOrCost(savedUsdIfCached)} if it has one${cover}.`
  }
  const size = Math.abs(before - after)
  const about = uncountedSteps > steps / 2 ? "about " : ""
  const amount = about + format(size)
  const outcome = isLoss(total) ? `cost ${amount} more, a loss of` : `saved ${amount}, or`
  return `${start} ${outcome} ${percent(before, after)}${cover}.`
}

/** Stands beside the saving. */
export function harmLine({ total: { harm, harmWithout, steps } }: Report): string {
  const refetched = `${harm.steps} of ${plural(steps, "step")} had to fetch something again, against ${harmWithout.steps} without it`
  const adrift = `${harm.adrift} lacked their ticket or plan, against ${harmWithout.adrift}`
  return `With the plugin, ${refetched}${harm.adrift || harmWithout.adrift ? `; ${adrift}` : ""}. Fetching is in the bill.`
}

/** The names are those of the JSON and the manual. */
export const HARMS = [
  { kind: "starved", name: "Starved steps", meaning: "used three or more names that had left the view" },
  { kind: "blindEdits", name: "Blind edits", meaning: "quoted lines that had left the view" },
  { kind: "adrift", name: "Adrift steps", meaning: "had their ticket, plan or review out of view" },
] as const satisfies readonly { kind: keyof Harm; name: string; meaning: string }[]

export const HARM_COLUMNS = ["Without", "With", "Of"]

/** The kinds of harm, each with a cell for each of `HARM_COLUMNS`. */
export function harmRows({ harm, harmWithout, steps }: Figures): { name: string; cells: number[]; meaning: string }[] {
  const outOf = { starved: steps, blindEdits: harm.edits, adrift: harm.briefed }
  return HARMS.map(({ kind, name, meaning }) => ({
    name,
    meaning,
    cells: [harmWithout[kind], harm[kind], outOf[kind]],
  }))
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
  {
    sign: "+",
    label: "with subagents",
    meaning: "Its figures include its subagents.",
    applies: ({ subagents }) => subagents.length > 0,
  },
  { sign: "↳", label: "subagent", meaning: "A subagent's session.", applies: ({ subagent }) => subagent },
]

export const marksOn = (...sessions: SessionReport[]): Mark[] => MARKS.filter(({ applies }) => sessions.some(applies))
