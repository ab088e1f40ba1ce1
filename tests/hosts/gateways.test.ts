// What each host's own SDKs put on the wire for Claude, against what the plugin makes of the model.
import { readFileSync } from "node:fs"
import { join } from "node:path"
import { expect, onTestFinished, test } from "vitest"
import { writeFiles } from "../support/real/home.js"
import { HOSTS } from "../support/real/index.js"
import { dcp, ownHost, printing, sessionOn } from "../support/real/stage.js"
import { compatible } from "../support/real/wires/compatible.js"

test.each(HOSTS)("through OpenRouter, $name sends no signature from after a change", async ({ start }) => {
  const plain = { ...compatible }
  let format = ""
  onTestFinished(() => void Object.assign(compatible, plain))
  compatible.packages = { 1: "@openrouter/ai-sdk-provider", 2: "@opencode/ai/providers/openrouter" }
  compatible.stream = (reply, request, issued) => {
    const { content, ending } = plain.stream(reply, request, issued)
    const signed = {
      type: "reasoning.text",
      text: `Hm ${request.serial}`,
      signature: "s",
      format,
    }
    Object.assign(content[0].choices[0].delta, { reasoning: signed.text, reasoning_details: [signed] })
    ending[0].usage = { prompt_tokens: request.tokens, completion_tokens: 1, total_tokens: request.tokens + 1 }
    return { content, ending }
  }
  const host = await ownHost(start, { modelID: "anthropic/claude-opus-5.5", models: { auto: {} } })
  const signedSteps = ({ messages }) =>
    messages
      .filter(({ role }) => role === "assistant")
      .map(({ reasoning_details = [] }) => reasoning_details.length > 0)
  async function afterSweep(model, signedAs) {
    format = signedAs
    const session = await sessionOn(host, model)
    await session.say("hello")
    expect(signedSteps(await session.say("look", printing(host, "A"), printing(host, "B")))).toEqual([true, true, true])
    await dcp(host, session, "sweep")
    return signedSteps(await session.say("thanks"))
  }
  expect(await afterSweep(host.modelID, "anthropic-claude-v1")).toEqual([true, false, false, false])
  // A router's name does not say who answered. Gemini needs its signatures, and binds them to nothing before them.
  expect(await afterSweep("auto", "anthropic-claude-v1")).toEqual([true, false, false, false])
  expect(await afterSweep("auto", "google-gemini-v1")).toEqual([true, true, true, true])
})

test.each(HOSTS)("on $name, a name that says nothing of Claude has its stale thinking left out", async ({ start }) => {
  const host = await ownHost(start, { wire: "anthropic", modelID: "house-model" })
  const session = await host.session()
  const thoughts = ({ messages }) => messages.flatMap(({ reasoning_content }) => reasoning_content ?? [])
  await session.say("hello", { reasoning: "FIRST", text: "Hello." })
  const steps = ["A", "B"].map((name) => ({ ...printing(host, name), reasoning: name }))
  expect(thoughts(await session.say("look", ...steps))).toEqual(["FIRST", "A", "B"])
  await dcp(host, session, "sweep")
  expect(thoughts(await session.say("thanks"))).toEqual(["FIRST"])
})

test("the hour that opencode 1 asks the cache for is priced and timed so", async () => {
  const host = await ownHost(HOSTS[0].start, { wire: "anthropic" })
  const config = JSON.parse(readFileSync(join(host.configDir, "opencode.json"), "utf8"))
  config.provider.mock.models[host.modelID].options = { cacheControl: { type: "ephemeral", ttl: "1h" } }
  // The host reads its config at the first request.
  writeFiles(host.configDir, { "opencode.json": config })
  const session = await host.session()
  expect((await session.say("hello")).body.cache_control.ttl).toBe("1h")
  expect(await dcp(host, session, "doctor")).toContain("writing 200%; it lasts 60 minutes")
})
