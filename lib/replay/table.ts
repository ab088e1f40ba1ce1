// The report as text for a terminal.
import { oneLine, printable } from "../text/clip.ts"
import type { Report, SessionReport } from "./report.ts"
import {
  COLUMNS,
  cells,
  HARM_COLUMNS,
  harmLine,
  harmRows,
  LIMITS,
  marksOn,
  notes,
  nothingReplayed,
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
  [oneLine(sessionName(session, report), TITLE_LENGTH), ...marksOn(session).map(({ sign }) => sign)].join(" ")

export function renderTable(report: Report): string {
  const { sessions, total } = report
  if (!sessions.length) return printable([nothingReplayed(report), ...notes(report)].join("\n"))
  // The title comes last, where its width in any script moves no other column.
  const rows = [
    [...COLUMNS, "Session"],
    ...sessions.map((session) => [...cells(session), label(session, report)]),
    [...cells(total), "Total"],
  ]
  const harms = harmRows(total).map(({ name, cells, meaning }) => [...cells, `${name}: ${meaning}`])
  const paragraphs = [
    [alignColumns(rows, COLUMNS.length)],
    [verdict(report), harmLine(report)],
    [alignColumns([[...HARM_COLUMNS, "Harm"], ...harms], HARM_COLUMNS.length)],
    [...marksOn(...sessions).map(({ sign, meaning }) => `${sign} ${meaning}`), ...notes(report)],
    LIMITS,
  ]
  return printable(paragraphs.flatMap((lines) => (lines.length ? lines.join("\n") : [])).join("\n\n"))
}
