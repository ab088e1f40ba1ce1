// The report as text for a terminal.

import { addUp } from "../replay/figures.ts"
import { printable } from "../text/clip.ts"
import { whyLost } from "./causes.ts"
import { adviceLines, coverage, notes, nothingReplayed, toPaste } from "./remarks.ts"
import type { Report, SessionReport } from "./report.ts"
import {
  COLUMNS,
  cells,
  HARM_COLUMNS,
  harmLine,
  harmRows,
  isLoss,
  isQuiet,
  LIMITS,
  lastDay,
  marksOn,
  quietName,
  sessionName,
  verdict,
} from "./wording.ts"

const TITLE_LENGTH = 40

/** Sets every column to the right but the one at `textColumn`. */
export function alignColumns(rows: readonly (readonly string[])[], textColumn: number): string {
  const width = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0))
  const widths = rows[0]?.map((_, column) => width(column)) ?? []
  const align = (cell: string, column: number): string =>
    cell[column === textColumn ? "padEnd" : "padStart"](widths[column] ?? 0)
  return rows.map((row) => row.map(align).join("  ").trimEnd()).join("\n")
}

const label = (session: SessionReport, report: Report): string =>
  [sessionName(session, report, TITLE_LENGTH), ...marksOn(session).map(({ sign }) => sign)].join(" ")

/** Those in which nothing was pruned share a row. A group of one would only hide its name. */
const listedIn = ({ sessions }: Report): SessionReport[] =>
  sessions.filter(isQuiet).length > 1 ? sessions.filter((session) => !isQuiet(session)) : sessions

function sessionRows(report: Report): string[][] {
  const { sessions, total } = report
  const listed = listedIn(report)
  const quiet = sessions.filter((session) => !listed.includes(session))
  // The title comes last, where its width in any script moves no other column.
  return [
    [...COLUMNS, "Date", "Session"],
    ...listed.map((session) => [...cells(session), lastDay(session), label(session, report)]),
    ...(quiet.length ? [[...cells(addUp(quiet)), "", quietName(quiet.length)]] : []),
    [...cells(total), "", "Total"],
  ]
}

export function renderTable(report: Report): string {
  const { sessions, total } = report
  const covered = coverage(report).flatMap(({ heading, lines }) => lines.map((line) => `${heading} ${line}`))
  if (!sessions.length) return printable([nothingReplayed(report), ...covered, ...notes(report)].join("\n"))
  const harms = harmRows(total).map(({ name, cells, meaning }) => [...cells.map(String), `${name}: ${meaning}`])
  const lost = listedIn(report).filter(isLoss)
  const losses = lost.map(
    (session) =>
      `Why "${sessionName(session, report, TITLE_LENGTH)}" (${lastDay(session) || session.source}) lost: ${whyLost(session)}`,
  )
  const paragraphs = [
    [verdict(report), harmLine(report)],
    [...covered, ...notes(report)],
    [alignColumns(sessionRows(report), COLUMNS.length + 1)],
    marksOn(...sessions).map(({ sign, meaning }) => `${sign} ${meaning}`),
    losses,
    [alignColumns([[...HARM_COLUMNS, "Harm"], ...harms], HARM_COLUMNS.length)],
    LIMITS,
    [
      ...adviceLines(report),
      ...(toPaste(report)
        ?.split("\n")
        .map((line) => `  ${line}`) ?? []),
    ],
  ]
  return printable(paragraphs.flatMap((lines) => (lines.length ? lines.join("\n") : [])).join("\n\n"))
}
