// What the table and the page both say around the figures: what they cover, and what to do next.
import type { Prices } from "../cost/model.ts"
import { formatDate, formatPercent, formatTokens, listSome, plural } from "../text/format.ts"
import { UNREPORTED_CACHE } from "../text/savings.ts"
import { addUnder, distinct } from "../text/values.ts"
import { LEAST_GAIN } from "./advice.ts"
import type { Report } from "./report.ts"
import { dollars, HARMS, withSubagents } from "./wording.ts"

const MODELS_NAMED = 3

/** A price may be a fraction of a cent. */
const price = (usd: number): string => `$${usd.toFixed(4).replace(/0{1,2}$/, "")}`

const describePrices = ({ input, output, cacheRead, cacheWrite }: Prices): string =>
  `${price(input)} input, ${price(output)} output, ${price(cacheRead)} cache read, ${price(cacheWrite || input)} cache write`

const modelsIn = ({ sessions }: Report) => sessions.flatMap(withSubagents).flatMap(({ models }) => models)

function pricesUsed(report: Report): string[] {
  const byPrices = new Map<string, string[]>()
  for (const { name, priced, prices } of modelsIn(report)) if (priced) addUnder(byPrices, describePrices(prices), name)
  const whose = (names: string[]): string => (byPrices.size > 1 ? ` of ${listSome(distinct(names), MODELS_NAMED)}` : "")
  return [...byPrices].map(([prices, names]) => `${prices}, for a million tokens${whose(names)}`)
}

function period({ sessions }: Report): string[] {
  const times = sessions.flatMap(({ started, ended }) => [started, ended]).filter((time) => time > 0)
  const ends = times.sort((a, b) => a - b).filter((_, index) => index === 0 || index === times.length - 1)
  return ends.length ? [distinct(ends.map((time) => formatDate(time, "day"))).join(" to ")] : []
}

/** What the figures cover. A heading with no lines is left out. */
export function coverage(report: Report): { heading: string; lines: string[] }[] {
  const { window, frame, configFiles, sessions, skipped } = report
  const sizes = [
    ...(window ? [`a window of ${formatTokens(window)} tokens, which opencode compacts when it is full`] : []),
    ...(frame ? [`a system prompt and tools of ${formatTokens(frame)} tokens`] : []),
  ]
  return [
    { heading: "Period", lines: period(report) },
    { heading: "Prices", lines: pricesUsed(report) },
    {
      heading: "Config",
      lines: configFiles.length || !sessions.length ? configFiles : ["none, so the defaults apply"],
    },
    { heading: "Assumed", lines: sizes },
    { heading: "Skipped", lines: skipped.map(({ source, reason }) => `${source}: ${reason}`) },
  ].filter(({ lines }) => lines.length)
}

/** How --prices were applied where the provider counts no cache writes, so that the recording cannot tell. */
function writeCharges(report: Report): string[] {
  if (!report.prices || report.prices.cacheWrite <= report.prices.input) return []
  const uncounted = modelsIn(report).filter(({ uncountedWrites }) => uncountedWrites)
  const names = (isCharged: boolean): string =>
    listSome(
      distinct(uncounted.flatMap(({ name, prices }) => (prices.cacheWrite > 0 === isCharged ? name : []))),
      MODELS_NAMED,
    )
  const [free, charged] = [names(false), names(true)]
  return [
    free && `There is no charge for a cache write on ${free}, so uncached input is billed there as plain input.`,
    charged &&
      `No cache write was counted on ${charged}, so what a request adds to its cache is billed as one. ` +
        "If the provider has no such charge, give --prices the input price as its fourth number.",
  ].filter(Boolean)
}

/** What the reader must know about this report in particular. */
export function notes(report: Report): string[] {
  const { total, warnings } = report
  const sessions = report.sessions.flatMap(withSubagents)
  const unpriced = distinct(modelsIn(report).flatMap(({ name, priced }) => (priced ? [] : name)))
  const noPrice =
    `No price for ${unpriced.join(", ")}, so those steps count in tokens and add no dollars. ` +
    "Tokens overstate a saving where a cache makes them cheap: --prices gives dollars."
  const noCounts = `The provider reported no usage for ${total.uncountedSteps} of ${plural(total.steps, "step")}.`
  return [
    ...(total.savedUsdIfCached === undefined ? [] : [UNREPORTED_CACHE]),
    ...(total.uncountedSteps > total.steps / 2 ? [noCounts] : []),
    ...(unpriced.length ? [noPrice] : []),
    ...writeCharges(report),
    ...warnings,
    ...sessions.flatMap((session) => session.warnings.map((warning) => `${session.source}: ${warning}`)),
  ]
}

export const nothingReplayed = ({ skipped }: Report): string =>
  skipped.length ? "No session could be replayed." : "No sessions were found. --all takes every project and date."

/** The advice in sentences. If they name a change, `toPaste` comes after them. */
export function adviceLines({ advice, total }: Report): string[] {
  if (!advice?.trials.length) return []
  const { best, trials } = advice
  if (!best) {
    const tried = plural(trials.length, "other setting")
    return [`Keep your settings. The replay tried ${tried}, and none gained ${formatPercent(LEAST_GAIN)} or more.`]
  }
  const changed = HARMS.filter(({ kind }) => best.harm[kind] !== total.harm[kind])
  const harms = changed.map(({ kind, name }) => `${name.toLowerCase()} from ${total.harm[kind]} to ${best.harm[kind]}`)
  return [
    `${best.setting} would have saved ${dollars(best.savedUsd)} more than your settings, or ${formatPercent(best.savedShare)}: ` +
      `a bill of ${dollars(total.with.usd - best.savedUsd)} in place of ${dollars(total.with.usd)}.`,
    harms.length ? `It would have changed the harm: ${harms.join(", ")}.` : "The harm would have been the same.",
    best.wholeFile
      ? `To use it, save this as ${best.file}:`
      : `To use it, merge this into ${best.inOptions ? "this plugin's options in " : ""}${best.file}:`,
  ]
}

export const toPaste = ({ advice }: Report): string | undefined => advice?.best?.wholeFile ?? advice?.best?.line
