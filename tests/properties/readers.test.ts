import { writeFileSync } from "node:fs"
import { readFile } from "node:fs/promises"
import fc from "fast-check"
import { expect, test } from "vitest"
import { servePanel } from "../../lib/commands/panel.ts"
import { callRef, parseRef } from "../../lib/conversation/refs.ts"
import { readCompressArguments } from "../../lib/tools/arguments.ts"
import { compress } from "../../lib/tools/compress.ts"
import { recall } from "../../lib/tools/recall.ts"
import { runs, setUp, turn } from "../support/memory/setup.js"
import { compressing } from "../support/script.js"

const LONG = { timeout: 0 }
/** What a slip in the code would say, as against a message written for the reader. */
const SLIP = /undefined|NaN|\[object|is not a function|Cannot read|Cannot convert|Maximum call|not iterable/

async function compressed() {
  const { world, session } = setUp()
  await turn(session, "A")
  await turn(session, "B")
  await session.say("go", compressing("ASK-A", "RAW-A", "SUMMARY-A"))
  return { world, session }
}

const ref = fc.oneof(
  fc.stringMatching(/^[[(]?[mbM]?\d{0,5}(\.\d)?[\])]?$/),
  fc.string({ unit: "binary", maxLength: 12 }),
)

test("a ref reads back as itself, and anything else as a ref or as nothing", LONG, () => {
  const roundTrip = (message, index) => {
    expect(parseRef(callRef(message, index, 99))).toEqual({ kind: "message", message, call: index + 1 })
  }
  fc.assert(fc.property(fc.nat(1e9), fc.nat(98), roundTrip), runs(500))
  const sound = (value) => {
    expect(Object.values(parseRef(value) ?? {}).some(Number.isNaN)).toBe(false)
  }
  fc.assert(fc.property(fc.oneof(ref, fc.anything()), sound), runs(500))
})

test("any tool arguments get an answer or a short, clear refusal", LONG, async () => {
  const { world, session } = await compressed()
  const key = fc.constantFrom(
    "topic",
    "content",
    "startId",
    "endId",
    "messageId",
    "summary",
    "ref",
    "query",
    "page",
    "arguments",
  )
  const shaped = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      ref,
      fc.integer(),
      fc.constant(null),
      fc.dictionary(key, tie("value")),
      fc.array(tie("value"), { maxLength: 2 }),
      tie("value").map((value) => JSON.stringify(value)),
    ),
  })).value
  const holds = async (raw) => {
    for (const tool of [
      () => compress(world.runtime, session.state, raw, async () => {}),
      () => recall(world.runtime, session.state, raw),
    ]) {
      const error = await tool().then(
        () => undefined,
        (error) => error,
      )
      if (error)
        expect([error.name, SLIP.test(error.message), error.message.length < 300]).toEqual(["Error", false, true])
    }
  }
  await fc.assert(fc.asyncProperty(fc.oneof(fc.dictionary(key, shaped), fc.jsonValue()), holds), runs(500))
})

test("arguments that were read once read the same again, as opencode 2 needs", LONG, () => {
  const item = fc.record({
    startId: fc.constantFrom("m1", "b2"),
    endId: fc.constant("m9"),
    summary: fc.string().map((text) => `${text}.`),
  })
  const stable = (topic, content) => {
    const once = readCompressArguments({ topic, content })
    expect(readCompressArguments(once)).toEqual(once)
  }
  fc.assert(fc.property(fc.string(), fc.array(item, { minLength: 1 }), stable), runs(300))
})

test("any command line or panel request gets a clear answer", LONG, async () => {
  const { world, session } = await compressed()
  const word = fc.constantFrom(
    "",
    "context",
    "stats",
    "blocks",
    "show",
    "plan",
    "sweep",
    "decompress",
    "recompress",
    "pin",
    "unpin",
    "manual",
    "doctor",
  )
  const holds = async (words, request) => {
    const answer = await session.command(words.join(" "))
    const { text } = await servePanel(world.runtime, session.state, request)
    expect(answer).not.toBe("")
    expect(answer + text).not.toMatch(SLIP)
    expect(answer).not.toMatch(/[^\P{Cc}\n\t]/u)
  }
  const request = fc.oneof(
    fc.anything(),
    fc.record({ action: fc.constantFrom("show", "restore", "reapply"), block: fc.integer({ min: -1, max: 3 }) }),
  )
  await fc.assert(
    fc.asyncProperty(
      fc.tuple(fc.oneof(word, word, ref), ref, ref).chain((words) => fc.nat(2).map((n) => words.slice(0, n + 1))),
      request,
      holds,
    ),
    runs(500),
  )
})

test("with any bytes spliced into the journal, the request is valid and the doctor answers", LONG, async () => {
  const { world, session } = await compressed()
  const { path } = session.state.journal
  const bytes = await readFile(path)
  session.user("look")
  const holds = async (at, length, noise) => {
    writeFileSync(path, Buffer.concat([bytes.subarray(0, at), noise, bytes.subarray(at + length)]))
    world.restart()
    const request = await session.request()
    session.requests.length = 0
    expect(request.invalid).toBeUndefined()
    expect(request.text).toMatch(/RAW-A|<dcp-summary/)
    expect(await session.command("doctor")).toMatch(/Sizes: [\s\S]*Record of what was pruned: /)
  }
  const noise = fc.oneof(
    fc.uint8Array({ maxLength: 8 }),
    fc.json().map((json) => Buffer.from(`\n${json}\n`)),
    fc.nat().map((n) => Buffer.from(String(n))),
  )
  await fc.assert(fc.asyncProperty(fc.nat(bytes.length), fc.nat(40), noise, holds), runs(300))
})
