import * as fs from "node:fs"
import { join } from "node:path"
import { expect, test, vi } from "vitest"
import { fold } from "../../lib/ledger/fold.ts"
import { Journal } from "../../lib/ledger/journal.ts"
import { emptyLedger } from "../../lib/ledger/ledger.ts"
import { decode } from "../../lib/ledger/lines.ts"
import { afterBatch, setUp, turn, work } from "../support/memory/setup.js"
import { compressCall, compressing } from "../support/script.js"

vi.mock("node:fs", async (original) => {
  const real = await original()
  return { ...real, appendFileSync: vi.fn(real.appendFileSync) }
})

async function compressed(options) {
  const { world, session } = setUp(options)
  await turn(session, "A")
  await turn(session, "B")
  await session.say("go", compressing("ASK-A", "RAW-A", "SUMMARY-Ä"))
  return { world, session, path: session.state.journal.path }
}

const opened = (path) => {
  const journal = new Journal(path)
  journal.refresh()
  return journal
}

test("cut at every byte, a journal keeps each whole entry and takes the next", async () => {
  const { world, path } = await compressed()
  const bytes = fs.readFileSync(path)
  const entries = decode(bytes.toString()).map(({ entry }) => entry)
  const ends = [...bytes.keys()].filter((at) => bytes[at] === 10)
  const next = { type: "manual", enabled: true }
  for (let cut = 0; cut <= bytes.length; cut++) {
    const copy = join(world.folder, "cut.jsonl")
    fs.writeFileSync(copy, bytes.subarray(0, cut))
    const journal = opened(copy)
    journal.append(next)
    const whole = ends.filter((end) => end <= cut).length
    expect(opened(copy).ledger).toEqual(fold(emptyLedger(), [...entries.slice(0, whole), next]))
    expect(journal.damaged).toBe(cut - (ends[whole - 1] ?? -1) > 1 ? 1 : 0)
  }
})

test("damage in the middle loses only its own line, and is reported once, across restarts too", async () => {
  const { world, session, path } = await compressed()
  const lines = fs.readFileSync(path, "utf8").split("\n")
  lines[0] = "\0\0garbage"
  fs.writeFileSync(path, lines.join("\n"))
  for (const _ of [1, 2]) {
    world.restart()
    expect((await session.say("look")).text).not.toContain("RAW-A")
  }
  expect(world.notices.filter(({ level }) => level === "warning").map(({ text }) => text)).toEqual([
    expect.stringContaining("1 damaged line"),
  ])
})

test.each(["ENOSPC", "EROFS"])(
  "with %s the turn goes out, no batch happens, and nothing decided is lost",
  async (code) => {
    const { world, session, path } = await compressed()
    const real = fs.appendFileSync.getMockImplementation()
    fs.appendFileSync.mockImplementation((file, text) => {
      if (code === "ENOSPC") real(file, text.slice(0, 9))
      throw new Error(`${code}: cannot write`)
    })
    const during = await session.say("work", compressing("ASK-B", "RAW-B", "LOST"), ...work(20, 3000, "BULK"))
    fs.appendFileSync.mockImplementation(real)
    expect(during.invalid).toBeUndefined()
    expect(during.text.match(/SUMMARY-Ä|RAW-[AB]|cannot be written|BULK-1\./g)).toEqual([
      "SUMMARY-Ä",
      "RAW-B",
      "cannot be written",
      "BULK-1.",
    ])
    expect(world.notices.filter(({ text }) => text.includes(code))).toHaveLength(1)

    expect((await afterBatch(session)).text.match(/SUMMARY-Ä|BULK-1\./g)).toEqual(["SUMMARY-Ä"])
    expect(session.ledger).toEqual(opened(path).ledger)
  },
)

test("two writers that claim the same refs and block ids come to agree", async () => {
  const { session, path } = await compressed()
  const [one, other] = [opened(path), opened(path)]
  const { nextRef, nextBlock } = one.ledger
  const claim = (journal, key) => {
    const block = { ...session.ledger.decisions.blocks.get(1), id: nextBlock, covers: [key], includes: [] }
    journal.append({ type: "refs", first: nextRef, keys: ["shared", key] })
    journal.append({ type: "batch", cause: "compress", blocks: [block], stubs: [] })
  }
  claim(one, "x")
  claim(other, "y")
  one.refresh()
  expect(one.ledger).toEqual(other.ledger)
  const { messages, decisions } = one.ledger
  expect(["shared", "x", "y"].map((key) => [messages.get(key).ref, decisions.allBlockIds.get(key)])).toEqual([
    [nextRef, undefined],
    [nextRef + 1, [2]],
    [nextRef + 2, [3]],
  ])
})

test("two requests and two compressions at once, on a slow host, lose no block", async () => {
  const { world, session } = setUp()
  await turn(session, "A")
  await turn(session, "B")
  world.restart()
  const { info } = world.host
  world.host.info = (id) => new Promise((resolve) => setTimeout(() => resolve(info(id)), 20))
  session.user("go")
  await Promise.all([
    session.step(compressCall("m0001", "m0002", "SUMMARY-A")),
    session.step(compressCall("m0004", "m0005", "SUMMARY-B")),
  ])
  expect((await session.request()).text.match(/(RAW|SUMMARY)-[AB]/g)).toEqual(["SUMMARY-A", "SUMMARY-B"])
})

test("a fork that was missed when it was made inherits what the parent knew then", async () => {
  const { world, session } = await compressed()
  const fork = world.session(structuredClone(session.stored), { parent: session.id, at: Date.now() })
  await new Promise((resolve) => setTimeout(resolve, 5))
  await session.say("go", compressing("ASK-B", "RAW-B", "SUMMARY-B"))
  expect((await fork.say("look")).text.match(/(RAW|SUMMARY)-[ÄAB]/g)).toEqual(["SUMMARY-Ä", "RAW-B"])
})

test("a session that the host will not describe is written nothing for, so a fork still inherits later", async () => {
  const { world, session } = await compressed()
  const fork = world.session(structuredClone(session.stored), { parent: session.id, at: Date.now() })
  const { info } = world.host
  world.host.info = () => Promise.reject(new Error("down"))
  await fork.say("look")
  expect(fs.existsSync(fork.state.journal.path)).toBe(false)
  world.host.info = info
  expect((await fork.say("look")).text).not.toContain("RAW-A")
})

test("a session id cannot lead out of the data folder", () => {
  const { world } = setUp()
  const { store } = world.runtime
  expect(store.journal("../..").path).toBe(join(store.root, "sessions", "%2e%2e%2f%2e%2e", "journal.jsonl"))
})

test("folding leaves every earlier ledger as it was", () => {
  const text = fs.readFileSync(new URL("../fixtures/format-2/journal.jsonl", import.meta.url), "utf8")
  let ledger = emptyLedger()
  for (const { entry } of decode(text)) {
    const [before, copy] = [ledger, structuredClone(ledger)]
    ledger = fold(before, [entry])
    expect(before, entry.type).toEqual(copy)
  }
})

test("a line that another process is still writing is read once it is whole", async () => {
  const { path } = await compressed()
  const journal = opened(path)
  const line = `${JSON.stringify({ v: 4, at: 1, type: "note", text: "é".repeat(9) })}\n`
  const bytes = Buffer.from(line)
  for (const byte of bytes) {
    fs.appendFileSync(path, Buffer.of(byte))
    journal.refresh()
  }
  expect([journal.damaged, journal.ledger.notes]).toEqual([0, [{ text: "é".repeat(9) }]])
})
