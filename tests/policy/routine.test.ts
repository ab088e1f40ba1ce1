import { describe, expect, test, vi } from "vitest"
import { describeCache } from "../../lib/cost/cache.ts"
import { isLocal } from "../../lib/cost/model.ts"
import { afterBatch, reading, setUp, shell } from "../support/memory/setup.js"
import { modelWith } from "../support/memory/world.js"
import { compressing, count, recalling, rewrites, times } from "../support/script.js"

const bulk = (length, tokens = 2500) => times(length, (n) => shell(`BULK-${n}.`, tokens))
const priced = (cacheRead, cacheWrite) => ({ input: 1, output: 5, cacheRead, cacheWrite })
const NO_PRICES = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 }

/** The request after `steps`, a tail that is too small to matter, and one batch. */
async function afterSteps(steps, dcp = {}, prompt = "TASK") {
  const { session } = setUp({
    dcp: { ...dcp, compress: { minContextLimit: 0, ...dcp.compress } },
    prices: priced(0.0001, 9),
  })
  session.user(prompt)
  for (const step of [shell("BALLAST", 5000), ...steps, ...bulk(5, 20)]) await session.step(step)
  return { session, request: await afterBatch(session) }
}

describe("stubs", () => {
  const image = {
    tool: "read",
    args: { filePath: "/a.png" },
    output: "OLD",
    attachments: [{ mime: "image/png", url: "data:," }],
  }
  const written = { tool: "write", args: { filePath: "/a.ts", content: `OLD ${"code ".repeat(300)}` }, output: "ok" }
  const failed = { tool: "bash", args: { command: `OLD ${"flag ".repeat(300)}` }, error: "it broke" }
  const cases = [
    [
      "deduplication",
      [
        { ...shell("OLD"), args: { command: "x", cwd: "/" } },
        { ...shell("NEW"), args: { cwd: "/", command: "x", env: null } },
      ],
    ],
    ["supersedeReads", [reading("/a.ts", "OLD", 400, { offset: 10, limit: 20 }), reading("/a.ts", "NEW")]],
    ["supersedeWrites", [written, reading("/a.ts", "NEW")]],
    ["purgeErrors", [failed]],
    ["oldImages", [image]],
    ["largeOutputs", [shell("OLD", 4500), failed]],
  ]
  const withoutDigests = (more) => ({ strategies: { digest: { enabled: false }, ...more } })

  test.each(cases.slice(0, -1))("%s takes its result, and not when it is off", async (name, steps) => {
    const on = (await afterSteps(steps, withoutDigests())).request
    expect(on.text).not.toContain("OLD")
    expect(on.text.includes("NEW")).toBe(steps.length > 1)
    expect(on.invalid).toBeUndefined()
    expect((await afterSteps(steps, withoutDigests({ [name]: { enabled: false } }))).request.text).toContain("OLD")
  })

  test("largeOutputs takes what is over its size", async () => {
    const { request } = await afterSteps(
      [shell("UNDER", 900), shell("OVER", 1100)],
      withoutDigests({ largeOutputs: { tokens: 1000 } }),
    )
    expect(request.text.match(/UNDER|OVER/g)).toEqual(["UNDER"])
  })

  test("a read of other lines, or one that the host cut short, supersedes nothing", async () => {
    const cutShort = { ...reading("/a.ts", "", 0), output: "(Showing lines 1-50 of 900. Use offset=51 to continue.)" }
    const steps = [
      reading("/a.ts", "OLD", 400, { offset: 100, limit: 50 }),
      reading("/a.ts", "NEW", 400, { offset: 120, limit: 50 }),
      cutShort,
    ]
    expect((await afterSteps(steps, withoutDigests())).request.text).toContain("OLD")
  })

  test("a purged call keeps its error and nothing like an argument; a recent or listed one is whole", async () => {
    const { request } = await afterSteps([failed], withoutDigests())
    const [call] = request.messages.find((_, index) =>
      request.messages[index + 1]?.content.startsWith("it broke"),
    ).tool_calls
    expect(JSON.parse(call.function.arguments)).toEqual({
      pruned: "[dcp pruned m0003: the arguments of a failed bash call. dcp_recall returns it.]",
    })
    for (const purgeErrors of [{ turns: 6 }, { protectedTools: ["sh?ll"] }]) {
      expect((await afterSteps([failed], withoutDigests({ purgeErrors }))).request.text).toContain("OLD")
    }
  })

  test("an old prompt loses its image and keeps its words; the current one keeps both", async () => {
    const { session } = setUp({ dcp: { compress: { minContextLimit: 0 } } })
    for (const words of ["FIRST", "SECOND"]) {
      session.user(words, { type: "file", mime: "image/png", url: "data:," })
      for (const step of bulk(5, 20)) await session.step(step)
    }
    const prompts = (await afterBatch(session)).messages.filter(({ content }) => /^(FIRST|SECOND)/.test(content))
    expect(prompts.map(({ files }) => files)).toEqual([undefined, 1])
  })
})

describe("what stays in view", () => {
  const edit = (filePath) => ({
    tool: "apply_patch",
    args: { patchText: `*** Update File: ${filePath}\n+EDIT` },
    output: "ok",
  })

  test("a file being edited, by whichever path and however it was shown, but not its neighbour in the step", async () => {
    const printed = { tool: "bash", args: { command: "cd /p && cat src/b.ts" }, output: shell("PRINTED").output }
    const step = { calls: [reading("/p/src/a.ts", "EDITED"), reading("/p/src/c.ts", "NEIGHBOUR")] }
    const { request } = await afterSteps([step, printed, edit("src/a.ts"), edit("/p/src/b.ts")])
    expect(request.text.match(/EDITED|NEIGHBOUR|PRINTED|BALLAST/g)).toEqual(["EDITED", "PRINTED"])
  })

  test("a file that the task names, and one that was written and is still being changed", async () => {
    const written = { tool: "write", args: { filePath: "/p/new.ts", content: "WRITTEN" }, output: "ok" }
    const { request } = await afterSteps(
      [reading("/p/plan.md", "PLAN"), written, ...bulk(10, 20), edit("/p/new.ts")],
      {},
      "Follow plan.md",
    )
    expect(request.text.match(/PLAN|WRITTEN/g)).toEqual(["PLAN", "WRITTEN"])
  })

  test("whatever had to be fetched again", async () => {
    const { session, request } = await afterSteps([reading("/p/a.ts", "NEEDED"), shell("RECALLED")])
    expect(request.text).not.toMatch(/NEEDED|RECALLED/)
    for (const step of [
      reading("/p/a.ts", "NEEDED"),
      recalling({ ref: "m0004" }),
      shell("BALLAST", 5000),
      ...bulk(5, 20),
    ])
      await session.step(step)
    expect((await afterBatch(session)).text.match(/NEEDED|RECALLED/g)).toEqual(["NEEDED", "RECALLED"])
  })

  test("skills, subagent results, the latest to-do list, listed tools and the user's answers", async () => {
    const call = (tool, output) => ({ tool, output: shell(output).output })
    const steps = [
      call("skill", "SKILL"),
      call("subagent", "CHILD"),
      call("todowrite", "TODO-1"),
      call("todowrite", "TODO-2"),
      call("mcp_docs", "LISTED"),
      { tool: "question", output: "ANSWER" },
    ]
    const { request } = await afterSteps(steps, { compress: { protectedTools: ["task", "skill", "mcp_*"] } })
    expect(request.text.match(/SKILL|CHILD|TODO-\d|LISTED|ANSWER|BALLAST/g)).toEqual([
      "SKILL",
      "CHILD",
      "TODO-2",
      "LISTED",
      "ANSWER",
    ])
  })

  test.each([
    [{ protectLastN: 8 }, 100, 3],
    [{ protectLastN: 8 }, 12_000, 1],
    [{ turnProtection: { enabled: true, turns: 8 } }, 12_000, 3],
  ])("the tail of %j, with results of %i tokens, keeps %i of them", async (dcp, tokens, kept) => {
    const { request } = await afterSteps(
      times(5, (n) => shell(`RESULT-${n}`, tokens)),
      dcp,
    )
    expect(count(request.text, "RESULT-")).toBe(kept)
  })

  test("pinned and restored messages", async () => {
    const { session } = await afterSteps([shell("RESTORED")])
    await session.command("decompress 1")
    for (const step of [shell("PINNED"), shell("GONE", 3000), ...bulk(5, 20)]) await session.step(step)
    await session.command("pin m0009")
    expect((await afterBatch(session)).text.match(/RESTORED|PINNED|GONE/g)).toEqual(["RESTORED", "PINNED"])
  })
})

describe("timing", () => {
  async function firstBatch(options) {
    const { session } = setUp({ window: 1e6, dcp: { compress: { minContextLimit: 0 } }, ...options })
    await session.say("TASK", ...bulk(60, 1500))
    return session.requests.findIndex(({ text }) => text.includes("<dcp-summary"))
  }

  test("the cheaper a cache read, the later a batch pays", async () => {
    const [dear, usual, cheap] = [
      await firstBatch({ prices: priced(0.5, 0) }),
      await firstBatch({ prices: priced(0.1, 1.25) }),
      await firstBatch({ prices: priced(0.025, 1.25) }),
    ]
    expect(dear).toBeGreaterThan(0)
    expect(dear).toBeLessThan(usual)
    expect(usual).toBeLessThan(cheap)
  })

  test.each([
    ["under the lower limit", { dcp: { compress: { minContextLimit: 200_000 } } }, false],
    ['in "max"', { dcp: { contextMode: "max" } }, false],
    ['in "max" on a local model', { dcp: { contextMode: "max" }, local: true, prices: NO_PRICES }, true],
    ["on a flat-rate model", { prices: NO_PRICES }, true],
    ["in manual mode", { dcp: { manualMode: { enabled: true } } }, false],
  ])("%s, digests are made: %s", async (_, options, expected) => {
    expect((await firstBatch(options)) > 0).toBe(expected)
  })

  test.each([true, false])(
    "in manual mode with automaticStrategies %s, repeated reads",
    async (automaticStrategies) => {
      const { session } = setUp({ dcp: { manualMode: { enabled: true, automaticStrategies } } })
      await session.say("TASK", ...times(16, () => reading("/a.ts", "SAME", 2500)))
      expect(rewrites(session.requests)).toBe(automaticStrategies ? 1 : 0)
    },
  )

  test("after a pause longer than the cache lives, the waiting batch runs", async () => {
    const { session } = setUp({ frame: 10_000 })
    await session.say("TASK", ...bulk(5))
    const now = Date.now()
    const clock = vi.spyOn(Date, "now").mockReturnValue(now + 4 * 60_000)
    const warm = await session.request()
    clock.mockReturnValue(now + 6 * 60_000)
    const cold = await session.request()
    clock.mockRestore()
    expect([warm, cold].map(({ text }) => text.includes("BULK-0."))).toEqual([true, false])
  })

  test("a compress call carries the waiting batch with it, in one rewrite", async () => {
    const { session } = setUp()
    const { text } = await session.say("TASK", ...bulk(10), compressing("BULK-0.", "BULK-1.", "SUMMARY"))
    expect(text).not.toContain("BULK-3.")
    expect(rewrites(session.requests)).toBe(1)
  })

  test("cache behaviour comes from the catalogue, with sound ratios where it has none", () => {
    expect(describeCache(modelWith({ prices: priced(0.05, 2) }))).toEqual({
      write: 2,
      read: 0.05,
      breakpoints: true,
      lifetimeMs: 3_600_000,
    })
    expect(describeCache(modelWith({ prices: NO_PRICES }))).toEqual({
      write: 1,
      read: 0.1,
      breakpoints: false,
      lifetimeMs: 1_800_000,
    })
    const places = [
      ["ollama", undefined, 0],
      ["mine", "http://localhost:8080/v1", 0],
      ["proxy", "http://127.0.0.1:4000", 3],
      ["copilot", "https://example.com", 0],
    ]
    expect(places.map((place) => isLocal(...place))).toEqual([true, true, false, false])
  })
})
