// The report as one HTML page, which has no script and loads nothing.

import { addUp, type Figures } from "../replay/figures.ts"
import type { Trial } from "./advice.ts"
import { whyLost } from "./causes.ts"
import { CHART_STYLE } from "./chart.ts"
import { headings, html, Markup, row } from "./markup.ts"
import { figureCells, figureList, inRedIf, marks, name, partsTable, sessionSection } from "./page-session.ts"
import { adviceLines, coverage, notes, nothingReplayed, toPaste } from "./remarks.ts"
import type { Report, SessionReport } from "./report.ts"
import {
  COLUMNS,
  dollars,
  gainOrLoss,
  HARM_COLUMNS,
  HARMS,
  harmLine,
  harmRows,
  isLoss,
  isQuiet,
  LIMITS,
  lastDay,
  marksOn,
  quietName,
  verdict,
} from "./wording.ts"

const STYLE = new Markup(`
html { color-scheme: light dark; background: var(--page); color: var(--text); font: 15px/1.5 system-ui, sans-serif }
body { max-width: 62rem; margin: 0 auto; padding: 1.5rem 1rem 4rem; overflow-wrap: anywhere }
h1 { font-size: 1.6rem; line-height: 1.25; margin: 0.25rem 0 0.75rem }
h2 { font-size: 1.25rem; margin: 0 0 0.5rem }
h3 { font-size: 1.1rem; margin: 0 }
a { color: var(--with); text-decoration: none }
p { margin: 0.35rem 0 }
nav { display: flex; flex-wrap: wrap; gap: 0.25rem 1.25rem; margin-top: 0.75rem }
section { border-top: 1px solid var(--rule); margin-top: 2rem; padding-top: 1.25rem }
summary { cursor: pointer; padding: 0.2rem 0 }
details details { margin-left: 1rem }
ul { margin: 0.25rem 0; padding-left: 1.25rem }
code { display: block; font-size: 0.8rem; padding-left: 1.5em; text-indent: -1.5em }
pre { border: 1px solid var(--rule); border-radius: 6px; padding: 0.6rem 0.8rem; user-select: all; white-space: pre-wrap }
figure { margin: 0.75rem 0 }
figcaption { font-size: 0.87rem; font-weight: 600 }
.muted, .figures dt, .covers dt, .back { color: var(--muted); font-size: 0.87rem }
.mark { border: 1px solid var(--rule); border-radius: 1em; color: var(--muted); font-size: 0.75rem; font-weight: normal; padding: 0 0.6em; white-space: nowrap }
.legend span { margin-right: 1em; white-space: nowrap }
.date { white-space: nowrap }
table { border-collapse: collapse; margin: 0.75rem 0; width: 100% }
th, td { border-bottom: 1px solid var(--rule); padding: 0.3rem 0 0.3rem 1rem; text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums }
tr > :first-child { padding-left: 0; text-align: left; white-space: normal }
.parts { max-width: 32rem }
.file { display: block }
.lead { font-size: 1.1rem }
tfoot { font-weight: bold }
dd { margin: 0 }
.figures { display: flex; flex-wrap: wrap; gap: 0.25rem 1.75rem; margin: 0.75rem 0 }
.figures dd, .words dt { font-weight: 600 }
.covers, .words { display: grid; gap: 0.25rem 1rem; grid-template-columns: max-content 1fr; align-items: baseline; margin: 0.75rem 0 }
.covers dd { grid-column: 2 }
@media (max-width: 44rem) {
  h1 { font-size: 1.3rem }
  th, td { padding-left: 0.6rem; font-size: 0.87rem }
  th { white-space: normal; overflow-wrap: normal }
  .wide tr { display: grid; grid-template-columns: repeat(5, 1fr); align-items: end; border-bottom: 1px solid var(--rule) }
  .wide tr > * { border: 0; padding: 0.15rem 0; font-size: 0.8rem }
  .wide tr > :first-child { grid-column: 1 / -1; font-size: 0.87rem }
  .wide td { white-space: normal }
  .sessions tr { grid-template-columns: 5fr 4fr 4fr 8fr }
  .sessions tr > :is(:nth-child(5), :nth-child(6)) { display: none }
  .words { display: block } .words dd { margin-bottom: 0.5rem }
}
`)

const WORDS = [
  ["Step", "One request to the model, and its answer. opencode sends the whole conversation again with every step."],
  ["View", "The part of the conversation that the model is sent. The plugin makes it smaller."],
  ["Batch", "One round of pruning, in which the plugin replaces finished work in the view with short notes."],
  [
    "Cache",
    "The provider charges much less for text that it was sent just before. A batch changes that text, so it costs once, and then saves on every later step.",
  ],
  [
    "Compaction",
    "opencode's own answer to a full context window: it replaces nearly all of the conversation with one summary.",
  ],
  [
    "Upper limit",
    "The size of request above which the plugin prunes whether or not that pays, so that opencode need not compact.",
  ],
  ["Peak context", "The largest request, in tokens, without the plugin and with it."],
  [
    "Refetched",
    "Steps that needed something that had left the view, so that the model first had to fetch it again: without the plugin, and with it.",
  ],
] as const

const paragraphs = (lines: readonly string[], style = ""): Markup[] =>
  lines.map((line) => html`<p class="${style}">${line}</p>\n`)

const section = (id: string, title: string, content: Markup): Markup =>
  html`<section id="${id}"><h2>${title}</h2>
${content}
<p class="back"><a href="#top">↑ Back to the top</a></p></section>\n`

const dated = (session: SessionReport, title: Markup): Markup =>
  html`${title} <span class="muted date">${lastDay(session)}</span>${marks(session)}`

const sessionTable = (rows: readonly Markup[], total?: Figures): Markup =>
  html`<table class="sessions wide">${headings(["Session", ...COLUMNS])}
<tbody>${rows}</tbody>${total ? html`<tfoot>${row("Total", figureCells(total))}</tfoot>` : ""}</table>`

function overview(report: Report, pruned: readonly SessionReport[]): Markup {
  const quiet = report.sessions.filter(isQuiet)
  const rows = pruned.map((one, index) =>
    row(dated(one, html`<a href="#s${index}">${name(one, report)}</a>`), figureCells(one)),
  )
  const remarks = paragraphs(
    marksOn(...report.sessions).map(({ label, meaning }) => `${label}: ${meaning}`),
    "muted",
  )
  if (!quiet.length) return html`${sessionTable(rows, report.total)}${remarks}`
  return html`${sessionTable([...rows, row(quietName(quiet.length), figureCells(addUp(quiet)))], report.total)}
<details id="quiet"><summary>The ${quietName(quiet.length)}</summary>
<p>Your settings called for no pruning in these. ${isLoss(addUp(quiet)) ? whyLost(...quiet) : ""}</p>
${sessionTable(quiet.map((one) => row(dated(one, name(one, report)), figureCells(one))))}</details>
${remarks}`
}

function harmTable(report: Report): Markup {
  const rows = harmRows(report.total).map(({ name, meaning, cells }) =>
    row(html`${name} <span class="muted">${meaning}</span>`, cells),
  )
  return html`<table>${headings(["Harm", ...HARM_COLUMNS])}<tbody>${rows}</tbody></table>
<p class="muted">Without the plugin, only opencode's own compactions take anything out of the view.</p>`
}

function adviceFor(report: Report): Markup {
  const { advice, total } = report
  const pasted = toPaste(report)
  const trialRow = (trial: Trial): Markup =>
    row(html`${trial.setting} <span class="muted file">${trial.file}</span>`, [
      dollars(total.with.usd - trial.savedUsd),
      inRedIf(trial.savedUsd < 0, gainOrLoss(trial.savedUsd)),
      ...HARMS.map(({ kind }) => trial.harm[kind]),
    ])
  return html`${paragraphs(adviceLines(report))}
${pasted ? html`<pre>${pasted}</pre>` : ""}
<p class="muted">Each row is all the sessions with the plugin on, and one change in the file that it names. Its saving is against your settings, not against no plugin.</p>
<table class="wide">${headings(["Replayed with", "Bill", "Saved against yours", ...HARMS.map(({ name }) => name)])}
<tbody>${row("Your settings", [dollars(total.with.usd), "", ...HARMS.map(({ kind }) => total.harm[kind])])}${advice?.trials.map(trialRow) ?? []}</tbody></table>`
}

function body(report: Report): Markup {
  const covers = coverage(report).map(
    ({ heading, lines }) => html`<dt>${heading}</dt>${lines.map((line) => html`<dd>${line}</dd>`)}`,
  )
  const top = html`<dl class="covers">${covers}</dl>\n${paragraphs(notes(report))}`
  if (!report.sessions.length) return html`<h1>${nothingReplayed(report)}</h1>\n${top}`
  const pruned = report.sessions.filter((session) => !isQuiet(session))
  const words = WORDS.map(([word, meaning]) => html`<dt>${word}</dt><dd>${meaning}</dd>`)
  const hasAdvice = adviceLines(report).length > 0
  return html`<h1>${verdict(report)}</h1>
<p class="lead">${harmLine(report)}</p>
${figureList(report.total)}
<p>The plugin sends the model a smaller view of a long session. Each session here was replayed twice, without it → with it.</p>
<nav><a href="#sessions">Sessions</a> <a href="#parts">Where it came from</a> <a href="#harm">Harm</a> <a href="#words">How to read this</a>
${hasAdvice ? html`<a href="#advice">What to change</a>` : ""}</nav>
${top}
${section("sessions", "Sessions, by what was saved", overview(report, pruned))}
${section("parts", "Where the difference came from", partsTable(report.total))}
${section("harm", "What the model had to do without", harmTable(report))}
${section("words", "How to read this", html`<dl class="words">${words}</dl>\n${paragraphs(LIMITS, "muted")}`)}
${pruned.map((session, index) => sessionSection(session, `s${index}`, report))}
${hasAdvice ? section("advice", "What to change", adviceFor(report)) : ""}`
}

export const renderPage = (report: Report): string =>
  html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>opencode-dcp report</title>
<style>${CHART_STYLE}${STYLE}</style>
<body id="top">
<p class="muted">opencode-dcp report</p>
${body(report)}
</body>
</html>
`.source
