import { setTimeout as sleep, setImmediate as tick } from "node:timers/promises"
import { setFlagsFromString } from "node:v8"
import { runInNewContext } from "node:vm"
import { expect, test } from "vitest"
import { IDLE } from "../../lib/session/sessions.ts"
import { setUp, shell, turn } from "../support/memory/setup.js"
import { compressCall, extendsPrefix, lastText, recalling, times } from "../support/script.js"

function storeSteps(session, length, tokens) {
  for (let n = 0; n < length; n++) {
    const { tool, args, output } = shell(`RESULT-${n}.`, tokens)
    if (n % 50 === 0) session.user(`task ${n}`)
    else
      session.add("assistant", [
        { type: "tool", tool, callID: `old_${n}`, state: { status: "completed", input: args, output } },
      ])
  }
}

test("10,050 messages are named, held under the limit, compressed and recalled", async () => {
  const { session } = setUp()
  storeSteps(session, 10_050, 100)
  const first = await session.say("go", shell("FRESH"))
  expect(lastText(first)).toMatch(/\[m10052\]$/)
  expect([first.invalid, first.tokens < 160_000]).toEqual([undefined, true])
  expect((await session.say("go", compressCall("m10051", "m10052", "SUMMARY"))).text).not.toContain("FRESH")
  expect(lastText(await session.say("get", recalling({ ref: "m10000" })))).toContain("RESULT-9999.")
})

test("400 results of 5 MB come under the limit in one batch, and the next request only adds to it", async () => {
  const { session } = setUp()
  storeSteps(session, 408, 3200)
  const [first, second] = [await session.say("go"), await session.say("again")]
  expect(first.tokens).toBeLessThan(100_000)
  expect(extendsPrefix(first, second)).toBe(true)
})

test("a result of 50 MB is stubbed at once, and can be searched and paged", async () => {
  const { session } = setUp()
  const half = "a line of a very long log\n".repeat(1_000_000)
  const request = await session.say("go", { tool: "mcp_logs", output: `${half}NEEDLE${half}` })
  expect(lastText(request)).toMatch(/^\[dcp pruned m0002: mcp_logs, 13\.00M tokens, too large for the context/)
  expect(lastText(await session.say("find", recalling({ query: "needle" })))).toContain("NEEDLE")
  expect(lastText(await session.say("get", recalling({ ref: "m0002", page: 2 })))).toMatch(/^Page 2 of 32\d\d/)
})

test("of 200 sessions through one server, only the latest few stay in memory", async () => {
  setFlagsFromString("--expose-gc")
  const collect = runInNewContext("gc")
  const { world } = setUp()
  const held = []
  for (const n of times(200, (n) => n)) {
    const session = world.session()
    await turn(session, `S${n}`)
    held.push(new WeakRef(session.state), new WeakRef(session.state.seen.conversation))
    // The test's own record of the requests would keep their messages alive.
    session.requests = []
    await tick()
  }
  await sleep(10)
  collect()
  expect(held.filter((reference) => reference.deref()).length).toBeLessThanOrEqual(2 * IDLE.sessions)
})
