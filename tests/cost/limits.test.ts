import { deflateSync } from "node:zlib"
import { expect, test } from "vitest"
import { configSchema } from "../../lib/config/schema.ts"
import { mediaTokens } from "../../lib/conversation/media.ts"
import { UNCALIBRATED } from "../../lib/cost/calibration.ts"
import { compactsAt as onOpencode1 } from "../../lib/hosts/opencode1/models.ts"
import { compactsAt as onOpencode2 } from "../../lib/hosts/opencode2/models.ts"
import { resolveLimits } from "../../lib/policy/limits.ts"
import { setUp, shell, turn } from "../support/memory/setup.js"
import { modelWith } from "../support/memory/world.js"
import { compressing, filler, times } from "../support/script.js"

const limits = (compress, model, summaries) =>
  resolveLimits(configSchema.parse({ compress }), modelWith(model), summaries)

test("each host's own threshold", () => {
  expect(onOpencode1({ context: 200_000, output: 64_000 })).toBe(168_000)
  expect(onOpencode1({ context: 200_000, input: 150_000, output: 64_000 })).toBe(130_000)
  expect([200_000, 64_000, 16_000].map((window) => onOpencode2(window))).toEqual([170_000, 48_000, 13_600])
  expect(["40%", 5000, 90_000].map((buffer) => onOpencode2(80_000, buffer))).toEqual([48_000, 75_000, 64_000])
})

test.each([
  ["a 32K model", { context: 32_000, output: 4000 }, {}, { min: 9600, max: 25_200 }],
  ["a 64K model", { context: 64_000, output: 4000 }, {}, { max: 54_000 }],
  ["80% of that", { context: 64_000, output: 4000 }, { maxContextLimit: "80%" }, { max: 51_200 }],
  ["a 120K model", { context: 120_000, output: 4000 }, {}, { max: 100_000 }],
  ["a 1M model", { context: 1e6, output: 64_000 }, {}, { min: 53_666, max: 800_000 }],
  [
    "half of 400K with 272K of input",
    { context: 400_000, input: 272_000, output: 128_000 },
    { maxContextLimit: "50%" },
    { max: 200_000 },
  ],
  ["90% of it", { context: 400_000, input: 272_000, output: 128_000 }, { maxContextLimit: "90%" }, { max: 228_000 }],
  [
    "half of 200K with 131K of output",
    { context: 200_000, output: 131_000 },
    { maxContextLimit: "50%" },
    { max: 100_000 },
  ],
  [
    "tokens beyond the window",
    { context: 64_000, output: 4000 },
    { maxContextLimit: 100_000, minContextLimit: 90_000 },
    { min: 54_000, max: 54_000 },
  ],
  ["an unknown window", { context: 0, output: 0 }, {}, { min: 24_000, max: Number.POSITIVE_INFINITY }],
])("%s", (_, limit, compress, expected) => {
  expect(limits(compress, { window: limit.context, compactsAt: onOpencode1(limit) })).toMatchObject(expected)
})

test("there is more room under the host's threshold where it counts new results, or where sizes are only guesses", () => {
  const model = { window: 100_000, compactsAt: 60_000 }
  const guessed = resolveLimits(configSchema.parse({}), modelWith(model), 0, UNCALIBRATED)
  expect([limits({}, model), limits({}, { ...model, countsNewResults: true }), guessed].map(({ max }) => max)).toEqual([
    54_000, 51_000, 51_000,
  ])
})

test("the default upper limit is inside a small window that the host never compacts", () => {
  expect(limits({}, { window: 64_000, compactsAt: 0 }).max).toBe(57_600)
})

test("an exact model name beats a longer wildcard, and that a shorter one", () => {
  const modelMaxLimits = { "*": 10_000, "a/model-*": 20_000, "a/model-?x*": 30_000, "a/model-1x": 40_000 }
  const names = ["b/other", "a/model-2", "a/model-2x", "a/model-1x"]
  expect(names.map((name) => limits({ modelMaxLimits }, { name }).max)).toEqual([10_000, 20_000, 30_000, 40_000])
})

test("summaryBuffer raises the limit, but never to where the host compacts", () => {
  const max = (summaryBuffer, summaries) => limits({ maxContextLimit: 50_000, summaryBuffer }, {}, summaries).max
  expect([max(true, 5000), max(false, 5000), max(true, 500_000)]).toEqual([55_000, 50_000, 176_400])
})

const LIMIT = 60_000

/** Whether the request after a last result of this size is rewritten, and how large it would be if it were not. */
async function probe(options, tokens) {
  const sizes = []
  for (const maxContextLimit of [LIMIT, "100%"]) {
    const { session } = setUp({
      ...options,
      window: 1e6,
      dcp: { contextMode: "max", compress: { maxContextLimit, minContextLimit: "100%" } },
    })
    const older = Math.floor(
      (LIMIT * 0.8 - options.tokenRatio * (options.frame + (options.hiddenFrame ?? 0))) / options.tokenRatio / 4,
    )
    sizes.push((await session.say("TASK", ...times(4, (n) => shell(`OLD-${n}`, older)), shell("NEW", tokens))).tokens)
  }
  return { fired: sizes[0] < sizes[1], size: sizes[1] }
}

test.each([
  { tokenRatio: 1, frame: 2000 },
  { tokenRatio: 1, frame: 30_000 },
  { tokenRatio: 1.7, frame: 2000 },
  { tokenRatio: 1.7, frame: 15_000 },
  { tokenRatio: 0.8, frame: 8000 },
  { tokenRatio: 1.3, frame: 2000, hiddenFrame: 20_000 },
])("the fire point is within 1% of the limit, at %j", async (options) => {
  let [quiet, fires] = [100, Math.round(20_000 / options.tokenRatio)]
  expect(await probe(options, quiet)).toMatchObject({ fired: false })
  expect(await probe(options, fires)).toMatchObject({ fired: true })
  while (fires - quiet > 40) {
    const middle = (quiet + fires) >> 1
    if ((await probe(options, middle)).fired) fires = middle
    else quiet = middle
  }
  expect(Math.abs((await probe(options, fires)).size - LIMIT) / LIMIT).toBeLessThan(0.01)
})

test("no count from before a batch, a compaction or a model switch is taken for the size", async () => {
  const { world, session } = setUp({ tokenRatio: 1.7, dcp: { contextMode: "max" } })
  const error = (request) => Math.abs(session.ledger.requests.at(-1).size / request.tokens - 1)
  for (const name of ["A", "B", "C"]) await turn(session, name, 10_000)
  expect(error(await session.say("go", compressing("ASK-A", "RAW-B", "SUMMARY")))).toBeLessThan(0.03)
  await session.compact()
  expect(error(await session.say(filler("after", 1000)))).toBeLessThan(0.05)
  world.tokenRatio = 1
  session.model = "mock/other"
  expect(error(await session.say("switched"))).toBeLessThan(0.03)
})

test("a first request whose frame had to be guessed does not skew the density", async () => {
  const { session } = setUp({ frame: 30_000, dcp: { contextMode: "max" } })
  const { frame } = session
  session.frame = undefined
  session.user("TASK")
  await session.step(shell("FIRST", 5000))
  session.frame = frame
  await session.step(shell("SECOND", 20_000))
  await session.step()
  const errors = session.ledger.requests
    .slice(1)
    .map(({ size }, index) => Math.abs(size / session.requests[index + 1].tokens - 1))
  expect(Math.max(...errors)).toBeLessThan(0.02)
})

test("a few steps that the provider counts dearly do not multiply a long history", async () => {
  const { world, session } = setUp({ dcp: { contextMode: "max" } })
  session.user(filler("HISTORY", 40_000))
  for (const n of times(4, (n) => n)) {
    await session.step(shell(`STEP-${n}`, 300))
    world.frame += 700
  }
  const { tokens } = await session.request()
  expect(Math.abs(session.ledger.requests.at(-1).size / tokens - 1)).toBeLessThan(0.03)
})

test.each([0, 1, 6])("one count that is four times too high, at request %i, changes no size", async (at) => {
  const { session } = setUp({ frame: 10_000, dcp: { contextMode: "max" } })
  session.user(filler("TASK", 30_000))
  for (const n of times(9, (n) => n)) {
    const { info } = await session.step(shell(`STEP-${n}`, 1000))
    if (n === at) info.tokens.input = session.requests.at(-1).tokens * 3
  }
  const errors = session.ledger.requests.map(({ size }, index) => Math.abs(size / session.requests[index].tokens - 1))
  expect(Math.max(...errors)).toBeLessThan(0.05)
})

test("two counts that agree are believed, however far they are from the ones before", async () => {
  const { world, session } = setUp({ dcp: { contextMode: "max" } })
  await session.say("TASK", shell("A"), shell("B"))
  world.frame += 50_000
  const { tokens } = await session.say("more", shell("C"), shell("D"))
  expect(Math.abs(session.ledger.requests.at(-1).size / tokens - 1)).toBeLessThan(0.02)
})

test("a provider that counts nothing and has a dense tokenizer never overflows", async () => {
  const { session } = setUp({ window: 64_000, tokenRatio: 1.5 })
  session.user("TASK")
  for (const n of times(50, (n) => n)) (await session.step(shell(`STEP-${n}`, 2000))).info.tokens = undefined
  expect(Math.max(...session.requests.map(({ tokens }) => tokens))).toBeLessThan(60_000)
})

test("hidden reasoning is as large as the host counted it, and only where it is sent back", async () => {
  const { session } = setUp()
  const { view } = await session.say(
    "TASK",
    { ...shell("A", 10), reasoning: "brief", reasoningTokens: 9000 },
    { ...shell("B", 10), reasoningTokens: 9000 },
  )
  expect(view.map(({ message }) => Math.round(message.tokens / 1000))).toEqual([0, 9, 0])
})

test("a PDF is sized by its pages, also where they are in a compressed stream", () => {
  const pages = (length) => `<< /Type /Pages >>${"<< /Type/Page /Parent 2 0 R >>".repeat(length)}`
  const packed = Buffer.concat([
    Buffer.from("<< /Type /ObjStm /Filter /FlateDecode >>\nstream\n"),
    deflateSync(pages(40)),
    Buffer.from("\nendstream"),
  ])
  const size = (bytes) =>
    mediaTokens([{ mime: "application/pdf", url: `data:application/pdf;base64,${bytes.toString("base64")}` }])
  expect([Buffer.from(pages(3)), packed, Buffer.from("not a PDF")].map(size)).toEqual([6750, 90_000, 2250])
})
