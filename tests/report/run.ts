// Runs the report on files in a folder of the test's own, with a catalogue in place of opencode.
import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { onTestFinished } from "vitest"
import { configSchema } from "../../lib/config/schema.ts"
import { readExportFile } from "../../lib/hosts/export.ts"
import { Store } from "../../lib/ledger/store.ts"
import { parseOptions } from "../../lib/report/options.ts"
import { createReport, type Report, type ReportInput } from "../../lib/report/report.ts"
import { modelWith } from "../support/memory/world.js"
import { writeFiles } from "../support/real/home.js"

interface Run extends Partial<ReportInput> {
  /** By default, each file. */
  args?: string[]
  dcp?: object
  /** Whether to try other settings too, which most tests need not wait for. */
  advice?: boolean
  /** Changes to the usual model, by name. */
  models?: Record<string, object>
}

export function folderWith(files: object): string {
  const folder = mkdtempSync(join(tmpdir(), "dcp-report-"))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  writeFiles(folder, files)
  return folder
}

export function reportOn(
  files: object,
  { args, advice = false, dcp = {}, models = {}, ...input }: Run = {},
): Promise<Report> {
  const directory = input.directory ?? folderWith(files)
  return createReport(
    { ...parseOptions(args ?? Object.keys(files)), advice },
    {
      library: {
        list: async () => [],
        load: () => Promise.reject(new Error("not stored")),
        model: async (name) => modelWith({ name, ...models[name] }),
      },
      directory,
      readFile: readExportFile,
      config: configSchema.parse(dcp),
      store: new Store(join(directory, "dcp")),
      faults: [],
      ...input,
    },
  )
}
