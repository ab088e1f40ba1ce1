// On a real folder, whatever changes its files: every line of every record is that line of the file as of its call.
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import fc from "fast-check"
import { expect, test } from "vitest"
import { afterBatch, readOf, runs, shell } from "../support/memory/setup.js"
import { createWorld } from "../support/memory/world.js"
import { times } from "../support/script.js"

const FILES = ["a.ts", "b.ts"]
const KINDS = [
  "read",
  "read",
  "partialRead",
  "edit",
  "edit",
  "edit",
  "patch",
  "formattedEdit",
  "linkedEdit",
  "shell",
  "outside",
  "revert",
  "race",
  "batch",
]
const action = fc.record({ kind: fc.constantFrom(...KINDS), file: fc.constantFrom(...FILES), line: fc.nat(29) })
const START = times(
  30,
  (n) => `const value${n % 28} = compute(${n % 28}, "${"words that give the line a size ".repeat(8)}")`,
)

async function play(actions) {
  const workspace = {}
  const world = createWorld({ realDisk: true, workspace, dcp: { protectLastN: 1, compress: { minContextLimit: 0 } } })
  const project = join(world.folder, "project")
  Object.assign(workspace, { directory: project, root: project })
  mkdirSync(project)
  symlinkSync(project, join(project, "link"))
  const linesOf = (file) => readFileSync(join(project, file), "utf8").split("\n")
  const save = (file, lines) => writeFileSync(join(project, file), lines.join("\n"))
  for (const file of FILES) save(file, START)

  const session = world.session()
  session.user("Work on them.")
  const asOfStep = new Map()
  /** The host runs the call, so the disk changes as the step does. */
  async function step(change, ...calls) {
    const onDisk = change
    const { info } = await session.step({
      calls: calls.map((call, index) => ({ ...call, onDisk: index ? undefined : onDisk })),
    })
    asOfStep.set(info.id, Object.fromEntries(FILES.map((file) => [file, linesOf(file)])))
    await session.request()
  }

  let records = 0
  try {
    for (const file of FILES) await step(undefined, readOf(file, START.join("\n")))
    for (const [serial, { kind, file, line }] of [...actions, { kind: "batch", file: "a.ts" }].entries()) {
      const lines = linesOf(file)
      const [oldString, newString] = [lines[line], `const changed${serial} = 1; const more = 2`]
      const edit = (filePath = file) => ({ tool: "edit", args: { filePath, oldString, newString }, output: "ok" })
      const becomes =
        (...added) =>
        () =>
          save(file, lines.toSpliced(line, 1, ...added))
      const patchText = `*** Begin Patch\n*** Update File: ${file}\n@@ anchor\n-${oldString}\n+${newString}\n*** End Patch`
      await {
        read: () => step(undefined, readOf(file, lines.join("\n"))),
        partialRead: () =>
          step(undefined, readOf(file, lines.slice(line, line + 9).join("\n"), { from: line + 1, toEnd: false })),
        edit: () => step(becomes(newString), edit()),
        patch: () => step(becomes(newString), { tool: "apply_patch", args: { patchText }, output: "ok" }),
        formattedEdit: () => step(becomes(...newString.split("; ")), edit()),
        linkedEdit: () => step(becomes(newString), edit(`link/${file}`)),
        shell: () => step(becomes("sed", "was here"), shell("SED", 20)),
        outside: becomes("the user was here"),
        revert: () => save(file, START),
        race: () => step(becomes(newString), edit(), readOf(file, lines.join("\n"))),
        async batch() {
          await step(undefined, shell(`BALLAST-${serial}`, 3000))
          await session.say(`Next, job ${serial}.`, shell("MORE", 20))
          for (const { message, calls = [] } of (await afterBatch(session)).view) {
            for (const [, name, body] of calls.flatMap(({ output = "" }) => [
              ...output.matchAll(/\[dcp record of (\S+).*\n([\s\S]*)/g),
            ])) {
              const actual = asOfStep.get(message.id)[name.replace("link/", "")]
              const recorded = [...body.matchAll(/^(\d+): (.*)$/gm)]
              expect(recorded.map(([, , text]) => text)).toEqual(recorded.map(([, number]) => actual[number - 1]))
              if (body.endsWith("[end of file]")) expect(Number(recorded.at(-1)[1])).toBe(actual.length)
              records++
            }
          }
        },
      }[kind]()
    }
  } finally {
    world.close()
  }
  return records
}

test("every line of every record is that line of the file as of the record's call", async () => {
  let records = 0
  const property = fc.asyncProperty(fc.array(action, { minLength: 2, maxLength: 10 }), async (actions) => {
    records += await play(actions)
  })
  await fc.assert(property, runs(120))
  expect(records).toBeGreaterThan(15)
})
