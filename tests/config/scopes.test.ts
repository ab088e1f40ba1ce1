import { expect, test } from "vitest"
import { configSchema } from "../../lib/config/schema.ts"
import { configFor, isEnabledAnywhere } from "../../lib/config/scopes.ts"
import { FILE, GLOBAL, loadFile, sandbox } from "./sandbox.ts"

const scoped = () =>
  loadFile({
    protectLastN: 1,
    protectedFilePatterns: ["all"],
    models: {
      "a/big-5.1": { protectLastN: 3 },
      "a/*": { protectLastN: 2, protectedFilePatterns: ["model"], provider: { prices: { input: "2" } } },
    },
    agents: { plan: { protectLastN: 4 }, constructor: { enabled: false } },
  }).config

test.each([
  [{ model: "b/other" }, 1],
  [{ model: "a/small", agent: "build" }, 2],
  [{ model: "a/big-5.1" }, 3],
  [{ model: "a/big-5.1", agent: "plan" }, 4],
])("the most specific setting wins for %j", (scope, value) => {
  expect(configFor(scoped(), scope).protectLastN).toBe(value)
})

test("a scope changes only what it names, and its lists add to the general ones", () => {
  const config = scoped()
  expect(configFor(config, { model: "a/small" })).toEqual({
    ...config,
    protectLastN: 2,
    protectedFilePatterns: ["all", "model"],
    provider: { ...config.provider, prices: { ...config.provider.prices, input: 2 } },
  })
})

test("an agent may have any name", () => {
  expect(configFor(scoped(), { model: "b/other", agent: "constructor" }).enabled).toBe(false)
  expect(Object.enabled).toBeUndefined()
})

test("the scopes of several files add up", () => {
  const { config } = sandbox({
    [`${GLOBAL}/dcp.jsonc`]: { agents: { plan: { protectLastN: 2, contextMode: "max" } } },
    [FILE]: { agents: { plan: { protectLastN: 3 } } },
  }).load()
  expect(configFor(config, { model: "", agent: "plan" })).toMatchObject({ protectLastN: 3, contextMode: "max" })
})

test("the plugin starts if any model or agent opts in", () => {
  expect(isEnabledAnywhere(loadFile({ enabled: false }).config)).toBe(false)
  expect(isEnabledAnywhere(loadFile({ enabled: false, agents: { build: { enabled: true } } }).config)).toBe(true)
})

test("claude-agent is pruned only at the limit, unless its own settings say otherwise", () => {
  const modeWith = (settings: object) =>
    configFor(configSchema.parse(settings), { model: "claude-agent/opus" }).contextMode
  expect([modeWith({}), modeWith({ models: { "claude-agent/*": { contextMode: "low" } } })]).toEqual(["max", "low"])
})
