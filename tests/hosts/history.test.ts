// Where the host's history and the plugin's files disagree, nothing that was compressed comes back.
import { execFileSync } from "node:child_process"
import { closeSync, openSync, rmSync, writeFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { describe, expect, test } from "vitest"
import { HOSTS } from "../support/real/index.js"
import { journalOf, NO_ROUTINE, ownHost, printing, sharedHost, turn } from "../support/real/stage.js"
import { compressing, filler, lastText, recalling } from "../support/script.js"

const markers = ({ text }) => text.match(/(RAW|SUMMARY)-[A-Z]+/g)

describe.each(HOSTS)("a changed history on $name", ({ start, version }) => {
  const host = sharedHost(start, { dcp: NO_ROUTINE })
  const folderOf = (session) => dirname(journalOf(host, session))

  /** A turn of three results, of which the first two are then compressed. */
  async function compressed() {
    const session = await host.session()
    await turn(host, session, "EARLY", 3000)
    const [a, b, c] = ["A", "B", "C"].map((name) => printing(host, `RAW-${name}`, 200))
    await session.say("look", a, b, c, compressing("RAW-A", "RAW-B", "SUMMARY-AB"))
    return session
  }

  test("after an export and an import on another machine, the block holds and its originals can be recalled", async () => {
    const session = await compressed()
    const other = await ownHost(start, { dcp: NO_ROUTINE })
    const cli = ({ binary, project, env, url }, args, output = "ignore") =>
      execFileSync(binary, version === 1 ? args : ["session", ...args, "--server", url], {
        cwd: project,
        env,
        stdio: ["ignore", output, "pipe"],
      })
    const file = join(other.home, "export.json")
    const output = openSync(file, "w")
    cli(host, ["export", session.id], output)
    closeSync(output)
    cli(other, ["import", file])

    const imported = await other.session(session.id)
    expect(markers(await imported.say("go on"))).toEqual(["RAW-EARLY", "SUMMARY-AB", "RAW-C"])
    expect(lastText(await imported.say("get", recalling({ ref: "b1" })))).toContain(filler("RAW-B", 200))
  })

  test("after the journal is lost, the block holds", async () => {
    const session = await compressed()
    rmSync(folderOf(session), { recursive: true })
    expect(markers(await session.say("go on"))).toEqual(["RAW-EARLY", "SUMMARY-AB", "RAW-C"])
  })

  // opencode 2 has no route that deletes a message or a part.
  describe.runIf(version === 1)("a deletion", () => {
    const holding = async (session, marker) =>
      (await session.messages()).find(({ parts }) => parts.some(({ state }) => state?.output?.includes(marker)))
    const remove = async (session, path) =>
      expect((await host.api("DELETE", `/session/${session.id}/message/${path}`)).status).toBe(200)

    test("of a block's last message, and the one after it, brings nothing back", async () => {
      const session = await compressed()
      await session.say("next")
      for (const marker of ["RAW-B", "RAW-C"]) await remove(session, (await holding(session, marker)).info.id)
      expect(markers(await session.say("go on"))).toEqual(["RAW-EARLY", "SUMMARY-AB"])
    })

    test("of the first call of a covered step brings nothing back, in a fork either", async () => {
      const session = await host.session()
      const calls = ["A", "B"].map((name) => printing(host, `RAW-${name}`))
      await session.say("look", { calls }, printing(host, "RAW-C"), compressing("look", "RAW-C", "SUMMARY-ALL"))
      const { info, parts } = await holding(session, "RAW-A")
      await remove(session, `${info.id}/part/${parts.find(({ type }) => type === "tool").id}`)
      for (const one of [await session.fork(), session])
        expect(markers(await one.say("go on"))).toEqual(["SUMMARY-ALL"])
    })
  })

  // Only opencode 2 flattens the tail that a compaction keeps, from the stored messages.
  describe.runIf(version === 2)("a compaction's tail", () => {
    test("leaks nothing if the originals cannot be written", async () => {
      const session = await compressed()
      writeFileSync(join(folderOf(session), "originals"), "")
      await session.compact()
      const request = await session.say("after")
      expect(request.text).toContain("SIDE-SUMMARY")
      expect(request.text).not.toMatch(/RAW-[AB]/)
      expect(request.text).toContain("RAW-C")
    })

    test("leaks nothing if the originals, or all our files, are removed", async () => {
      const sessions = [await compressed(), await compressed()]
      for (const session of sessions) {
        await session.compact()
        expect((await session.say("next")).text).toMatch(/SUMMARY-AB[\s\S]*RAW-C/)
      }
      rmSync(join(folderOf(sessions[0]), "originals"), { recursive: true })
      rmSync(folderOf(sessions[1]), { recursive: true })
      await host.restart()
      for (const session of sessions) {
        const { text } = await session.say("after")
        expect(text).toContain("SIDE-SUMMARY")
        expect(text).not.toMatch(/RAW-[AB]/)
      }
    })
  })
})
