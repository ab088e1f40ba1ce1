// One session's section of the report's page.

import type { BatchReport } from "../replay/batches.ts"
import type { Figures } from "../replay/figures.ts"
import { formatTokens, plural } from "../text/format.ts"
import { partsOf, whyLost } from "./causes.ts"
import { contextChart } from "./chart.ts"
import { headings, html, type Markup, row } from "./markup.ts"
import type { Report, SessionReport } from "./report.ts"
import { COLUMNS, cells, gainOrLoss, HARMS, isLoss, lastDay, marksOn, measure, sessionName } from "./wording.ts"

const LEGEND = html`<p class="legend muted"><span class="without">━ without the plugin</span> <span class="with">━ with it</span>
<span class="batch">┃ the plugin pruned</span> <span>◇ opencode compacted</span> <span class="harm">● fetched again</span></p>`

export const inRedIf = (isHarm: boolean, text: string): Markup =>
  isHarm ? html`<span class="harm">${text}</span>` : html`${text}`

export const figureCells = (figures: Figures): Markup[] =>
  cells(figures).map((cell, column) =>
    inRedIf(isLoss(figures) && ["Saved", "Change"].includes(COLUMNS[column] ?? ""), cell),
  )

/** The saving with the harm beside it. Each pair is without the plugin, and then with it. */
export function figureList(figures: Figures): Markup {
  const { harm, harmWithout } = figures
  const figure = (label: string, value: Markup | string): Markup => html`<div><dt>${label}</dt><dd>${value}</dd></div>`
  const harms = HARMS.filter(({ kind }) => harm[kind] || harmWithout[kind])
  return html`<dl class="figures">${figureCells(figures).map((cell, column) => figure(COLUMNS[column] ?? "", cell))}
${harms.map(({ kind, name }) => figure(name, `${harmWithout[kind]} → ${harm[kind]}`))}</dl>`
}

export function partsTable(figures: Figures): Markup {
  const { before, after, format } = measure(figures)
  const partRow = (name: string, saved: number): Markup => row(name, [inRedIf(saved < 0, gainOrLoss(saved, format))])
  return html`<table class="parts">${headings(["Part", "Saved"])}
<tbody>${partsOf(figures).map(({ name, saved }) => partRow(name, saved))}</tbody><tfoot>${partRow("In all", before - after)}</tfoot></table>`
}

export const name = (session: SessionReport, report: Report): Markup => html`<bdi>${sessionName(session, report)}</bdi>`

export const marks = (session: SessionReport): Markup[] =>
  marksOn(session).map(({ label, meaning }) => html` <span class="mark" title="${meaning}">${label}</span>`)

const codeLines = (lines: readonly string[]): Markup[] => lines.map((line) => html`<code>${line}</code>`)

function batchDetails({ step, reason, freed, taken }: BatchReport): Markup {
  const items = taken.map(({ why, what }) => html`<li>Taken because ${why}:${codeLines(what)}</li>`)
  return html`<details><summary>Step ${step}: freed ${formatTokens(freed)} tokens, because ${reason}</summary>
<ul>${items}</ul></details>\n`
}

function batchList({ batches }: SessionReport): Markup {
  if (!batches.length) return html`<p class="muted">The plugin pruned nothing here.</p>`
  const count =
    batches.length === 1
      ? "1 batch of pruning, and what it took"
      : `${batches.length} batches of pruning, and what each took`
  return html`<details><summary>${count}</summary>${batches.map(batchDetails)}</details>`
}

function refetchList({ refetches }: SessionReport): Markup[] {
  const items = refetches.map(({ step, what }) => html`<li>Step ${step} repeated:${codeLines(what)}</li>`)
  const count = plural(refetches.length, "step")
  return items.length
    ? [html`<details><summary>${count} had to fetch something again</summary><ul>${items}</ul></details>`]
    : []
}

function compactions({ compactedAt }: SessionReport): Markup[] {
  if (!compactedAt.with.length && !compactedAt.without.length) return []
  const [without, withPlugin] = [compactedAt.without, compactedAt.with].map(({ length }) => plural(length, "time"))
  return [
    html`<p class="muted">opencode's own compaction ran ${without ?? ""} without the plugin, and ${withPlugin ?? ""} with it.</p>`,
  ]
}

/** The session's own steps, and then each subagent's. */
function course(session: SessionReport, report: Report): Markup {
  const { context, upperLimit, batches, refetchedAt, compactedAt, subagents } = session
  const marked = { batches: batches.map(({ step }) => step), refetches: refetchedAt, compactions: compactedAt }
  const subagentDetails = (one: SessionReport): Markup =>
    html`<details><summary>Subagent ${name(one, report)}: ${figureCells(one)[0] ?? ""}${isLoss(one) ? "" : " saved"}</summary>${course(one, report)}</details>`
  return html`<figure><figcaption>Size of the request at each step, in tokens</figcaption>
${contextChart({ ...context, upperLimit, ...marked })}
${LEGEND}</figure>
${compactions(session)}
${batchList(session)}
${refetchList(session)}
${subagents.map(subagentDetails)}`
}

export function sessionSection(session: SessionReport, anchor: string, report: Report): Markup {
  const { source, directory, models } = session
  const facts = [lastDay(session), plural(session.steps, "step"), ...models.map((one) => one.name), directory, source]
  return html`<section id="${anchor}">
<h3>${name(session, report)}${marks(session)}</h3>
<p class="muted">${facts.filter(Boolean).join(" · ")}</p>
${figureList(session)}
${isLoss(session) ? html`<p><b>Why it lost.</b> ${whyLost(session)}</p>` : ""}
<details${isLoss(session) ? " open" : ""}><summary>Where the difference came from</summary>${partsTable(session)}</details>
${course(session, report)}
<p class="back"><a href="#sessions">↑ Back to the sessions</a></p>
</section>\n`
}
