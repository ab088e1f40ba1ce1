// What can happen to a session, as data that fast-check can shrink.
import fc from "fast-check"
import { expect } from "vitest"
import { moveOn } from "../support/memory/setup.js"
import { compressCall, filler } from "../support/script.js"
import { expectedOf, markerOf, rawText, textsOf } from "./oracle.js"

const pick = fc.nat(1000)
const size = fc.constantFrom(10, 60, 400, 1200)
const call = fc.record({
  tool: fc.constantFrom("bash", "read", "edit", "write", "skill", "todowrite"),
  file: fc.nat(2),
  size,
  fails: fc.constantFrom(false, false, false, true),
})
const action = (weight, type, fields = {}) => ({ weight, arbitrary: fc.record({ type: fc.constant(type), ...fields }) })

export const history = fc.array(
  fc.oneof(
    action(5, "say", { size }),
    action(3, "reply", { size }),
    action(10, "call", { calls: fc.array(call, { minLength: 1, maxLength: 3 }), thinks: fc.boolean() }),
    action(5, "compress", { from: pick, to: pick, blocks: fc.boolean() }),
    action(2, "batch"),
    action(1, "sweep"),
    action(2, "compact", { keep: fc.nat(6) }),
    action(1, "fork", { at: pick }),
    action(2, "undo", { at: pick }),
    action(2, "restore", { block: pick }),
    action(2, "pin", { message: pick }),
    action(1, "restart"),
    action(2, "remove", { at: pick, call: fc.boolean() }),
    action(1, "move"),
    action(1, "clock", { step: fc.constantFrom("back", "stop") }),
    action(1, "moveOn"),
  ),
  { minLength: 4, maxLength: 20, size: "max" },
)

const among = (items, index) => items[index % items.length]

/** Every text gets a marker of its own, by which the wire is searched. */
const marked = (world, tokens) => filler(`<${world.nextID()}>`, tokens)

/** Where the host can cut a history: not between a compaction's request and its summary. */
const cutPoint = ({ stored }, index) =>
  among(
    [...stored.keys(), stored.length].filter((at) => at > 0 && !stored[at]?.info.summary),
    index,
  )

/** Each returns the session to go on with, if that is another. */
export const ACTIONS = {
  say: (world, session, { size }) => void session.user(marked(world, size)),
  reply: async (world, session, { size }) => void (await session.step({ text: marked(world, size) })),
  async call(world, session, { calls, thinks }) {
    const scripted = calls.map(({ tool, file, size, fails }) => ({
      tool,
      args: tool === "bash" ? { command: `job ${file}` } : { filePath: `/p/${file}.ts` },
      ...(fails ? { error: "it broke" } : { output: marked(world, size) }),
    }))
    await session.step({ calls: scripted, reasoning: thinks ? marked(world, 20) : undefined })
  },
  async compress(world, session, { from, to, blocks }) {
    await session.step(({ text }) => {
      const refs = text.match(blocks ? /(?<=\[)m[\d.]+(?=\])|(?<=id=")b\d+/g : /(?<=\[)m[\d.]+(?=\])/g) ?? ["m0001"]
      return compressCall(among(refs, from), among(refs, to), `SUMMARY<${world.nextID()}>`)
    })
  },
  // The cache is cold after a switch, so the batch that is waiting runs.
  batch(_, session) {
    session.model = session.model === "mock/m" ? "mock/other" : "mock/m"
  },
  sweep: async (_, session) => void (await session.command("sweep 3")),
  async compact(_, session, { keep }) {
    const { list, isCovered } = expectedOf(session)
    const given = rawText(await session.compact(keep))
    const markers = list
      .filter(isCovered)
      .flatMap(textsOf)
      .flatMap((text) => markerOf(text) ?? [])
    expect(
      markers.filter((marker) => given.includes(marker)),
      "leaked to the host's summariser",
    ).toEqual([])
  },
  fork(world, session, { at }) {
    // Messages may share a millisecond, but nobody forks a session and types a prompt within one.
    world.pause(0.1)
    return session.fork(cutPoint(session, at))
  },
  undo: (_, session, { at }) => session.undo(cutPoint(session, at)),
  async restore(_, session, { block }) {
    const { id, restored } = among([...session.ledger.decisions.blocks.values()], block) ?? { id: 1 }
    await session.command(`${restored ? "recompress" : "decompress"} ${id}`)
  },
  async pin(_, session, { message }) {
    const key = among(session.ledger.messages.keys(), message) ?? ""
    const { ref } = session.ledger.messages.get(key) ?? { ref: 1 }
    await session.command(`${session.ledger.decisions.pins.has(key) ? "unpin" : "pin"} m${ref}`)
  },
  /** Deletes a message or one of its calls. The latest two stay, since to delete from the end is to undo. */
  remove(_, session, { at, call }) {
    const { stored } = session
    // After a compaction, the list that is sent ends on its kept tail, and not as it is stored.
    const last = session.list().at(-1)
    const steps = stored.slice(0, -2).filter((one) => one !== last && one.parts.some(({ type }) => type === "tool"))
    const step = among(steps, at)
    const calls = step?.parts.filter(({ type }) => type === "tool") ?? []
    if (call && calls.length > 1) step.parts.splice(step.parts.indexOf(calls[0]), 1)
    else if (step && !stored.some(({ parts }) => parts[0]?.tail_start_id === step.info.id)) session.delete(step)
  },
  move: (_, session) => session.exported(),
  clock(world, _, { step }) {
    if (step === "back") world.pause(-60)
    else world.tick = 0
  },
  /** Enough other work for routine batches to take what came before. */
  async moveOn(_, session) {
    if (session.stored.at(-1).info.role === "user") await session.step()
    await moveOn(session, 3)
  },
  restart: (world) => world.restart(),
}
