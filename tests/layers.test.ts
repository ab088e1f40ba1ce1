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
  "report",
  "commands",
  "tui",
  "hosts",
]

const layer = (file) => LAYERS.indexOf(file.split(sep)[0])

const files = readdirSync(LIB, { recursive: true }).filter((file) => file.endsWith(".ts"))

/** Also those of types alone: a reader has to follow them all the same. */
const imports = new Map(
  files.map((file) => [
    file,
    [...readFileSync(join(LIB, file), "utf8").matchAll(/(?:from |import[ (])"(\.[^"]+)"/g)].map(([, path]) =>
      relative(LIB, join(LIB, dirname(file), path)),
    ),
  ]),
)

test("imports point one way", () => {
  const upward = [...imports].flatMap(([file, targets]) =>
    targets
      .filter((target) => layer(target) > layer(file) || layer(target) < 0)
      .map((target) => `${file} -> ${target}`),
  )
  expect(files.filter((file) => layer(file) < 0)).toEqual([])
  expect(upward).toEqual([])
})

test("no file imports itself by way of others", () => {
  const circles = []
  const done = new Set()
  function visit(file, path) {
    if (path.includes(file)) circles.push([...path.slice(path.indexOf(file)), file].join(" -> "))
    else if (!done.has(file)) {
      for (const target of new Set(imports.get(file))) visit(target, [...path, file])
      done.add(file)
    }
  }
  for (const file of files) visit(file, [])
  expect(circles).toEqual([])
})

test("past the adapters, nothing tests a tool's name or looks into raw arguments", () => {
  const forbidden = [
    /\bcall\w*\.raw\b|\{[^{}]*\braw\b[^{}]*\}: Call|\bRawCall\b|\.tool\b/,
    /\b(label|title|signature|argumentsText|aliases)( [=!]== "|\.(includes|startsWith|match)\(["/])/,
    /"(bash|task|edit|multiedit|apply_patch|patch|grep|glob|webfetch|todowrite|question)"/,
    /\b(filePath|oldString|newString|patchText|workdir)\b/,
  ]
  // The settings' defaults list tools by name, and call.ts declares the raw call.
  const core = files.filter((file) => !/^(hosts|config)\b|^conversation.call\.ts/.test(file))
  const found = core.flatMap((file) =>
    readFileSync(join(LIB, file), "utf8")
      .split("\n")
      .filter((line) => forbidden.some((pattern) => pattern.test(line)))
      .map((line) => `${file}: ${line}`),
  )
  expect(found).toEqual([])
})
