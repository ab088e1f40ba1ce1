// Settings and routes of the hosts that the plugin has to allow for.
import { describe, expect, test } from "vitest"
import { HOSTS } from "../support/real/index.js"
import { dcp, sharedHost, turn } from "../support/real/stage.js"
import { lastText, recalling, times } from "../support/script.js"

describe.each(HOSTS)("$name", ({ start, version }) => {
  const warming = version === 2 && { warming: { interval: "10 minutes" } }
  const host = sharedHost(start, { config: { tool_output: { max_lines: 50 }, ...warming } })

  test("a page of a recall fits a lower tool_output limit", async () => {
    const session = await host.session()
    await session.say(times(80, (n) => `row ${n};`).join("\n"))
    const pages = []
    for (const page of [1, 2]) pages.push(lastText(await session.say("again", recalling({ ref: "m0001", page }))))
    expect(pages.join("").match(/row \d+;/g)).toHaveLength(80)
  })

  test.runIf(version === 2)("a side question follows the model's answer, with no note between", async () => {
    const session = await host.session()
    await turn(host, session, "A")
    await host.api("POST", `/api/session/${session.id}/generate`, { prompt: "SIDE-QUESTION" })
    expect(host.provider.requests.at(-1).text).toMatch(/SAID-A\s+SIDE-QUESTION$/)
  })

  test.runIf(version === 2)("warming that is rarer than the cache lasts does not prolong it", async () => {
    const session = await host.session()
    await session.say("hello")
    expect(await dcp(host, session, "doctor")).toContain("it lasts 5 minutes")
  })
})
