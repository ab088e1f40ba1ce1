import type { ReportOptions } from "./options.ts"
import type { Report } from "./report.ts"
import { renderTable } from "./table.ts"
import { LIMITS } from "./wording.ts"

export const renderReport = (report: Report, { json }: ReportOptions): string =>
  json ? JSON.stringify({ ...report, limits: LIMITS }, null, 2) : renderTable(report)
