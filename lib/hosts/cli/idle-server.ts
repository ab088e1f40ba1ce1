// What keeps a private opencode 2 from starting anything of the user's. It has no flag for that.
import { existsSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { parse } from "jsonc-parser"
import { z } from "zod"
import { type Environment, outputOf } from "./process.ts"

const list = z.array(z.unknown()).catch([])
const inlineConfig = z.looseObject({ plugins: list, policies: list }).catch({ plugins: [], policies: [] })

/**
 * Every server runs the schedules that are due, and one that has them turned off still puts each off by an hour. So a
 * database with schedules is copied without them. The copy also goes without logins: renewing one there would spend the
 * token that the user's own database holds.
 *
 * Node 20 has no SQLite, so this runs on the Bun that opencode is built with.
 */
const COPY_WITHOUT_SCHEDULES = `
const { Database } = require("bun:sqlite")
const { DCP_SOURCE, DCP_COPY } = process.env
try {
  const source = new Database(DCP_SOURCE, { readonly: true })
  source.run("PRAGMA busy_timeout = 10000")
  const has = (rows) => source.query("SELECT 1 FROM " + rows + " LIMIT 1").get()
  if (has("sqlite_master WHERE name = 'schedule'") && has("schedule")) {
    source.run("VACUUM INTO ?", [DCP_COPY])
    const copy = new Database(DCP_COPY)
    copy.run("DELETE FROM schedule")
    copy.run("DELETE FROM credential WHERE value ->> 'type' = 'oauth'")
    copy.close()
  }
} catch (error) {
  console.error("its database could not be set apart from its schedules: " + error.message)
  process.exit(1)
}
`

export async function idleEnvironment(command: string, scratch: string): Promise<Environment> {
  const copy = await copyIfScheduled(command, scratch)
  return { OPENCODE_CONFIG_CONTENT: idleConfig(), ...(copy && { OPENCODE_DB: copy }) }
}

/** The user's inline config, which may define their models, with plugins, MCP servers and schedules turned off. */
function idleConfig(): string {
  const own = inlineConfig.parse(parse(process.env.OPENCODE_CONFIG_CONTENT ?? ""))
  const denials = ["plugin.use", "mcp.use"].map((action) => ({ action, resource: "*", effect: "deny" }))
  return JSON.stringify({
    ...own,
    policies: [...own.policies, ...denials],
    // The user's own policies outrank these, and may allow a server by name.
    plugins: [...own.plugins, "-opencode.config.mcp"],
    // For one that is made while the report runs.
    experimental: { schedules: false },
  })
}

async function copyIfScheduled(command: string, scratch: string): Promise<string | undefined> {
  const source = await outputOf(command, ["debug", "paths", "db"])
  if (!existsSync(source)) return undefined
  const [script, copy] = [join(scratch, "copy.cjs"), join(scratch, "opencode.db")]
  writeFileSync(script, COPY_WITHOUT_SCHEDULES)
  // In the project's folder Bun would run what a bunfig.toml there preloads.
  await outputOf(command, [script], { cwd: scratch, env: { BUN_BE_BUN: "1", DCP_SOURCE: source, DCP_COPY: copy } })
  return existsSync(copy) ? copy : undefined
}
