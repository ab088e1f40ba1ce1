// What happens on opencode 2 while the plugin is not loaded, which it is only once a project is in use.
import { existsSync, readdirSync } from "node:fs"
import { dirname, join } from "node:path"
import { beforeAll, describe, expect, test } from "vitest"
import { HOSTS } from "../support/real/index.js"
import { eventually, journalOf, leapOverLimit, sharedHost, turn } from "../support/real/stage.js"
import { gate, lastText, recalling } from "../support/script.js"

const LIMIT = 30_000

describe("after a time without the plugin", () => {
  const host = sharedHost(HOSTS[1].start, { dcp: { compress: { maxContextLimit: LIMIT } } })
  const folderOf = (session) => dirname(journalOf(host, session))
  const summaries = async () =>
    (await host.api("GET", "/api/session")).data.data.filter(({ title }) => title === "DCP summary")
  const recalled = async (session, query) => lastText(await session.say("what was it?", recalling({ query })))
  const made = {}

  async function compacted(name: string, on = host) {
    const session = await on.session()
    for (const one of [name, "LATER"]) await turn(host, session, one)
    await session.compact()
    await session.say("ok")
    return session
  }

  beforeAll(async () => {
    // Another opencode, with a database of its own in the same data folder.
    host.env.OPENCODE_DB = "other.db"
    const other = await host.sibling()
    delete host.env.OPENCODE_DB
    made.foreign = await compacted("FOREIGN", other)
    await other.close()

    Object.assign(made, { deleted: await compacted("GONE"), parent: await compacted("PARENT") })
    const busy = await host.session()
    const running = { title: "DCP summary", parentID: busy.id, metadata: { dcp: { pid: process.pid } } }
    made.running = (await host.api("POST", "/api/session", running)).data.data
    await leapOverLimit(busy, LIMIT)
    const summary = gate({ text: "never" })
    const { side } = host.provider
    host.provider.side = summary.step
    const killed = busy.say("go on").catch(() => undefined)
    await summary.reached
    host.env.OPENCODE_CONFIG_CONTENT = JSON.stringify({
      policies: [{ action: "plugin.use", resource: "*", effect: "deny" }],
    })
    await host.restart()
    await killed
    host.provider.side = side

    await made.deleted.remove()
    made.orphan = await made.parent.fork()
    made.grandchild = await made.orphan.fork()
    await made.parent.remove()
    expect(await summaries()).toHaveLength(2)
    expect([made.deleted, made.parent].map((session) => existsSync(folderOf(session)))).toEqual([true, true])

    delete host.env.OPENCODE_CONFIG_CONTENT
    await host.restart()
    await (await host.session()).say("hello")
    await eventually(() => expect([made.deleted, made.parent].map(folderOf).filter(existsSync)).toEqual([]))
  })

  test("the folders of deleted sessions go, and those of another opencode stay", () => {
    expect(existsSync(folderOf(made.deleted))).toBe(false)
    expect(readdirSync(join(folderOf(made.foreign), "originals"))).not.toEqual([])
  })

  test("a deleted session's fork, and the fork of that, can still recall", async () => {
    expect(await recalled(made.grandchild, "RAW-PARENT")).toContain("Found in")
    expect(await recalled(made.orphan, "RAW-PARENT")).toContain("Found in")
  })

  test("the session of a summary that was killed goes, and one whose process lives stays", async () => {
    expect((await summaries()).map(({ id }) => id)).toEqual([made.running.id])
  })
})
