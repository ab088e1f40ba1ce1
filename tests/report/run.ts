// Runs the report on files in a folder of the test's own, with a catalogue in place of opencode.
import { execFile } from "node:child_process"
import { mkdtempSync, readFileSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { fileURLToPath } from "node:url"
import { promisify } from "node:util"
import { applyEdits, modify } from "jsonc-parser"
import { onTestFinished } from "vitest"
import { readExportFile } from "../../lib/hosts/export.ts"
import { Store } from "../../lib/ledger/store.ts"
import type { Trial } from "../../lib/report/advice.ts"
import { parseOptions } from "../../lib/report/options.ts"
import { createReport, type Report, type ReportInput } from "../../lib/report/report.ts"
import { modelWith } from "../support/memory/world.js"
import { writeFiles } from "../support/real/home.js"

export const USER_CONFIG = ".config/opencode/dcp.jsonc"

interface Run extends Partial<ReportInput> {
  /** By default, each file. */
  args?: string[]
  /** The user's own config. */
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
  { args, advice = false, dcp, models = {}, ...input }: Run = {},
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
      env: {},
      home: dcp ? folderWith({ [USER_CONFIG]: dcp }) : directory,
      store: new Store(join(directory, "dcp")),
      ...input,
    },
  )
}

/** As the README has it: in the clone's root, which holds a dcp.config.jsonc of its own. */
export async function readmeReport(args: string[], env: object): Promise<Report> {
  const { stdout } = await promisify(execFile)("npm", ["run", "--silent", "report", "--", "--json", ...args], {
    cwd: fileURLToPath(new URL("../..", import.meta.url)),
    env: { PATH: process.env.PATH, npm_config_update_notifier: "false", ...env },
  })
  return JSON.parse(stdout)
}

const leaves = (value: unknown, path: string[] = []): [string[], unknown][] =>
  typeof value === "object"
    ? Object.entries(value).flatMap(([key, inner]) => leaves(inner, [...path, key]))
    : [[path, value]]

/** Does what the advice says. */
export function paste({ file, line, wholeFile }: Trial): void {
  const merged = (): string =>
    leaves(JSON.parse(`{${line}}`)).reduce(
      (text, [path, value]) => applyEdits(text, modify(text, path, value, {})),
      readFileSync(file, "utf8"),
    )
  writeFiles("/", { [file]: wholeFile ?? merged() })
}
