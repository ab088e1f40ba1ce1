// What opencode 2's adapter removes at a start, by what the host answers.
import { existsSync, readdirSync } from "node:fs"
import { expect, test } from "vitest"
import { Leftovers } from "../../lib/hosts/opencode2/leftovers.ts"
import { Store } from "../../lib/ledger/store.ts"
import { Sessions } from "../../lib/session/sessions.ts"
import { folderWith } from "../report/run.ts"

const storeWith = (...originals: string[]) =>
  new Store(
    folderWith({
      "sessions/ses_a/journal.jsonl": "",
      ...Object.fromEntries(originals.map((name) => [`sessions/ses_a/originals/${name}`, "{}"])),
    }),
  )

const listsNone = async () => ({ data: [], cursor: {} })
const isGone = () => Promise.reject({ _tag: "Session.NotFoundError" })
const fails = () => Promise.reject(new Error("database is locked"))

test.each([
  ["goes when the host says that it is gone", { list: listsNone, get: isGone }, false],
  ["stays when the host fails to look it up", { list: listsNone, get: fails }, true],
  ["stays when the host has it after all", { list: listsNone, get: async () => ({}) }, true],
  ["stays when its forks cannot be listed", { list: fails, get: isGone }, true],
])("a session's folder %s", async (_, session, stays) => {
  const store = storeWith("1.json")
  const storage = {
    scan: async () => ({ entries: [{ key: "sessions/ses_a" }] }),
    get: async () => "me",
    remove: async () => undefined,
  }
  const leftovers = new Leftovers({ session, storage }, { store, sessions: new Sessions(store) })
  await Promise.allSettled([leftovers.catchUp()])
  expect(existsSync(store.originals("ses_a"))).toBe(stays)
})

test("a fork that is noticed late gets no originals of its parent's later compactions", () => {
  const store = storeWith("10.json", "10.tail", "30.json")
  store.inherit("ses_b", "ses_a", { forkedAt: 20, hasMessage: () => true })
  expect(readdirSync(store.originals("ses_b"))).toEqual(["10.json", "10.tail"])
})

test("a session that two opencodes have goes only once both have deleted it", () => {
  const store = storeWith("1.json")
  for (const owner of ["one", "two"]) store.claim("ses_a", owner)
  const left = ["one", "one", "two"].map((owner) => {
    store.remove("ses_a", owner)
    return store.hasJournal("ses_a")
  })
  expect(left).toEqual([true, true, false])
})
