import { readdirSync, readFileSync } from "node:fs"
import { dirname, join, relative, sep } from "node:path"
import { fileURLToPath } from "node:url"
import { expect, test } from "vitest"

const LIB = fileURLToPath(new URL("../lib", import.meta.url))

/** As in docs/architecture.md: each may import only those before it. */
const LAYERS = [
  "text",
  "protocol.ts",
  "config",
  "conversation",
  "prompts.ts",
  "ledger",
  "pipeline",
  "cost",
  "recall",
  "summary",
  "policy",
  "legacy",
  "session",
  "tools",
  "replay",
  "commands",
  "tui",
  "hosts",
]

const layer = (file) => LAYERS.indexOf(file.split(sep)[0])

test("imports point one way", () => {
  const files = readdirSync(LIB, { recursive: true }).filter((file) => file.endsWith(".ts"))
  const upward = files.flatMap((file) =>
    [...readFileSync(join(LIB, file), "utf8").matchAll(/from "(\.[^"]+)"/g)]
      .map(([, path]) => relative(LIB, join(LIB, dirname(file), path)))
      .filter((target) => layer(target) > layer(file) || layer(target) < 0)
      .map((target) => `${file} -> ${target}`),
  )
  expect(files.filter((file) => layer(file) < 0)).toEqual([])
  expect(upward).toEqual([])
})
