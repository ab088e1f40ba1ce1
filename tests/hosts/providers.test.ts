// One long session on each wire format and host. The scripted servers answer 400 to whatever the real ones refuse.
import { existsSync } from "node:fs"
import { join } from "node:path"
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest"
import { HOSTS, hasImage, textOf } from "../support/real/index.js"
import { journalEntries } from "../support/real/stage.js"
import { promptBlocks } from "../support/real/wires/anthropic-thinking.js"
import { filler } from "../support/script.js"

type Host = Awaited<ReturnType<(typeof HOSTS)[number]["start"]>>
type Session = Awaited<ReturnType<Host["session"]>>
type Request = Host["provider"]["requests"][number]

const WIRES = [
  { wire: "compatible", otherModel: "m2" },
  { wire: "anthropic", otherModel: "claude-opus-5-5" },
  { wire: "responses", otherModel: "gpt-5-mini" },
  { wire: "gemini", otherModel: "gemini-3-flash" },
]

const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
const UPPER_LIMIT = 50_000
const PATIENTLY = { timeout: 30_000, interval: 20 }

const lines = (word: string) => filler(`${word} `, 2000)
const range = (length: number) => Array.from({ length }, (_, index) => index)
const FILES = {
  ...Object.fromEntries(range(40).map((index) => [`${index}.txt`, lines(`FILE-${index}`)])),
  "small.txt": "small",
  "dot.png": Buffer.from(PNG, "base64"),
}

const refsIn = ({ messages }: Request) =>
  messages
    .filter(({ role }) => role === "tool")
    .flatMap((result) => /\[(m\d+)(\.\d+)?\]\s*$/.exec(textOf(result))?.[1] ?? [])
const summariesIn = ({ text }: Request): string[] => text.match(/^<dcp-summary id="b\d+".*/gm) ?? []
const stubsIn = ({ text }: Request): string[] => text.match(/\[dcp pruned.*/g) ?? []
const digestsIn = (request: Request) => summariesIn(request).filter((opening) => opening.includes('kind="digest"'))

/** Plays the session, and returns the request that followed each thing done to it. */
async function play(host: Host, session: Session, otherModel: string) {
  let unread = 0
  let aborts = 0
  const read = (file: string) => ({ tool: "read", args: { [host.pathKey]: file } })
  const step = (...calls: object[]) => ({ reasoning: "Thinking it over.", calls })
  const readTwo = () => step(read(`${unread++}.txt`), read(`${unread++}.txt`))
  const answer = { reasoning: "That is all.", text: "Done." }

  async function abort(reply: object, hasBegun: () => Promise<boolean> | boolean) {
    const before = session.sent().length
    const turn = session.say("Start something long.", reply)
    await vi.waitUntil(() => session.sent().length > before && hasBegun(), PATIENTLY)
    await session.abort()
    await turn
  }

  /** Images from the user and from a tool, a failed call, a step aborted as it streams and one aborted in its tool. */
  async function awkwardTurns() {
    const image = { url: `data:image/png;base64,${PNG}`, mime: "image/png" }
    await session.say(
      { text: "Look.", files: [image] },
      step(read("dot.png"), read("missing.txt"), read("small.txt")),
      answer,
    )
    await abort({ reasoning: "Thinking it over.", text: "CUT-SHORT", stall: true }, async () => {
      const newest = JSON.stringify((await session.messages()).at(-1))
      return newest.includes('"assistant"') && newest.includes('"type":"text"')
    })
    const started = `started-${aborts++}`
    const wait = { tool: host.shell, args: { command: `touch ${started} && sleep 30`, description: "Waits" } }
    // opencode 2 drops an aborted step's reasoning by itself, which strict servers refuse: see the last test.
    await abort(host.version === 1 ? step(wait) : wait, () => existsSync(join(host.project, started)))
  }

  const compressLastTwoSteps = (summary: string) => (request: Request) => {
    const [startId, endId] = [...new Set(refsIn(request))].slice(-2)
    return step({ tool: "compress", args: { topic: "four files", content: [{ startId, endId, summary }] } })
  }

  await awkwardTurns()
  const compressed = await session.say(
    "Read and compress.",
    readTwo(),
    readTwo(),
    compressLastTwoSteps("MODEL-SUMMARY"),
    answer,
  )

  await session.say("Read more.", step(read(`${unread++}.txt`), read("dot.png")), answer)
  await session.command("dcp", "sweep")
  const swept = await session.say("Go on.", answer)

  await session.say("Read a lot.", ...range(5).map(readTwo), answer)
  const write = (name: number) => ({ tool: "write", args: { [host.pathKey]: `${name}.out`, content: "done" } })
  for (const job of range(3)) await session.say(`Now job ${job}.`, step(write(job)), answer)
  const digested = await session.say("Read a lot more.", ...range(5).map(readTwo), answer)

  // A digest keeps prose, so only a summary can bring this turn under the limit.
  host.provider.side = { reasoning: "Summing up.", text: "## Goal\nEMERGENCY-SUMMARY of the essays." }
  const essay = () => ({ ...step(read("small.txt"), read(`${unread++}.txt`)), text: lines("ESSAY").repeat(3) })
  const rescued = await session.say("Write essays.", ...range(9).map(essay), answer)

  await awkwardTurns()
  host.provider.side = { reasoning: "Summing up.", text: "## Objective\nNATIVE-SUMMARY of everything." }
  await session.compact()
  const compacted = await session.say("After the compaction.", readTwo(), answer)

  await session.use({ model: otherModel })
  const switched = await session.say("Another model now.", readTwo(), compressLastTwoSteps("SECOND-SUMMARY"), answer)

  return { compressed, swept, digested, rescued, compacted, switched }
}

describe.each(HOSTS)("$name", ({ start }) => {
  describe.each(WIRES)("on the $wire wire", ({ wire, otherModel }) => {
    let host: Host
    let sent: Request[]
    let after: Awaited<ReturnType<typeof play>>

    beforeAll(async () => {
      host = await start({
        wire,
        files: FILES,
        models: { [otherModel]: {} },
        dcp: { compress: { maxContextLimit: UPPER_LIMIT } },
      })
      const session = await host.session()
      after = await play(host, session, otherModel)
      sent = session.sent()
    })
    afterAll(() => host.close())

    test("no request is refused", () => {
      const refused = host.provider.requests.filter((request) => request.invalid || request.overflow)
      expect(refused.map(({ serial, invalid }) => `request ${serial}: ${invalid ?? "overflow"}`)).toEqual([])
    })

    test("reasoning, parallel calls, images and aborted steps go out beside a summary", () => {
      const { messages, text } = after.compressed
      expect(messages.some((message) => message.reasoning_content && message.tool_calls?.length > 1)).toBe(true)
      expect(messages.filter(hasImage)).toHaveLength(2)
      expect(text).toContain("CUT-SHORT")
      expect(text).toMatch(/sleep 30.*(abort|interrupt)/is)
    })

    test("compress replaces its range with the summary", () => {
      expect(summariesIn(after.compressed)).toHaveLength(1)
      expect(after.compressed.text.match(/MODEL-SUMMARY/g)).toHaveLength(1)
      expect(after.compressed.text).not.toContain("FILE-")
    })

    test("a sweep leaves stubs for a text and an image", () => {
      expect(stubsIn(after.swept)).toHaveLength(2)
      expect(after.swept.text).not.toContain("FILE-")
      expect(after.swept.messages.filter(hasImage)).toHaveLength(2)
    })

    test("old steps fold into digests", () => {
      expect(digestsIn(after.digested)).not.toEqual([])
      expect(after.digested.text).not.toContain("FILE-9 ")
    })

    test("the steps that a batch keeps still carry their reasoning", () => {
      const { messages } = sent.find((request) => digestsIn(request).length)
      const digest = messages.findLastIndex((message) => textOf(message).includes("<dcp-summary"))
      const kept = messages.slice(digest).filter((message) => message.tool_calls)
      expect(kept).not.toEqual([])
      expect(kept.filter((message) => !message.reasoning_content)).toEqual([])
    })

    test("an emergency batch has a summary written, and holds the limit", () => {
      expect(after.rescued.text).toContain("EMERGENCY-SUMMARY")
      expect(after.rescued.tokens).toBeLessThan(UPPER_LIMIT)
    })

    test("the session goes on after /compact, with nothing compressed coming back", () => {
      expect(after.compacted.text).toContain("NATIVE-SUMMARY")
      expect(after.compacted.text).not.toMatch(/FILE-[0-4] /)
    })

    test("another model takes over, and compresses across the switch", () => {
      expect(after.switched.model).toBe(otherModel)
      expect(after.switched.text).toContain("SECOND-SUMMARY")
      const readByFirstModel = "FILE-35 "
      expect(after.compacted.text).toContain(readByFirstModel)
      expect(after.switched.text).not.toContain(readByFirstModel)
    })

    test("the provider's counts of its cache reach the journal", async () => {
      host.provider.usage = ({ tokens }) => ({ input: tokens, cached: 4000 })
      const session = await host.session()
      const { tokens } = await session.say("hello")
      await session.say("again")
      expect(journalEntries(host, session).findLast(({ type }) => type === "request").request).toMatchObject({
        previousCount: tokens,
        previousCached: 4000,
        previousWritten: wire === "anthropic" ? tokens - 4000 : 0,
      })
    })

    if (wire !== "anthropic") return

    test("the cached prefix holds between batches", () => {
      const era = (request: Request) =>
        JSON.stringify([request.model, request.text.includes("NATIVE-SUMMARY"), summariesIn(request), stubsIn(request)])
      const pairs = sent.slice(1).map((next, index) => [sent[index], next])
      const betweenBatches = pairs.filter(([previous, next]) => era(previous) === era(next))
      expect(betweenBatches.length).toBeGreaterThan(sent.length / 2)
      for (const [previous, next] of betweenBatches) {
        const prefix = promptBlocks(previous.body)
        expect(promptBlocks(next.body).slice(0, prefix.length), `request ${next.serial}`).toEqual(prefix)
      }
    })
  })
})

test("with no plugin, opencode 2 sends an aborted tool call without its reasoning", async () => {
  const host = await HOSTS[1].start({ plugin: "none" })
  onTestFinished(host.close)
  const session = await host.session()
  const turn = session.say("Wait.", {
    reasoning: "Why not.",
    tool: "shell",
    args: { command: "touch started && sleep 30" },
  })
  await vi.waitUntil(() => existsSync(join(host.project, "started")), PATIENTLY)
  await session.abort()
  await turn
  expect((await session.say("Go on.")).invalid).toBe("tool call without its reasoning_content")
})
