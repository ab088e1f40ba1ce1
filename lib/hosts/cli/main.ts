// The `opencode-dcp` command.
import { constants } from "node:os"
import { Store } from "../../ledger/store.ts"
import { InputError, parseOptions, type ReportOptions, usage } from "../../report/options.ts"
import { renderReport } from "../../report/output.ts"
import { checkPagePath, savePage } from "../../report/page-file.ts"
import { ProgressLine } from "../../report/progress.ts"
import { createReport, type Report } from "../../report/report.ts"
import { oneLine, printable } from "../../text/clip.ts"
import { readExportFile } from "../export.ts"
import { Opencode } from "./opencode.ts"

const USAGE = usage("opencode-dcp report")
const EXIT = { ok: 0, nothingReplayed: 1, badInput: 2 }

/** Runs in the current directory, and returns the exit code. */
export async function main([command, ...args]: string[]): Promise<number> {
  try {
    if (command === "report") return await report(parseOptions(args))
    if (command && !["help", "--help", "-h"].includes(command)) {
      throw new InputError(`Unknown command "${command}".\n\n${USAGE}`)
    }
    console.log(USAGE)
    return EXIT.ok
  } catch (error) {
    if (!(error instanceof InputError)) throw error
    console.error(printable(error.message))
    return EXIT.badInput
  }
}

async function report(options: ReportOptions): Promise<number> {
  if (options.help) return main([])
  const directory = process.cwd()
  if (options.html) checkPagePath(directory, options.html)
  const result = await replaySessions(options, directory)
  console.log(renderReport(result, options))
  if (options.html) console.error(savePage(result, directory, options.html))
  if (result.sessions.length) return EXIT.ok
  if (result.skipped.length) return EXIT.nothingReplayed
  return options.html ? EXIT.badInput : EXIT.ok
}

async function replaySessions(options: ReportOptions, directory: string): Promise<Report> {
  const library = new Opencode(options.opencode)
  const line = new ProgressLine()
  // Exiting, rather than dying of the signal, stops the server too.
  process.once("exit", () => library.close())
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    process.once(signal, () => process.exit(128 + constants.signals[signal]))
  }
  try {
    line.show("Reading sessions")
    return await createReport(options, {
      library,
      directory,
      readFile: readExportFile,
      store: new Store(),
      onProgress: ({ session, sessions, title, step, steps }) =>
        line.show(`[${session}/${sessions}] ${oneLine(title, 40)}`, `step ${step} of ${steps}`),
    })
  } finally {
    line.clear()
    library.close()
  }
}
