import { describe, expect, test } from "vitest"
import { afterBatch, moveOn, reading, setUp, shell, work, writing } from "../support/memory/setup.js"
import { compressing, count, rewrites, times } from "../support/script.js"

const priced = (cacheRead, cacheWrite) => ({ input: 1, output: 5, cacheRead, cacheWrite })
const NO_PRICES = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 }

/** The request after a task of these steps, other tasks, and one batch. */
async function afterSteps(steps, dcp = {}) {
  const { session } = setUp({ dcp: { ...dcp, compress: { minContextLimit: 0 } }, prices: priced(0.0001, 9) })
  await session.say("TASK", shell("BALLAST", 5000), ...steps)
  await moveOn(session)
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
        { tool: "bash", output: `${shell("OLD").output}\nNEW`, args: { cwd: "/", command: "x", env: null } },
      ],
    ],
    ["supersedeReads", [reading("/a.ts", "OLD", 200, { from: 10, toEnd: false }), reading("/a.ts", "NEW")]],
    ["supersedeWrites", [written, reading("/a.ts", "NEW")]],
    ["purgeErrors", [failed]],
    ["oldImages", [image]],
    ["largeOutputs", [shell("OLD", 4500)]],
  ]
  const withoutDigests = (more) => ({ strategies: { digest: { enabled: false }, ...more } })

  test.each(cases)("%s takes its result, and not when it is off", async (name, steps) => {
    const on = (await afterSteps(steps, withoutDigests())).request
    const copies = name === "deduplication" ? 1 : 0
    expect(count(on.text, "OLD")).toBe(copies)
    expect(on.text.includes("NEW")).toBe(steps.length > 1)
    expect(on.invalid).toBeUndefined()
    const off = (await afterSteps(steps, withoutDigests({ [name]: { enabled: false } }))).request
    expect(count(off.text, "OLD")).toBe(copies + 1)
  })

  test("largeOutputs takes what is over its size", async () => {
    const { request } = await afterSteps(
      [shell("UNDER", 900), shell("OVER", 1100)],
      withoutDigests({ largeOutputs: { tokens: 1000 } }),
    )
    expect(request.text.match(/UNDER|OVER/g)).toEqual(["UNDER"])
  })

  test("a read of other lines, or one that the host cut short, supersedes nothing", async () => {
    const steps = [
      reading("/a.ts", "OLD", 400, { from: 100, toEnd: false }),
      reading("/a.ts", "NEW", 400, { from: 120, toEnd: false }),
      reading("/a.ts", "CUT", 400, { toEnd: false }),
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
    for (const purgeErrors of [{ turns: 30 }, { protectedTools: ["sh?ll"] }]) {
      expect((await afterSteps([failed], withoutDigests({ purgeErrors }))).request.text).toContain("OLD")
    }
  })

  test("a finished task's prompt loses its image and keeps its words; the current one keeps both", async () => {
    const { session } = setUp({ dcp: { protectLastN: 1, compress: { minContextLimit: 0 } } })
    for (const words of ["FIRST", "SECOND"]) {
      await moveOn(session)
      session.user(words, { type: "file", mime: "image/png", url: "data:," })
      for (const step of [writing(`/${words}`), { text: "done" }]) await session.step(step)
    }
    session.user("go on")
    const prompts = (await afterBatch(session)).messages.filter(({ content }) => /^(FIRST|SECOND)/m.test(content))
    expect(prompts.map(({ files }) => files)).toEqual([undefined, 1])
  })
})

describe("the tail", () => {
  test.each([
    [{ protectLastN: 12 }, 300, 12],
    [{ protectLastN: 12 }, 3000, 6],
    [{ turnProtection: { enabled: true, turns: 12 } }, 3000, 12],
  ])("of %j, with results of %i tokens, keeps %i of them", async (dcp, tokens, kept) => {
    const { session } = setUp({ dcp: { ...dcp, compress: { minContextLimit: 0 } }, prices: priced(0.0001, 9) })
    session.user("TASK")
    for (const step of [writing("/first"), ...work(4, 3000, "OLD"), ...work(14, tokens)]) await session.step(step)
    const { messages } = await afterBatch(session)
    expect(messages.filter(({ content }) => /^line 0[^<]*WORK-/.test(content))).toHaveLength(kept)
  })

  test("pinned and restored messages stay, however old", async () => {
    const { session } = await afterSteps([shell("RESTORED")])
    await session.command("decompress 1")
    await session.say("another task", shell("PINNED"), shell("GONE", 3000))
    await session.command(`pin m${session.stored.length - 2}`)
    await moveOn(session)
    expect((await afterBatch(session)).text.match(/RESTORED|PINNED|GONE/g)).toEqual(["RESTORED", "PINNED"])
  })
})

describe("timing", () => {
  async function firstBatch(options) {
    const { session } = setUp({ window: 1e6, dcp: { compress: { minContextLimit: 0 } }, ...options })
    await session.say("TASK", ...work(90, 1500))
    return session.requests.findIndex(({ text }) => /<dcp-summary|\[dcp pruned/.test(text))
  }

  test("a session of short turns gets its first batch far under the limit", async () => {
    const { session } = setUp({ frame: 10_000 })
    for (const n of times(12, (n) => n)) {
      const reads = times(3, (k) => reading(`/src/${n}-${k}.ts`, `SOURCE-${n}-${k}.`, 2500))
      await session.say(`job ${n}`, ...reads, writing(`/out/${n}`))
    }
    expect(rewrites(session.requests)).toBeGreaterThan(0)
    expect(Math.max(...session.requests.map(({ tokens }) => tokens))).toBeLessThan(100_000)
  })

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
    [
      'in "max" on a model said not to be local',
      { dcp: { contextMode: "max", provider: { local: false } }, local: true },
      false,
    ],
    ["on a flat-rate model", { prices: NO_PRICES }, true],
    ["in manual mode", { dcp: { manualMode: { enabled: true } } }, false],
  ])("%s, digests are made: %s", async (_, options, expected) => {
    expect((await firstBatch(options)) > 0).toBe(expected)
  })

  test.each([true, false])(
    "in manual mode with automaticStrategies %s, repeated reads",
    async (automaticStrategies) => {
      const { session } = setUp({ dcp: { manualMode: { enabled: true, automaticStrategies } } })
      await session.say("TASK", ...times(30, () => reading("/a.ts", "SAME", 2500)))
      expect(rewrites(session.requests) > 0).toBe(automaticStrategies)
    },
  )

  test("after a pause longer than the cache lives, the waiting batch runs", async () => {
    const { world, session } = setUp({ frame: 10_000 })
    await session.say("TASK", ...work(13))
    world.pause(4)
    const warm = await session.request()
    world.pause(2)
    const cold = await session.request()
    expect([warm, cold].map(({ text }) => text.includes("WORK-1."))).toEqual([true, false])
  })

  test("a new turn does not open with a rewrite that only a long turn would win back", async () => {
    const { session } = setUp({ prices: priced(0.025, 1.25), dcp: { protectLastN: 1 } })
    await session.say("Look into the importer.", ...times(39, (n) => shell(`FOUND-${n}.`, 3000)), {
      text: "x".repeat(120_000),
    })
    await session.say("ok")
    await session.say(`Now something else. ${"Words. ".repeat(40)}`)
    for (const n of times(4, (n) => n)) await session.say(`question ${n}?`)
    expect(rewrites(session.requests)).toBe(0)
    expect(await session.command("plan")).toContain("to win that cost back")
  })

  test("a long session of one-step turns does not wait for a pause", async () => {
    const { session } = setUp({ window: 1e6, prices: priced(0.05, 1.25) })
    await session.say("TASK", { text: "x".repeat(160_000) })
    session.user("next")
    for (const [n, step] of work(150, 450).entries()) {
      await session.step(step)
      session.user(`and ${n}`)
    }
    expect(rewrites(session.requests)).toBeGreaterThan(0)
  })

  test("a compress call carries the waiting batch with it, in one rewrite", async () => {
    const { session } = setUp({ frame: 10_000 })
    const { text } = await session.say("TASK", shell("LOG", 2500), ...work(14), compressing("LOG", "LOG", "SUMMARY"))
    expect(text).not.toContain("WORK-3.")
    expect(rewrites(session.requests)).toBe(1)
  })

  test("an agent that cannot recall is pruned only at the limit, and is never nudged", async () => {
    const { session } = setUp({ dcp: { compress: { maxContextLimit: 100_000 } } })
    session.denied = ["dcp_recall"]
    await session.say("TASK", ...work(45))
    const first = session.requests.findIndex(({ text }) => text.includes("<dcp-"))
    expect(session.requests[first - 1].tokens).toBeGreaterThan(95_000)
  })
})
