// Input that is too large gets a short refusal, or is made to fit. None of it leaves a session stuck.
import { expect, test } from "vitest"
import { pathsInText } from "../../lib/conversation/paths.ts"
import { splitRefs } from "../../lib/conversation/refs.ts"
import { splitBySession } from "../../lib/conversation/session-refs.ts"
import { latestRefusal, read } from "../../lib/hosts/opencode1/read.ts"
import { readQuery } from "../../lib/protocol.ts"
import { learnFromRefusal } from "../../lib/session/refusal.ts"
import { readCompressArguments, readLoadArguments, readRecallArguments } from "../../lib/tools/arguments.ts"
import { readOf, setUp, turn } from "../support/memory/setup.js"
import { recalling, times } from "../support/script.js"

test.each([200, 1500])("one step of %i reads fits a small window, and so does the next turn", async (length) => {
  const { session } = setUp({ window: 64_000, frame: 8000 })
  const source = (n) => times(40, (line) => `export const f${n}_${line} = compute(${line}, options.limit) // as it was`)
  await session.say("Review these.", { calls: times(length, (n) => readOf(`/p/src/f${n}.ts`, source(n).join("\n"))) })
  await session.say("Go on.")
  expect(session.requests.filter(({ tokens, invalid }) => tokens > 60_000 || invalid)).toHaveLength(0)
})

test.each(["find", "find --project", "show", "attach", "pin", "decompress", "sweep"])(
  "/dcp %s refuses a huge argument in a line",
  async (command) => {
    const { session } = setUp()
    await turn(session, "A")
    expect(await session.command(`${command} m1${"x".repeat(500_000)}`)).toMatch(/^That has .* takes 1000 at most\.$/)
  },
)

test("so does the panel", async () => {
  const { session } = setUp()
  const huge = "x".repeat(500_000)
  expect((await session.panel({ action: "list", query: huge })).text).toContain("takes 1000 at most")
  expect((await session.panel({ action: "show", ref: huge })).text).toContain("takes 1000 at most")
})

test("a list of refs may overlap, but not multiply the history", async () => {
  const { session } = setUp()
  await turn(session, "A")
  const recalled = async (ref) => (await session.say("recall", recalling({ ref }))) && session.lastResult
  expect(await recalled("m1-m3, m2")).toContain("RAW-A")
  for (const range of ["m1-m3", `${session.id}/m1-m3`])
    expect(await recalled(times(60, () => range).join(" "))).toContain("Give each ref once")
})

// At this length a search that starts again at each character would not end within the test's time.
test("text of a million characters is read in one pass", () => {
  const long = (unit: string): string => `a${unit.repeat(1e6)}a`
  expect(splitBySession(long("a"))).toHaveLength(1)
  expect(splitRefs(`-${long(" ")}`)).toHaveLength(2)
  expect(pathsInText(long(")"))).toEqual([])
  expect(readQuery(long(" ")).inProject).toBe(false)
  expect(() => readRecallArguments({ query: "q", scope: `${" ".repeat(1e6)}a` })).toThrow("There is no scope")
  expect(() => readLoadArguments({ load: long("a") })).toThrow("Too many names")
})

test("compress arguments that are cut off are said to be so", () => {
  const content = `[{"startId": "m1", "endId": "m2", "summary": "${'\\"'.repeat(80_000)}`
  expect(() => readCompressArguments({ topic: "t", content })).toThrow("The arguments are cut off")
  expect(readCompressArguments({ content: `${content}\n"}]` }).content[0].summary).toHaveLength(80_001)
})

test.each([
  ["messages.3.content.0: Invalid `signature` in `thinking` block.", false],
  ["The `reasoning_content` in the thinking mode must be passed back to the API.", true],
])("after the refusal %j, thinking is still sent: %s", async (message, isSent) => {
  const { world, session } = setUp()
  await session.say("hello", { reasoning: "THOUGHT", text: "Hello." })
  session.user("again")
  session.add("assistant", [], { error: { name: "APIError", data: { message } } })
  const list = session.list()
  await learnFromRefusal(world.runtime, session.state, read(list, {}).conversation, latestRefusal(list))
  expect(JSON.stringify((await session.say("go on")).messages).includes("THOUGHT")).toBe(isSent)
})
