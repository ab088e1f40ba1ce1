import { expect, test } from "vitest"
import { setUp, shell } from "../support/memory/setup.js"
import { modelWith } from "../support/memory/world.js"

const CLAUDE = { anthropic: { signature: "s" } }
const details = (format: string) => ({ openrouter: { reasoning_details: [{ signature: "s", format }] } })

/** A turn of two steps with large results, whose reasoning is stored with this. */
async function think(session, metadata) {
  session.user("look")
  for (const name of ["A", "B"]) {
    const { parts } = await session.step({ ...shell(name, 2000), reasoning: `about ${name}` })
    parts[0].metadata = metadata
  }
  await session.step()
}

const keepsReasoning = async (session) =>
  (await session.say("go on")).view.filter(({ message }) => message.reasoning).map((item) => !item.withoutReasoning)

test.each([
  ["Anthropic's signature", CLAUDE, false],
  ["Bedrock's redacted thinking", { bedrock: { redactedData: "d" } }, false],
  ["Claude's signature through OpenRouter", details("anthropic-claude-v1"), false],
  ["Gemini's signature through OpenRouter", details("google-gemini-v1"), true],
  ["Gemini's own signature", { google: { thoughtSignature: "s" } }, true],
  ["OpenAI's encrypted reasoning", { openai: { itemId: "rs_1", reasoningEncryptedContent: "e" } }, true],
  ["an empty signature", { anthropic: { signature: "" } }, true],
  ["plain reasoning", undefined, true],
])("under an alias, whether %s stays behind a change", async (_, metadata, stays) => {
  const { session } = setUp()
  await think(session, metadata)
  await session.command("sweep")
  expect(await keepsReasoning(session)).toEqual([stays, stays])
})

test("a model that is known not to bind its thinking keeps it, signed or not", async () => {
  const { session } = setUp({ bindsReasoning: false })
  await think(session, CLAUDE)
  await session.command("sweep")
  expect(await keepsReasoning(session)).toEqual([true, true])
})

test.each([true, false])("back from another model, signatures go only if it pruned meanwhile: %s", async (prunes) => {
  const { session } = setUp({ models: [modelWith({ name: "mock/other", bindsReasoning: false })] })
  await think(session, CLAUDE)
  session.model = "mock/other"
  if (prunes) await session.command("sweep")
  expect(await keepsReasoning(session)).toEqual([true, true])
  session.model = "mock/m"
  expect(await keepsReasoning(session)).toEqual([!prunes, !prunes])
})
