// What the scenarios on the real hosts share.
import { readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { afterAll, afterEach, beforeAll, beforeEach, expect, onTestFinished, test, vi } from "vitest"
import { filler, times } from "../script.js"
import { writeFiles } from "./home.js"

/** Keeps routine batches out of a scenario that is about something else. */
export const NO_ROUTINE = { compress: { minContextLimit: "100%" } }

/** With no cache to lose, every batch pays at once, so whatever may be pruned soon is. */
export const NO_CACHE = { input: 3, output: 15, cache_read: 3, cache_write: 3 }

export const fixture = (name) => new URL(`../../hosts/plugins/${name}.js`, import.meta.url)

/** Whatever else a scenario checks, no request of it may be refused. */
function expectAllAccepted({ provider }, since = 0) {
  const refused = provider.requests.slice(since).filter(({ invalid, overflow }) => invalid || overflow)
  expect(refused.map(({ invalid }) => invalid ?? "over the window")).toEqual([])
}

/** One host for a whole `describe`. The returned object is filled in before the first test. What a test scripts ends with it. */
export function sharedHost(start, options) {
  const holder = {}
  beforeAll(async () => Object.setPrototypeOf(holder, await start(options)))
  let checked = 0
  beforeEach(() => {
    const { side, usage } = holder.provider
    return () => Object.assign(holder.provider, { side, usage })
  })
  afterEach(() => {
    const since = checked
    checked = holder.provider.requests.length
    expectAllAccepted(holder, since)
  })
  afterAll(() => holder.close?.())
  return holder
}

/** For a long scenario in which the two adapters do nothing different. It runs on the quicker host alone. */
export const onOneHost = (version) => test.runIf(version === 2)

/** A host for the current test alone. */
export async function ownHost(start, options) {
  const host = await start(options)
  onTestFinished(async () => {
    await host.close()
    expectAllAccepted(host)
  })
  return host
}

let files = 0

function printed(host, marker, tokens) {
  const name = `out-${++files}.txt`
  writeFileSync(join(host.project, name), filler(marker, tokens))
  return name
}

/** A shell call whose result holds `marker`, and whose arguments do not. */
export const printing = (host, marker, tokens = 400) => running(host, `cat ${printed(host, marker, tokens)}`)

export const running = (host, command) => ({ tool: host.shell, args: { command } })

/** A read of this file, which is first made if there is `content`. */
export function reading(host, path, content, more = {}) {
  if (content !== undefined) writeFiles(host.project, { [path]: content })
  return { tool: "read", args: { [host.pathKey]: join(host.project, path), ...more } }
}

export const writing = (host, path, content = "done") => ({
  tool: "write",
  args: { [host.pathKey]: join(host.project, path), content },
})

/** Steps that each run a command and write a file, so that the work keeps moving on. */
export const work = (host, length, tokens = 2500, name = "WORK") =>
  times(length, (n) => ({
    calls: [running(host, `awk 1 ${printed(host, `${name}-${n}.`, tokens)}`), writing(host, `written/${files}.txt`)],
  }))

/** Other tasks, until a batch has passed over all that came before them. Returns the last request. */
export async function moveOn(host, session) {
  for (let n = 0; n < 20; n++) {
    const last = await session.say(`unrelated job ${n}`, ...work(host, 1, 6000, `JOB-${n}`))
    if (!last.text.includes("JOB-0-0.")) return last
  }
  throw new Error("twenty finished jobs, and nothing was pruned")
}

/**
 * A review by a model that fetches whichever of the files is out of view, and answers once it sees them all.
 * Returns how many requests it took, which is one more than `length` if nothing had to be fetched twice.
 */
export async function review(host, session, { length, tokens, fetch }) {
  const paths = times(length, (n) => `src/f${n}.ts`)
  writeFiles(host.project, Object.fromEntries(paths.map((path) => [path, filler(`<${path}>`, tokens)])))
  const step = ({ text }) => {
    const missing = paths.find((path) => !text.includes(`<${path}>`))
    return missing ? fetch(missing) : { text: "The review." }
  }
  const before = session.sent().length
  await session.say("Review the src folder for inconsistencies between modules.", ...times(2 * length, () => step))
  return session.sent().length - before
}

/** A turn with the markers ASK-, RAW- and SAID- before `name`. */
export const turn = (host, session, name, tokens) =>
  session.say(`ASK-${name}`, printing(host, `RAW-${name}`, tokens), { text: `SAID-${name}` })

/** Runs `/dcp` and returns what the user is shown. opencode 2 holds a report in the inbox until the next prompt. */
export async function dcp(host, session, line = "") {
  const { status, data } = await session.command("dcp", line)
  expect(status).toBeLessThan(300)
  if (host.version === 1) return data.parts[0].text
  const inbox = await host.api("GET", `/api/session/${session.id}/inbox`)
  return inbox.data.data.at(-1).payload.description
}

export const sideRequests = (host, since = 0) => host.provider.requests.slice(since).filter(({ main }) => !main)

export const journalOf = (host, { id }) => join(host.dataDir, "dcp", "sessions", id, "journal.jsonl")

export const journalEntries = (host, session) =>
  readFileSync(journalOf(host, session), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line))

export const isSummarizer = ({ text }) => text.includes("<dcp-record>")

/** The host's own compactions of this session. */
export const compactions = async (session) =>
  (await session.messages()).filter((message) => (message.parts ?? [message]).some(({ type }) => type === "compaction"))
    .length

/** A new session on this model. */
export async function sessionOn(host, model) {
  const session = await host.session()
  await session.use({ model })
  return session
}

export const eventually = (check) => vi.waitFor(check, { timeout: 20_000, interval: 50 })

/** Turns of long prose, which only a summary can shorten, until a request passes `isWanted`. Returns that request. */
export async function talkUntil(session, isWanted, tokens = 2000) {
  for (let n = 0; n < 40; n++) {
    const last = await session.say(`topic ${n}`, { text: filler(`PROSE-${n}.`, tokens) })
    if (isWanted(last)) return last
  }
  throw new Error(`forty turns, and no request passed ${isWanted}`)
}

/** Talks until a request is just under this limit, so that a summary is prepared and not yet needed. */
export async function approachLimit(session, limit) {
  await talkUntil(session, ({ tokens }) => tokens > limit * 0.7, limit / 12)
  const { tokens } = await session.say("so far")
  await session.say("one more", { text: filler("MORE", limit * 0.95 - tokens) })
  await session.say("nearly there")
}

/** Passes this limit in one answer, so that no summary is prepared and the next turn has to wait for one. */
export async function leapOverLimit(session, limit) {
  for (const share of [0.4, 0.55]) await session.say("talk", { text: filler("PROSE", limit * share) })
}
