import { onTestFinished } from "vitest"
import { filler } from "../script.js"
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

export const reading = (filePath, marker, tokens = 400, more = {}) => ({
  tool: "read",
  args: { filePath, ...more },
  output: filler(marker, tokens),
})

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
