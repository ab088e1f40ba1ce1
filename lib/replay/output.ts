import { mkdirSync, writeFileSync } from "node:fs"
import { dirname, resolve } from "node:path"
import { PRIVATE_FILE } from "../ledger/journal.ts"
import { errorMessage } from "../text/format.ts"
import { InputError, type ReportOptions } from "./options.ts"
import { renderPage } from "./page.ts"
import type { Report } from "./report.ts"
import { renderTable } from "./table.ts"
import { LIMITS } from "./wording.ts"

export const renderReport = (report: Report, { json }: ReportOptions): string =>
  json ? JSON.stringify({ ...report, limits: LIMITS }, null, 2) : renderTable(report)

/** Writes the page, which only its owner can read since it quotes commands and paths, and says where it is. */
export function savePage(report: Report, directory: string, name: string): string {
  const path = resolve(directory, name)
  try {
    mkdirSync(dirname(path), { recursive: true })
    writeFileSync(path, renderPage(report), { mode: PRIVATE_FILE })
  } catch (error) {
    throw new InputError(`The page cannot be written: ${errorMessage(error)}`)
  }
  return `Page: ${path}`
}
