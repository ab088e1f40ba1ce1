// Our table of model families, against the catalogue that opencode 1 ships with.
import { beforeAll, expect, test } from "vitest"
import { describeCache } from "../../lib/cost/cache.ts"
import { familyOf, versionIn } from "../../lib/cost/families.ts"
import { ModelCatalog } from "../../lib/hosts/opencode1/models.ts"
import { HOSTS } from "../support/real/index.js"

let entries = []

beforeAll(async () => {
  const builtIn = { env: { OPENCODE_MODELS_PATH: undefined }, config: { enabled_providers: undefined } }
  const host = await HOSTS[0].start({ plugin: "none", ...builtIn })
  const { data } = await host.api("GET", "/provider").finally(host.close)
  const catalog = new ModelCatalog(() => Promise.reject(new Error("not asked")))
  entries = data.all
    .flatMap(({ models }) => Object.values(models))
    .filter(({ providerID, capabilities }) => providerID !== "mock" && capabilities.toolcall)
    .map((listed) => {
      const model = catalog.learn(listed)
      return { listed, model, family: familyOf(model)?.name ?? "", cache: describeCache(model) }
    })
})

/** The names of the entries that break the rule, which must apply to some. */
function exceptions(applies, holds): string[] {
  const some = entries.filter(applies)
  expect(some).not.toEqual([])
  return some.filter((entry) => !holds(entry)).map(({ model }) => model.name)
}

const isClaude = ({ family }) => family.startsWith("Claude")
const named = (name: string) => entries.find(({ model }) => model.name === name)

test("we take for Claude what the catalogue does, and nothing that it lists as another family", () => {
  expect(exceptions(({ listed }) => listed.family?.startsWith("claude-"), isClaude)).toEqual([])
  expect(exceptions(isClaude, ({ listed }) => !listed.family || listed.family.startsWith("claude"))).toEqual([])
})

test("the version that we read in an id is the one in the model's name", () => {
  const inName = ({ listed }) => /(?:Claude|Opus|Sonnet|Haiku|Fable|GPT|Gemini)[ -](\d)\.(\d)\b/.exec(listed.name)
  const hasBoth = (entry) => inName(entry) && entry.family !== "other" && versionIn(entry.model.apiID)
  const agree = (entry) => versionIn(entry.model.apiID) === Number(inName(entry).slice(1).join(".0"))
  expect(exceptions(hasBoth, agree)).toEqual([])
})

test("only Claude has its reasoning taken out", () => {
  expect(exceptions(({ model }) => model.bindsReasoning, isClaude)).toEqual([])
})

test.each(["openrouter", "vercel", "gitlab"])("on %s that is Claude 5.1 and later, and no earlier one", (provider) => {
  const there = (entry) => entry.listed.providerID === provider && isClaude(entry)
  const isNew = ({ listed }) => /5\.[1-9]| Latest/.test(listed.name)
  expect(
    exceptions(
      (entry) => there(entry) && isNew(entry),
      ({ model }) => model.bindsReasoning,
    ),
  ).toEqual([])
  expect(
    exceptions(
      (entry) => there(entry) && !isNew(entry),
      ({ model }) => !model.bindsReasoning,
    ),
  ).toEqual([])
})

test("at Anthropic the host has stale thinking dropped, so we leave it", () => {
  const isOpus = ({ model }) => model.name.startsWith("anthropic/claude-opus")
  expect(exceptions(isOpus, ({ model }) => !model.bindsReasoning)).toEqual([])
})

test("a GPT is one with breakpoints just where OpenAI and OpenRouter price its cache writes", () => {
  const isPricedGPT = ({ listed, model }) => /^(openai|openrouter)\/.*gpt-/.test(model.name) && listed.cost.input > 0
  const agree = ({ listed, family }) => (family === "GPT-5.6") === listed.cost.cache.write > 0
  expect(exceptions(isPricedGPT, agree)).toEqual([])
})

test("only DeepSeek's own service keeps a cache for a day", () => {
  const isOwn = ({ listed }) => listed.providerID === "deepseek"
  const lastsADay = ({ cache }) => cache.lifetimeMs === 86_400_000
  expect([exceptions(isOwn, lastsADay), exceptions(lastsADay, isOwn)]).toEqual([[], []])
})

test("a model has its family's sizes for images and pages", () => {
  const names = ["anthropic/claude-opus-4-7", "anthropic/claude-sonnet-4-6", "google/gemini-flash-latest"]
  expect([...names, "google/gemini-2.5-pro"].map((name) => named(name).model.mediaTokens)).toMatchObject([
    { image: 4784 },
    { image: 1568 },
    { pdfPage: 560 },
    { pdfPage: 258 },
  ])
})
