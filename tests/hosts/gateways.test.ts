// What each host's own SDKs put on the wire for Claude, against what the plugin makes of the model.
import { readFileSync } from "node:fs"
import { join } from "node:path"
import { expect, onTestFinished, test } from "vitest"
import { writeFiles } from "../support/real/home.js"
import { HOSTS } from "../support/real/index.js"
import { dcp, ownHost, printing } from "../support/real/stage.js"
import { compatible } from "../support/real/wires/compatible.js"

test.each(HOSTS)("through OpenRouter, $name sends no signature from after a change", async ({ start }) => {
  const plain = { ...compatible }
  onTestFinished(() => void Object.assign(compatible, plain))
  compatible.packages = { 1: "@openrouter/ai-sdk-provider", 2: "@opencode/ai/providers/openrouter" }
  compatible.stream = (reply, request, issued) => {
    const { content, ending } = plain.stream(reply, request, issued)
    const signed = {
      type: "reasoning.text",
      text: `Hm ${request.serial}`,
      signature: "s",
      format: "anthropic-claude-v1",
    }
    Object.assign(content[0].choices[0].delta, { reasoning: signed.text, reasoning_details: [signed] })
    ending[0].usage = { prompt_tokens: request.tokens, completion_tokens: 1, total_tokens: request.tokens + 1 }
    return { content, ending }
  }
  const host = await ownHost(start, { modelID: "anthropic/claude-opus-5.5" })
  const session = await host.session()
  const signedSteps = ({ messages }) =>
    messages
      .filter(({ role }) => role === "assistant")
      .map(({ reasoning_details = [] }) => reasoning_details.length > 0)
  await session.say("hello")
  expect(signedSteps(await session.say("look", printing(host, "A"), printing(host, "B")))).toEqual([true, true, true])
  await dcp(host, session, "sweep")
  expect(signedSteps(await session.say("thanks"))).toEqual([true, false, false, false])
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
