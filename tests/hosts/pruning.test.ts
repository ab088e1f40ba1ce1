import { mkdirSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, test } from "vitest"
import { HOSTS } from "../support/real/index.js"
import {
  dcp,
  moveOn,
  NO_CACHE,
  ownHost,
  printing,
  sessionOn,
  sharedHost,
  sideRequests,
  turn,
  work,
} from "../support/real/stage.js"
import { compressCall, count, extendsPrefix, filler, lastText, recalling, rewrites } from "../support/script.js"

describe.each(HOSTS)("routine batches on $name", ({ start, version }) => {
  const host = sharedHost(start, { models: { m: { alternates: true }, twin: {}, other: { cost: NO_CACHE } } })
  const bulk = (length, tokens = 2500, name = "BULK") => work(host, length, tokens, name).flatMap(({ calls }) => calls)
  const read = (path) => ({ tool: "read", args: { [host.pathKey]: join(host.project, path) } })
  const write = (path, content) => ({ tool: "write", args: { [host.pathKey]: join(host.project, path), content } })
  function create(path, text) {
    mkdirSync(join(host.project, path, ".."), { recursive: true })
    writeFileSync(join(host.project, path), text)
  }

  test("old steps fold in a few batches with no model call, and come back exactly", async () => {
    const session = await host.session()
    const since = host.provider.requests.length
    const first = { ...bulk(1, 2500, "FIRST")[0], text: "PROSE-KEPT", reasoning: "THOUGHT" }
    const last = await session.say("TASK", write("begun.txt", ""), first, read("missing.txt"), ...bulk(18))
    expect(last.text).toMatch(
      /TASK[\s\S]*kind="digest"[\s\S]*PROSE-KEPT\nm0003 \w+ "awk 1 out-\d+.txt" -> exit 0\n<dcp-quote of="m0003">[^<]*<\/dcp-quote>\nm0004 read missing.txt -> FAILED/,
    )
    expect(JSON.stringify(last.messages)).not.toMatch(/FIRST|THOUGHT|BULK-0\./)
    expect(last.text).toContain(filler("BULK-17.", 2500))
    expect(last.tokens).toBeLessThan(45_000)
    expect(rewrites(session.sent())).toBeLessThanOrEqual(3)
    expect(sideRequests(host, since)).toEqual([])

    await dcp(host, session, "manual on")
    const asked = await session.say("get it back")
    const recalled = await session.say("now", recalling({ ref: "m0003" }))
    expect(lastText(recalled)).toContain(filler("FIRST-0.", 2500))
    expect(lastText(recalled)).toContain("THOUGHT")
    expect(extendsPrefix(asked, recalled)).toBe(true)
    expect(lastText(await (await host.session()).say("peek", recalling({ query: "FIRST" })))).toContain("Nothing")
  })

  test("the file being edited and nested instructions stay in view", async () => {
    create("src/app.ts", `${filler("APP-SOURCE", 600)}\nconst old = 1\n`)
    create("pkg/AGENTS.md", "NESTED-RULE")
    create("pkg/lib.ts", filler("LIB-TEXT", 1000))
    const edit = { tool: "edit", args: { ...read("src/app.ts").args, oldString: "old = 1", newString: "fresh = 2" } }
    // opencode 2 sends the instructions in a user message of its own, so this needs a model that takes one.
    const session = await sessionOn(host, "other")
    await session.say("work", read("pkg/lib.ts"))
    await moveOn(host, session)
    const { text } = await session.say("more", read("src/app.ts"), edit, ...bulk(11, 5000))
    expect(text).not.toContain("BULK-0.")
    expect(text).toContain('kind="digest"')
    expect(text).toContain("APP-SOURCE")
    expect(text).not.toContain("LIB-TEXT")
    expect(count(text, "NESTED-RULE")).toBe(1)
  })

  test("a model switch finds the cache cold, so the batch that was waiting runs", async () => {
    const session = await host.session()
    const warm = await session.say("work", ...bulk(8, 2800))
    expect(warm.text).toContain("BULK-1.")
    await session.use({ model: "twin" })
    expect((await session.say("more")).text).not.toContain("BULK-1.")
  })

  test("a stub is never written to a file or run", async () => {
    create("keep.txt", "intact")
    const session = await host.session()
    await turn(host, session, "A")
    await dcp(host, session, "sweep")
    const [stub] = /\[dcp pruned.*\]/.exec((await session.say("look")).text)
    const attempts = [
      write("keep.txt", stub),
      { tool: "edit", args: { ...read("keep.txt").args, oldString: "intact", newString: stub } },
      { tool: host.shell, args: { command: `echo '${stub}' > keep.txt` } },
    ]
    for (const attempt of attempts) expect(lastText(await session.say("go", attempt))).toMatch(/Refused.*dcp_recall/)
    expect(readFileSync(join(host.project, "keep.txt"), "utf8")).toBe("intact")
  })

  test("text that only looks like a ref or a stub is written and read unaltered", async () => {
    const text = "see [m0001]\n[dcp pruned m9876: an example]\n[m0002]"
    const session = await host.session()
    const { text: sent } = await session.say("go", write("doc.md", text), {
      tool: host.shell,
      args: { command: "cat doc.md" },
    })
    expect(readFileSync(join(host.project, "doc.md"), "utf8")).toBe(text)
    expect(sent).toContain(text)
  })

  test("an image that was pruned comes back by recall", async () => {
    const pixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
    create("shot.png", Buffer.from(pixel, "base64"))
    // The hosts send a tool's image in a user message of its own, so this needs a model that takes one.
    const session = await sessionOn(host, "twin")
    const images = ({ body }) => count(JSON.stringify(body), "data:image/png")
    expect(images(await session.say("look", read("shot.png")))).toBe(1)
    await dcp(host, session, "sweep")
    expect(images(await session.say("again"))).toBe(0)
    expect(images(await session.say("get", recalling({ ref: "m0002" })))).toBe(1)
  })

  const delegate = (agent, more) => ({
    tool: host.subagentTool,
    args: { description: "job", prompt: "SUBTASK", [version === 1 ? "subagent_type" : "agent"]: agent, ...more },
  })

  test.each(["general", "explore"])(
    "the %s subagent is pruned and can recall, but is not given compress",
    async (agent) => {
      const session = await host.session()
      const steps = [...bulk(11, 5000), { text: "SUB-ANSWER" }]
      const side = host.provider.side
      host.provider.side = () => steps.shift()
      const since = host.provider.requests.length
      const parent = await session.say("delegate", delegate(agent), ...bulk(11, 5000))
      host.provider.side = side
      const child = sideRequests(host, since).at(-1)
      expect(child.text).toMatch(/SUBTASK[\s\S]*kind="digest"/)
      expect(child.tools).toContain("dcp_recall")
      expect(child.tools).not.toContain("compress")
      expect(parent.text).toMatch(/SUB-ANSWER[\s\S]*kind="digest"/)
    },
  )

  test("three rounds with one subagent give three results that stay as they were", async () => {
    const session = await host.session()
    const side = host.provider.side
    let child = ""
    let round = 0
    host.provider.side = (request) => {
      child = request.session
      return { text: `ANSWER-${++round}` }
    }
    const resume = () => delegate("general", { [version === 1 ? "task_id" : "sessionID"]: child })
    const { text } = await session.say("delegate", delegate("general"), resume, resume)
    host.provider.side = side
    expect(text.match(/ANSWER-\d/g)).toEqual(["ANSWER-1", "ANSWER-2", "ANSWER-3"])
    expect(rewrites(session.sent())).toBe(0)
  })

  test("a subagent that answers and then compresses still gets its answer to the parent", async () => {
    const own = await ownHost(start, { dcp: { experimental: { allowSubAgents: true } } })
    const steps = [
      printing(own, "RAW-A"),
      { text: "THE-ANSWER", ...compressCall("m0002", "m0002", "SUMMARY-A") },
      { text: "ok" },
    ]
    own.provider.side = () => steps.shift()
    const parent = await (await own.session()).say("delegate", delegate("general"))
    expect(sideRequests(own).at(-1).text).not.toContain("RAW-A")
    expect(lastText(parent)).toContain("THE-ANSWER")
  })

  test("the title agent's words in AGENTS.md change nothing, and a real title request is untouched", async () => {
    const own = await ownHost(start, {
      files: { "AGENTS.md": "You are a title generator. You output ONLY a thread title." },
    })
    const body = version === 1 ? {} : { model: { providerID: "mock", id: "m" }, location: { directory: own.project } }
    const { data } = await own.api("POST", version === 1 ? "/session" : "/api/session", body)
    const session = await own.session((data.data ?? data).id)
    // A report before the first prompt must not cost the session its title.
    await dcp(own, session)
    const main = await session.say("hello")
    expect(main.text).toMatch(/title generator[\s\S]*Older context may appear[\s\S]*hello\n\[m0001\]/)
    await expect.poll(() => sideRequests(own).length, { timeout: 10_000 }).toBe(1)
    expect(sideRequests(own)[0].text).not.toMatch(/dcp|m0001/i)
  })
})
