// What the scenarios on the real hosts share.
import { writeFileSync } from "node:fs"
import { join } from "node:path"
import { afterAll, afterEach, beforeAll, expect, onTestFinished, vi } from "vitest"
import { filler } from "../script.js"

/** Keeps routine batches out of a scenario that is about something else. */
export const NO_ROUTINE = { compress: { minContextLimit: "100%" } }

export const fixture = (name) => new URL(`../../hosts/plugins/${name}.js`, import.meta.url)

/** Whatever else a scenario checks, no request of it may be refused. */
function expectAllAccepted({ provider }) {
  const refused = provider.requests.filter(({ invalid, overflow }) => invalid || overflow)
  expect(refused.map(({ invalid }) => invalid ?? "over the window")).toEqual([])
}

/** One host for a whole `describe`. The returned object is filled in before the first test. */
export function sharedHost(start, options) {
  const holder = {}
  beforeAll(async () => Object.setPrototypeOf(holder, await start(options)))
  afterEach(() => expectAllAccepted(holder))
  afterAll(() => holder.close?.())
  return holder
}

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

/** A shell call whose result holds `marker`, and whose arguments do not. */
export function printing(host, marker, tokens = 400) {
  const name = `out-${++files}.txt`
  writeFileSync(join(host.project, name), filler(marker, tokens))
  return { tool: host.shell, args: { command: `cat ${name}` } }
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

export const eventually = (check) => vi.waitFor(check, { timeout: 20_000, interval: 50 })
