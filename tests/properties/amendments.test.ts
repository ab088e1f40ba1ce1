// No request shows a text without what amended it, whatever prunes, compacts, undoes or hands off the session.
import fc from "fast-check"
import { expect, test } from "vitest"
import { editing, moveOn, readOf, runs, writing } from "../support/memory/setup.js"
import { createWorld } from "../support/memory/world.js"
import { filler } from "../support/script.js"
import { ACTIONS } from "./actions.js"

const PATHS = ["/p/PLAN.md", "/p/app.ts"]
const pick = fc.nat(1000)
const file = fc.constantFrom(...PATHS)
const action = (weight, type, fields = {}) => ({ weight, arbitrary: fc.record({ type: fc.constant(type), ...fields }) })

const history = fc.array(
  fc.oneof(
    action(4, "read", { file }),
    action(8, "edit", { file, slot: fc.nat(2), isLarge: fc.boolean() }),
    action(1, "rewrite", { file }),
    action(1, "erase", { file }),
    action(3, "instruct"),
    action(1, "pinFile", { file }),
    action(3, "compress", { from: pick, to: pick, blocks: fc.boolean() }),
    action(3, "batch"),
    action(2, "sweep"),
    action(2, "fold", { keep: fc.nat(5) }),
    action(2, "undo", { at: pick }),
    action(1, "restore", { block: pick }),
    action(1, "pin", { message: pick }),
    action(1, "restart"),
    action(2, "moveOn"),
    action(2, "handoff"),
  ),
  { minLength: 6, maxLength: 24, size: "max" },
)

const slotLine = (world, slot) => `- [ ] export const slot${slot} = VALUE<${world.nextID()}>`
const valueIn = (line) => /VALUE<\d+>/.exec(line)[0]

/** The files as the turns that still stand have left them, what replaced each value, and the user's instructions. */
function factsOf({ stored, inherited = [] }, first) {
  const facts = { slots: new Map(first), replaced: new Map(), instructions: [] }
  for (const { fact } of [...inherited, ...stored].filter(({ fact }) => fact)) {
    if (fact.instruction) facts.instructions.push(fact.instruction)
    for (const [slot, line] of (facts.slots.get(fact.file) ?? []).entries())
      if (fact.lines?.[slot] !== line) facts.replaced.set(valueIn(line), { file: fact.file, by: fact.lines?.[slot] })
    if (fact.file) facts.slots.set(fact.file, fact.lines)
  }
  return facts
}

const textOf = (lines) => `# Plan\n${lines.join(`\n${filler("", 100)}\n`)}`

/** Each takes a step, and notes on it what the step changed. */
const OWN = {
  read: ({ session, slots }, { file }) => slots.get(file) && session.step(readOf(file, textOf(slots.get(file)))),
  async edit({ world, session, slots }, { file, slot, isLarge }) {
    const lines = slots.get(file)?.with(slot, slotLine(world, slot))
    if (!lines) return
    const around = isLarge ? `\n${filler("", 1100)}` : ""
    const step = await session.step(editing(file, slots.get(file)[slot] + around, lines[slot] + around))
    step.fact = { file, lines }
  },
  async rewrite({ world, session }, { file }) {
    const lines = [0, 1, 2].map((slot) => slotLine(world, slot))
    Object.assign(await session.step(writing(file, textOf(lines))), { fact: { file, lines } })
  },
  async erase({ session }, { file }) {
    const patch = { tool: "apply_patch", args: { patchText: `*** Delete File: ${file}` }, output: "ok" }
    Object.assign(await session.step(patch), { fact: { file } })
  },
  async instruct({ world, session }) {
    const instruction = `Change of course: INSTRUCTION<${world.nextID()}>`
    await session.step()
    session.user(instruction).fact = { instruction }
  },
  pinFile: ({ session }, { file }) => session.command(`pin ${file}`),
  fold: ({ session }, { keep }) => session.compact(keep),
}

async function play(actions, maxContextLimit) {
  const dcp = { protectLastN: 2, compress: { minContextLimit: 0, maxContextLimit }, summarizer: { enabled: false } }
  const world = createWorld({ frame: 500, dcp })
  world.files.get = () => undefined
  try {
    const first = new Map(PATHS.map((path) => [path, [0, 1, 2].map((slot) => slotLine(world, slot))]))
    let session = world.session()
    session.user("Implement PLAN.md.")
    await session.step(readOf(PATHS[0], textOf(first.get(PATHS[0]))))
    for (const action of actions) {
      if (action.type === "handoff") {
        const fresh = world.sessions.get(/ses_\w+/.exec(await session.command("handoff go on"))[0])
        session = Object.assign(fresh, { inherited: [...(session.inherited ?? []), ...session.stored] })
      } else if (OWN[action.type]) await OWN[action.type]({ world, session, ...factsOf(session, first) }, action)
      else if (action.type === "moveOn") await session.step().then(() => moveOn(session, 6))
      else await ACTIONS[action.type](world, session, action)
      const last = session.list().at(-1)
      if (action.type === "undo" || (last.info.role === "assistant" && !last.parts.some(({ type }) => type === "tool")))
        session.user("go on")

      const { text } = await session.request()
      const { replaced, instructions } = factsOf(session, first)
      // The line that a change took out is no claim about the file.
      const claims = text.replace(/^ *-- \[ \].*|"oldString":"(?:[^"\\]|\\.)*"/gm, "")
      const isSettled = (value) => {
        const { file, by } = replaced.get(value) ?? {}
        const isSaid = new RegExp(`${file}.*(changed since|deleted)|Delete File: ${file}`).test(text)
        return (
          !file ||
          isSaid ||
          (by !== undefined && (text.includes(valueIn(by)) || replaced.has(valueIn(by))) && isSettled(valueIn(by)))
        )
      }
      expect(
        (claims.match(/VALUE<\d+>/g) ?? []).filter((value) => !isSettled(value)),
        text,
      ).toEqual([])
      if (text.includes(valueIn(first.get(PATHS[0])[0])) && /# Plan/.test(text))
        expect(
          instructions.filter((one) => !text.includes(one)),
          text,
        ).toEqual([])
    }
    expect(world.notices.filter(({ text }) => text.includes("paused"))).toEqual([])
  } finally {
    world.close()
  }
}

test("no request shows a file's line without the change that replaced it, or the plan without what the user said since", {
  timeout: 0,
}, async () => {
  await fc.assert(fc.asyncProperty(history, fc.constantFrom(12_000, 100_000), play), runs(150))
})
