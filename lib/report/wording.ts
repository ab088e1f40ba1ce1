// What the table and the page both say of the figures.
import { basename } from "node:path"
import type { Figures } from "../replay/figures.ts"
import type { Totals } from "../replay/meter.ts"
import type { Harm } from "../replay/needs.ts"
import { oneLine } from "../text/clip.ts"
import { formatDate, formatMoney, formatTokens, plural } from "../text/format.ts"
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
    format(before - after),
    format(before),
    format(after),
    isLoss(figures) ? `${percent(before, after)} loss` : `-${percent(before, after)}`,
    `${formatTokens(figures.without.peakTokens)} → ${formatTokens(figures.with.peakTokens)}`,
    `${figures.harm.steps} of ${figures.steps}`,
  ]
}

const savedOrCost = (usd: number): string => (usd < 0 ? `cost ${formatMoney(-usd)} more` : `saved ${formatMoney(usd)}`)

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
  const amount = about + (isPriced(total) ? format(size) : `${formatTokens(size)} tokens`)
  const outcome = isLoss(total) ? `cost ${amount} more, a loss of` : `saved ${amount}, or`
  return `${start} ${outcome} ${percent(before, after)}${cover}.`
}

export function harmLine({ total }: Report): string {
  const { harm, steps } = total
  if (!harm.steps) return "With the plugin, no step had to fetch anything again."
  const price = harm.refetchUsd ? ` (${formatMoney(harm.refetchUsd)} for the extra requests)` : ""
  const refetched = `${harm.steps} of ${plural(steps, "step")} refetched`
  return `With the plugin, ${refetched}: each was starved or made a blind edit, and first had to fetch something again. That is in the bill${price}.`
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

/** What made a session dearer with the plugin than without. */
export function whyLost(session: SessionReport): string {
  const all = withSubagents(session)
  const { overhead, harm, batches, context } = session
  const spent = (on: "rewritesUsd" | "summariesUsd"): number => all.reduce((usd, one) => usd + one.overhead[on], 0)
  const costs = [
    { usd: spent("rewritesUsd"), what: "for caching the conversation again after pruning" },
    { usd: spent("summariesUsd"), what: "for summaries" },
    { usd: harm.refetchUsd, what: "for fetching things again" },
  ]
  const paid = costs.filter(({ usd }) => usd > 0).sort((a, b) => b.usd - a.usd)
  const prompt = `its own instructions, which add ${formatTokens(overhead.promptTokens)} tokens to every request`
  const list = [
    ...paid.map(({ usd, what }) => `${formatMoney(usd)} ${what}`),
    `${paid.length ? "and " : ""}for ${prompt}`,
  ]
  const last = batches.at(-1)
  const end = last ? ` The session ended ${plural(context.with.length - last.step, "step")} after its last batch.` : ""
  return `The smaller requests did not win back what the plugin paid: ${list.join(", ")}.${end}`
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
