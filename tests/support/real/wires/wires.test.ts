import { describe, expect, onTestFinished, test } from "vitest"
import { startProvider } from "../provider.js"
import { WIRES } from "./index.js"

const TWO_CALLS = { reasoning: "hmm", calls: ["a", "b"].map((id) => ({ id, tool: "read", args: {} })) }

/** A server whose every reply is `TWO_CALLS`, and a way to post to it. */
async function serve(name: string, path = "") {
  const provider = await startProvider({ wire: WIRES[name], models: { m: { window: 1000 }, other: { window: 1000 } } })
  provider.side = TWO_CALLS
  onTestFinished(provider.close)
  return async (body: object, headers = {}) => {
    const response = await fetch(provider.url + path, {
      method: "POST",
      headers,
      body: JSON.stringify({ model: "m", ...body }),
    })
    const text = await response.text()
    return {
      verdict: response.ok ? "accepted" : `${response.status} ${JSON.parse(text).error.message}`,
      field: (key: string) => text.match(new RegExp(`"${key}":"([^"]+)"`))?.[1],
    }
  }
}

const LONG = "word ".repeat(1000)

describe("the compatible server", () => {
  const user = (content: string) => ({ role: "user", content })
  const ask = user("go")
  const tool_calls = ["a", "b"].map((id) => ({ id, function: { name: "read", arguments: "{}" } }))
  const step = { role: "assistant", reasoning_content: "hmm", tool_calls }
  const bare = { role: "assistant", tool_calls }
  const [a, b] = ["a", "b"].map((id) => ({ role: "tool", tool_call_id: id, content: "ok" }))
  const system = { role: "system", content: "rules" }

  test.each([
    ["accepted", { messages: [system, ask, step, a, b] }],
    ["accepted", { messages: [ask, bare, a, b], model: "other" }],
    ["400 tool call without its reasoning_content", { messages: [ask, bare, a, b] }],
    ["400 tool call without its result", { messages: [ask, step, a] }],
    ["400 tool call without its result", { messages: [ask, step, a, ask, b] }],
    ["400 tool result without its call", { messages: [ask, a] }],
    ["400 empty message", { messages: [ask, { role: "assistant", content: " " }, ask] }],
    ["400 ends on an assistant message", { messages: [ask, { role: "assistant", content: "done" }] }],
    ["400 first message is not the user's", { messages: [step, a, b] }],
    ["400 second system message", { messages: [system, system, ask] }],
    ["400 This model's maximum context length is 1000 tokens.", { messages: [user(LONG)] }],
  ])("%s (case %#)", async (verdict, body) => {
    const post = await serve("compatible")
    await post({ messages: [ask] })
    expect((await post(body)).verdict).toBe(verdict)
  })
})

describe("the Anthropic server", () => {
  const text = (value: string) => ({ type: "text", text: value })
  const user = (...content: object[]) => ({ role: "user", content })
  const assistant = (...content: object[]) => ({ role: "assistant", content })
  const ask = user(text("go"))
  const uses = ["a", "b"].map((id) => ({ type: "tool_use", id, name: "read", input: {} }))
  const [a, b] = ["a", "b"].map((id) => ({ type: "tool_result", tool_use_id: id, content: "ok" }))
  const marked = { ...text("go"), cache_control: { type: "ephemeral" } }
  const thinking = { type: "adaptive", block_binding: { prefix_mismatch_behavior: "drop_block" } }
  const beta = { "anthropic-beta": "thinking-binding-controls-2026-08-01" }
  const UNBOUND = "400 thinking bound to a changed prefix"

  test.each([
    ["accepted", [ask, assistant(...uses), user(a, b, text("and more"))]],
    ["400 tool result after other content", [ask, assistant(...uses), user(text("first"), a, b)]],
    ["400 tool call without its result", [ask, assistant(...uses), user(a)]],
    ["400 tool call without its result", [ask, assistant(...uses), ask, user(a, b)]],
    ["400 tool result without its call", [user(text("go")), user(a)]],
    ["400 empty message", [ask, assistant(), ask]],
    ["400 empty text block", [user(text("go"), text(""))]],
    ["400 ends on an assistant message", [ask, assistant(text("done"))]],
    ["400 too many cache breakpoints", [user(...Array(5).fill(marked))]],
    [expect.stringMatching(/^400 prompt is too long/), [user(text(LONG))]],
  ])("%s (case %#)", async (verdict, messages) => {
    const post = await serve("anthropic")
    expect((await post({ messages })).verdict).toEqual(verdict)
  })

  /** Three signed steps. `keeping` gives that history with only some steps' thinking. */
  async function signedHistory() {
    const post = await serve("anthropic")
    const thoughts: object[] = []
    const keeping = (...kept: number[]) => [
      ask,
      ...thoughts.flatMap((thought, i) => [assistant(...(kept.includes(i) ? [thought] : []), ...uses), user(a, b)]),
    ]
    while (thoughts.length < 3) {
      const { field } = await post({ messages: keeping(0, 1) })
      thoughts.push({ type: "thinking", thinking: "hmm", signature: field("signature") })
    }
    const verdict = async (body: object, headers = {}) => (await post(body, headers)).verdict
    return { verdict, keeping, whole: keeping(0, 1, 2) }
  }

  test("accepts appending, moved cache marks, and thinking removed from either end", async () => {
    const { verdict, keeping, whole } = await signedHistory()
    for (const messages of [[...whole, ask], whole.with(0, user(marked)), keeping(1, 2), keeping(0, 1), keeping()]) {
      expect(await verdict({ messages })).toBe("accepted")
    }
  })

  test("refuses thinking after a changed message, system prompt or tool list, or after a gap", async () => {
    const { verdict, keeping, whole } = await signedHistory()
    expect(await verdict({ messages: whole.with(0, user(text("changed"))) })).toBe(UNBOUND)
    expect(await verdict({ messages: whole, system: "new rules" })).toBe(UNBOUND)
    expect(await verdict({ messages: whole, tools: [{ name: "new" }] })).toBe(UNBOUND)
    expect(await verdict({ messages: keeping(0, 2) })).toBe(UNBOUND)
  })

  test("accepts a changed prefix only with both drop_block and its beta header", async () => {
    const { verdict, whole } = await signedHistory()
    const messages = whole.with(0, user(text("changed")))
    expect(await verdict({ messages, thinking }, beta)).toBe("accepted")
    expect(await verdict({ messages, thinking })).toBe(UNBOUND)
    expect(await verdict({ messages }, beta)).toBe(UNBOUND)
  })

  test("refuses edited thinking even with drop_block", async () => {
    const { verdict, whole } = await signedHistory()
    const messages = JSON.parse(JSON.stringify(whole).replace("hmm", "edited"))
    expect(await verdict({ messages, thinking }, beta)).toBe("400 thinking that does not match its signature")
  })
})

describe("the Responses server", () => {
  const ask = { role: "user", content: "go" }
  const said = (content: string) => ({ role: "assistant", content })
  const [callA, callB] = ["a", "b"].map((id) => ({ type: "function_call", call_id: id, name: "read", arguments: "{}" }))
  const [a, b] = ["a", "b"].map((id) => ({ type: "function_call_output", call_id: id, output: "ok" }))
  const reasoning = (encrypted_content?: string) => ({ type: "reasoning", summary: [], encrypted_content })

  test.each<[string, (thought: object) => unknown[]]>([
    ["accepted", (thought) => [ask, thought, callA, callB, a, b]],
    ["400 function call without its reasoning item", () => [ask, callA, callB, a, b]],
    ["400 reasoning item without the item after it", (thought) => [ask, thought, ask]],
    ["400 reasoning item without the item after it", (thought) => [ask, thought, callB, b]],
    ["400 reasoning item that was never issued", () => [ask, reasoning("forged"), callA, a]],
    ["400 tool call without its result", (thought) => [ask, thought, callA, callB, a]],
    ["400 tool result without its call", () => [ask, a]],
    ["400 empty message", () => [ask, said(""), ask]],
    ["400 ends on an assistant message", () => [ask, said("done")]],
    ["400 Your input exceeds the context window of this model.", () => [{ role: "user", content: LONG }]],
  ])("%s (case %#)", async (verdict, input) => {
    const post = await serve("responses")
    const { field } = await post({ input: [ask] })
    expect((await post({ input: input(reasoning(field("encrypted_content"))) })).verdict).toBe(verdict)
  })
})

describe("the Gemini server", () => {
  const user = (...parts: object[]) => ({ role: "user", parts })
  const model = (...parts: object[]) => ({ role: "model", parts })
  const ask = user({ text: "go" })
  const call = (thoughtSignature?: string) => ({ functionCall: { name: "read", args: {} }, thoughtSignature })
  const result = { functionResponse: { name: "read", response: { content: "ok" } } }
  const UNSIGNED = "400 function call without its thought signature"

  test.each<[unknown, (signature?: string) => object[]]>([
    ["accepted", (signature) => [ask, model(call(signature), call()), user(result, result)]],
    ["accepted", () => [ask, model(call("skip_thought_signature_validator")), user(result)]],
    ["accepted", () => [ask, model(call()), user(result), model({ text: "an earlier turn" }), ask]],
    [UNSIGNED, () => [ask, model(call()), user(result)]],
    [UNSIGNED, () => [ask, model(call("forged")), user(result)]],
    [UNSIGNED, (signature) => [ask, model(call(), call(signature)), user(result, result)]],
    [UNSIGNED, (signature) => [ask, model(call()), user(result), model(call(signature)), user(result)]],
    ["400 tool call without its result", (signature) => [ask, model(call(signature), call()), user(result)]],
    ["400 tool result without its call", () => [ask, user(result)]],
    ["400 empty message", () => [ask, model(), ask]],
    ["400 ends on an assistant message", () => [ask, model({ text: "done" })]],
    [expect.stringMatching(/^400 The input token count/), () => [user({ text: LONG })]],
  ])("%s (case %#)", async (verdict, contents) => {
    const post = await serve("gemini", "/models/m:streamGenerateContent")
    const { field } = await post({ contents: [ask] })
    expect((await post({ contents: contents(field("thoughtSignature")) })).verdict).toEqual(verdict)
  })
})
