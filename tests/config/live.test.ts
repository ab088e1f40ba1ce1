import { rmSync } from "node:fs"
import { join } from "node:path"
import { expect, test } from "vitest"
import { liveSettings } from "../../lib/config/live.ts"
import { setUp, work } from "../support/memory/setup.js"
import { rewrites } from "../support/script.js"
import { FILE, GLOBAL, sandbox } from "./sandbox.ts"

const PROMPTS = `${GLOBAL}/dcp-prompts/overrides`

function watched(files) {
  const box = sandbox(files)
  return { ...box, settings: liveSettings(box.sources) }
}

test("a file that is added, changed or removed is noticed, and nothing else is read again", () => {
  const { root, write, settings } = watched()
  expect(settings()).toBe(settings())
  write(FILE, { protectLastN: 3 })
  expect(settings().config.protectLastN).toBe(3)
  write(FILE, { protectLastN: 44 })
  expect(settings().config.protectLastN).toBe(44)
  rmSync(join(root, FILE))
  expect(settings().config.protectLastN).toBe(10)
})

test.each(["", '{ "protectLastN": 7', '{ "contextMode": "ma'])(
  "a file saved as %j keeps its last good settings",
  (text) => {
    const { write, settings } = watched({ [FILE]: { protectLastN: 75, contextMode: "max" } })
    settings()
    write(FILE, text)
    expect(settings().config).toMatchObject({ protectLastN: 75, contextMode: "max" })
    expect(settings().faults.at(-1)).toContain("its last good settings still apply")
    write(FILE, {})
    expect(settings()).toMatchObject({ config: { protectLastN: 10 }, faults: [] })
  },
)

test("what the host was told at its start stays, and is named", () => {
  const { write, settings } = watched({ [FILE]: { experimental: { customPrompts: true } } })
  settings()
  write(FILE, { experimental: { customPrompts: true }, compress: { mode: "message", nudgeFrequency: 9 } })
  write(`${PROMPTS}/compress-range.md`, "Other words.")
  expect(settings()).toMatchObject({
    config: { compress: { mode: "range", nudgeFrequency: 9 } },
    needsRestart: ["compress.mode", "compress-range.md"],
  })
})

test("a new system prompt waits for a batch, also across a restart, and a new session has it at once", async () => {
  const { write, settings } = watched({ [FILE]: { experimental: { customPrompts: true } } })
  const { world, session } = setUp({ reload: settings })
  await session.say("hello")
  write(`${PROMPTS}/system.md`, "NEW-SYSTEM")
  world.restart()
  expect(await session.command("doctor")).toContain("Waiting for the next pruning")
  expect((await world.session().say("hello")).system).toBe("NEW-SYSTEM")

  await session.say("TASK", ...work(40))
  const first = session.requests.findIndex(({ system }) => system === "NEW-SYSTEM")
  expect([rewrites(session.requests.slice(0, first)), rewrites(session.requests.slice(0, first + 1))]).toEqual([0, 1])
})
