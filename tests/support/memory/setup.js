import { onTestFinished } from "vitest"
import { filler, times } from "../script.js"
import { createWorld } from "./world.js"

/** A world for the current test, and a first session in it. */
export function setUp(options) {
  const world = createWorld(options)
  onTestFinished(() => world.close())
  return { world, session: world.session() }
}

export const shell = (marker, tokens = 400) => ({
  tool: "bash",
  args: { command: `job ${[...marker].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) % 99_991, 0)}` },
  output: filler(marker, tokens),
})

/** A read of these lines, as opencode 1 words it. `from` is the number of the first. */
export function readOf(filePath, text, { from = 1, toEnd = true } = {}) {
  const lines = text.split("\n").map((line, index) => `${from + index}: ${line}`)
  const last = from + lines.length - 1
  const footer = toEnd ? `(End of file - total ${last} lines)` : `(Showing lines ${from}-${last} of 9999.)`
  return {
    tool: "read",
    args: { filePath, ...((from > 1 || !toEnd) && { offset: from, limit: lines.length }) },
    onDisk: (files, resolve) => from === 1 && toEnd && files.set(resolve(filePath), text),
    output: `<path>${filePath}</path>\n<type>file</type>\n<content>\n${lines.join("\n")}\n\n${footer}\n</content>`,
  }
}

export const reading = (filePath, marker, tokens = 400, range = {}) => readOf(filePath, filler(marker, tokens), range)

export const writing = (filePath, content = "done") => ({
  tool: "write",
  args: { filePath, content },
  output: "ok",
  onDisk: (files, resolve) => files.set(resolve(filePath), content),
})

export const editing = (filePath, oldString, newString) => ({
  tool: "edit",
  args: { filePath, oldString, newString },
  onDisk: (files, resolve) => files.set(resolve(filePath), files.get(resolve(filePath))?.replace(oldString, newString)),
  output: "ok",
})

/** Steps that each run a command and write a file, so that the work keeps moving on. */
export const work = (length, tokens = 2500, name = "WORK") =>
  times(length, (n) => ({ calls: [shell(`${name}-${n}.`, tokens), writing(`/out/${name}${n}`)] }))

/** Other tasks, until all before them is finished work, but not long past. */
export async function moveOn(session, tasks = 5) {
  for (const n of times(tasks, (n) => n))
    await session.say(`unrelated job ${n}`, writing(`/out/job${session.stored.length}`))
}

/** A turn with the markers ASK-, RAW- and SAID- before `name`. */
export const turn = (session, name, tokens) =>
  session.say(`ASK-${name}`, shell(`RAW-${name}`, tokens), { text: `SAID-${name}` })

/** The next request after a model switch: the cache is cold, so whatever batch is waiting runs. */
export function afterBatch(session) {
  session.model = session.model === "mock/m" ? "mock/other" : "mock/m"
  return session.request()
}

/** How many seeded runs a property gets. */
export const runs = (quick) => ({
  numRuns: Number(process.env.DCP_RUNS ?? quick),
  seed: Number(process.env.DCP_SEED ?? 1),
})
