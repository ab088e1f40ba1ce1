import { parseOptions, usage } from "../report/options.ts"
import { renderReport } from "../report/output.ts"
import { checkPagePath, savePage } from "../report/page-file.ts"
import { createReport, type Progress } from "../report/report.ts"
import type { Origins } from "../report/sources.ts"
import type { Runtime } from "../session/runtime.ts"
import type { Session } from "../session/session.ts"
import { errorMessage } from "../text/format.ts"
import { splitWords } from "./command.ts"

/** Where this host keeps its sessions. Asked only for a report. */
export type FindOrigins = () => Promise<Origins>

const PROGRESS_EVERY_MS = 5000

/** Runs outside the session's queue, so that turns go on meanwhile. */
export async function report(
  runtime: Runtime,
  session: Session,
  argument: string,
  findOrigins: FindOrigins,
): Promise<string> {
  const origins = await findOrigins()
  const options = parseOptions(splitWords(argument), origins.directory)
  if (options.help) return usage("/dcp report")
  if (options.html) checkPagePath(origins.directory, options.html)
  const { host, store } = runtime

  let toldAt = Date.now()
  const onProgress = (progress: Progress): void => {
    if (Date.now() - toldAt < PROGRESS_EVERY_MS) return
    toldAt = Date.now()
    const text = `DCP: replaying session ${progress.session} of ${progress.sessions}`
    host.notify(session.id, { text, level: "info" }, "toast").catch(() => undefined)
  }

  const result = await createReport(options, { ...origins, store, onProgress })
  const text = renderReport(result, options)
  if (!options.html) return text
  try {
    return `${text}\n\n${savePage(result, origins.directory, options.html)}`
  } catch (error) {
    return `${text}\n\n${errorMessage(error)}`
  }
}
