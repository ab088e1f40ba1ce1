// The report as one HTML page, which has no script and loads nothing.
import { formatTokens, plural } from "../text/format.ts"
import type { BatchReport } from "./batches.ts"
import { CHART_STYLE, contextChart } from "./chart.ts"
import type { Figures } from "./compare.ts"
import { html, Markup } from "./markup.ts"
import type { Report, SessionReport } from "./report.ts"
import {
  COLUMNS,
  cells,
  harmLine,
  isLoss,
  LIMITS,
  marksOn,
  notes,
  nothingReplayed,
  sessionName,
  verdict,
} from "./wording.ts"

const STYLE = new Markup(`
html { color-scheme: light dark; background: var(--page); color: var(--text); font: 15px/1.5 system-ui, sans-serif }
body { max-width: 62rem; margin: 0 auto; padding: 1.5rem 1rem 4rem; overflow-wrap: anywhere }
h1 { font-size: 1.6rem; line-height: 1.25; margin: 0.25rem 0 0.5rem }
h2 { font-size: 1.15rem; margin: 0 }
a { color: var(--with); text-decoration: none }
p { margin: 0.25rem 0 }
section { border-top: 1px solid var(--rule); margin-top: 2rem; padding-top: 1.25rem }
summary { cursor: pointer; padding: 0.2rem 0 }
details details { margin-left: 1rem }
ul { margin: 0.25rem 0; padding-left: 1.25rem }
code { font-size: 0.8rem }
.muted, dt { color: var(--muted); font-size: 0.87rem }
.mark { border: 1px solid var(--rule); border-radius: 1em; color: var(--muted); font-size: 0.75rem; font-weight: normal; padding: 0 0.6em; white-space: nowrap }
.legend span { margin-right: 1em; white-space: nowrap }
table { border-collapse: collapse; margin: 1.25rem 0; width: 100% }
th, td { border-bottom: 1px solid var(--rule); padding: 0.3rem 0 0.3rem 1rem; text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums }
tr > :first-child { padding-left: 0; text-align: left; white-space: normal }
tfoot { font-weight: bold }
dl { display: flex; flex-wrap: wrap; gap: 0.25rem 1.75rem; margin: 0.75rem 0 }
dd { margin: 0; font-weight: 600 }
@media (max-width: 44rem) { tr > :nth-child(n + 5) { display: none } th, td { padding-left: 0.6rem; font-size: 0.87rem } }
`)

const LEGEND = html`<p class="legend muted"><span class="without">━ without</span> <span class="with">━ with the plugin</span>
<span class="batch">┃ batch</span> <span class="harm">● fetched again</span></p>`

const figureCells = (figures: Figures): Markup[] =>
  cells(figures).map((cell, column) =>
    COLUMNS[column] === "Change" && isLoss(figures) ? html`<b class="harm">${cell}</b>` : html`${cell}`,
  )

const name = (session: SessionReport, report: Report): Markup => html`<bdi>${sessionName(session, report)}</bdi>`
const marks = (session: SessionReport): Markup[] =>
  marksOn(session).map(({ label, meaning }) => html` <span class="mark" title="${meaning}">${label}</span>`)

function overview(report: Report): Markup {
  const { sessions, total } = report
  const row = (heading: Markup, figures: Figures): Markup =>
    html`<tr><td>${heading}</td>${figureCells(figures).map((cell) => html`<td>${cell}</td>`)}</tr>\n`
  return html`<table>
<thead><tr><th>Session</th>${COLUMNS.map((column) => html`<th>${column}</th>`)}</tr></thead>
<tbody>${sessions.map((one, index) => row(html`<a href="#s${index}">${name(one, report)}</a>${marks(one)}`, one))}</tbody>
<tfoot>${row(html`Total`, total)}</tfoot>
</table>`
}

function batchDetails({ step, cause, taken }: BatchReport, { context }: SessionReport): Markup {
  const size = (sizes: number[]): string => formatTokens(sizes[step - 1] ?? 0)
  const items = taken.map(
    ({ why, what }) => html`<li>Since ${why}:${what.map((one) => html`<br><code>${one}</code>`)}</li>`,
  )
  return html`<details><summary>Step ${step}, ${cause}: sent ${size(context.with)} in place of ${size(context.without)}</summary>
<ul>${items}</ul></details>\n`
}

function sessionSection(session: SessionReport, index: number, report: Report): Markup {
  const { source, directory, models, context, batches, refetchedAt } = session
  const chart = contextChart({ ...context, batches: batches.map(({ step }) => step), refetches: refetchedAt })
  const count = batches.length === 1 ? "1 batch, and what it took" : `${batches.length} batches, and what each took`
  const taken = batches.length
    ? html`<details><summary>${count}</summary>${batches.map((batch) => batchDetails(batch, session))}</details>`
    : html`<p class="muted">No batch ran.</p>`
  const facts = [plural(session.steps, "step"), ...models.map((model) => model.name), directory, source]
  return html`<section id="s${index}">
<h2>${name(session, report)}${marks(session)}</h2>
<p class="muted">${facts.filter(Boolean).join(" · ")}</p>
<dl>${figureCells(session).map((cell, column) => html`<div><dt>${COLUMNS[column] ?? ""}</dt><dd>${cell}</dd></div>`)}</dl>
${chart}
${LEGEND}
${taken}
</section>\n`
}

export function renderPage(report: Report): string {
  const { sessions } = report
  const summary = sessions.length
    ? html`<h1>${verdict(report)}</h1>\n<p>${harmLine(report)}</p>\n${overview(report)}`
    : html`<h1>${nothingReplayed(report)}</h1>`
  const remarks = [...marksOn(...sessions).map(({ meaning }) => meaning), ...notes(report), ...LIMITS]
  return html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>opencode-dcp report</title>
<style>${CHART_STYLE}${STYLE}</style>
<body>
<p class="muted">opencode-dcp report</p>
${summary}
${remarks.map((remark) => html`<p class="muted">${remark}</p>\n`)}
${sessions.map((session, index) => sessionSection(session, index, report))}
</body>
</html>
`.source
}
