import { fileURLToPath } from "node:url"
import { afterAll, beforeAll, describe, expect, test } from "vitest"
import { HOSTS } from "./index.js"

const MARKER = fileURLToPath(new URL("marker-plugin.js", import.meta.url))

describe.each(HOSTS)("the rig on $name", ({ start }) => {
  let host: Awaited<ReturnType<typeof start>>
  beforeAll(async () => {
    host = await start({
      plugin: "none",
      after: [[MARKER, { mark: "MARKED" }]],
      models: { small: { window: 50_000 } },
      files: { "src/a.txt": "FILE-TEXT" },
      password: "secret",
    })
  })
  afterAll(() => host.close())

  test("plays a script through real tools and other plugins", async () => {
    const session = await host.session()
    const request = await session.say("look", { tool: "read", args: { [host.pathKey]: "src/a.txt" } })
    expect(request.text).toContain("FILE-TEXT")
    expect(request.text).toContain("MARKED")
    expect(request.invalid).toBeUndefined()
  })

  test("switches model and agent, and enforces that model's window", async () => {
    const session = await host.session()
    await session.use({ model: "small", agent: "plan" })
    const request = await session.say("hello")
    expect(request.model).toBe("small")
    expect(request.text).toMatch(/plan mode/i)
    await session.say("word ".repeat(50_000))
    expect(session.sent()[1].overflow).toBe(true)
  })

  test("forks, undoes and removes", async () => {
    const session = await host.session()
    await session.say("FIRST")
    await session.say("SECOND")
    const [, second] = await session.userMessageIDs()
    const fork = await session.fork(second)
    await session.revert(second)
    for (const branch of [fork, session]) expect((await branch.say("next")).text).toMatch(/^(?!.*SECOND).*FIRST/s)
    await fork.remove()
    await expect(fork.say("anyone there?")).rejects.toThrow("404")
  })

  test("aborts a turn that the model never answers", async () => {
    const session = await host.session()
    await session.say("wait", () => new Promise(() => void session.abort()))
    expect((await session.say("AFTER-ABORT")).text).toContain("AFTER-ABORT")
  })
})
