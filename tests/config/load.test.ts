import { readdirSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, test } from "vitest"
import { DEFAULTS } from "../../lib/config/schema.ts"
import { FILE, GLOBAL, loadFile, sandbox } from "./sandbox.ts"

const mark = (name: string): object => ({ protectedFilePatterns: [name], summarizer: { model: `by/${name}` } })

describe("places", () => {
  test("with no file, gives the defaults and writes nothing", () => {
    const { root, load } = sandbox()
    expect(load()).toEqual({ config: DEFAULTS, files: [], faults: [], inert: [] })
    expect(readdirSync(root, { recursive: true })).toEqual([".opencode"])
  })

  test("reads from the most general place to the options", () => {
    const files = [`${GLOBAL}/dcp.json`, "custom/dcp.jsonc", "project/.opencode/dcp.config.jsonc", FILE]
    const { root, load } = sandbox(Object.fromEntries(files.map((file) => [file, mark(file)])))
    const loaded = load({
      directory: join(root, "project/src/deep"),
      env: { OPENCODE_CONFIG_DIR: join(root, "custom") },
      options: mark("options"),
    })
    expect(loaded.files).toEqual(files)
    expect(loaded.config.protectedFilePatterns).toEqual([...files, "options"])
    expect(loaded.config.summarizer.model).toBe("by/options")
  })

  test("XDG_CONFIG_HOME replaces ~/.config, and a folder named twice is read once", () => {
    const { root, load } = sandbox({ [`${GLOBAL}/dcp.json`]: {}, "xdg/opencode/dcp.json": {} })
    const env = { XDG_CONFIG_HOME: join(root, "xdg"), OPENCODE_CONFIG_DIR: join(root, "xdg/opencode/") }
    expect(load({ env }).files).toEqual(["xdg/opencode/dcp.json"])
  })

  test("stops at the nearest .opencode, even one with no config", () => {
    expect(sandbox({ ".opencode/dcp.json": {}, "project/.opencode/other.json": {} }).load().files).toEqual([])
  })

  test.each([
    ["dcp.config.jsonc", "dcp.jsonc"],
    ["dcp.jsonc", "dcp.json"],
  ])("%s wins over %s in one place", (winner, loser) => {
    const loaded = sandbox({ [`${GLOBAL}/${winner}`]: mark(winner), [`${GLOBAL}/${loser}`]: mark(loser) }).load()
    expect(loaded.config.protectedFilePatterns).toEqual([winner])
    expect(loaded.inert).toEqual([`${GLOBAL}/${loser}: ${GLOBAL}/${winner} is read instead`])
  })
})

describe("merging", () => {
  const layered = (first: object, second: object) => sandbox({ [`${GLOBAL}/dcp.json`]: first, [FILE]: second }).load()

  test("lists add to the defaults, without repeats", () => {
    const { config } = layered({ compress: { protectedTools: ["a"] } }, { compress: { protectedTools: ["a", "b"] } })
    expect(config.compress.protectedTools).toEqual([...DEFAULTS.compress.protectedTools, "a", "b"])
  })

  test("per-model maps are replaced whole", () => {
    const { config } = layered(
      { compress: { modelMaxLimits: { "a/a": 1 } } },
      { compress: { modelMaxLimits: { "b/b": "5%" } } },
    )
    expect(config.compress.modelMaxLimits).toEqual({ "b/b": "5%" })
  })

  test("null inherits, except where it is a value", () => {
    const loaded = layered(
      { debug: true, compress: { mode: "message" }, ...mark("first") },
      { debug: null, compress: null, protectedFilePatterns: null, summarizer: { model: null } },
    )
    expect(loaded).toMatchObject({
      config: {
        debug: true,
        compress: { mode: "message" },
        protectedFilePatterns: ["first"],
        summarizer: { model: null },
      },
      faults: [],
    })
  })

  test("a bad value leaves the earlier layer's in force", () => {
    expect(layered({ protectLastN: 33 }, { protectLastN: "many" }).config.protectLastN).toBe(33)
  })
})

describe("options", () => {
  test.each([[undefined], [null], [[]], [{}]])("%j means none", (options) => {
    expect(sandbox().load({ options })).toEqual({ config: DEFAULTS, files: [], faults: [], inert: [] })
  })

  test("a mistake names the options as its place", () => {
    expect(sandbox().load({ options: { debgu: true } }).faults).toEqual([
      'plugin options: Unknown key "debgu". Did you mean "debug"?',
    ])
  })

  test("options that are not JSON are skipped", () => {
    expect(sandbox().load({ options: { protectLastN: 1n } }).faults).toEqual([
      expect.stringMatching(/^plugin options: Skipped/),
    ])
  })
})

describe("configs written for @tarquinen/opencode-dcp", () => {
  test("every key has its effect, or a reason why not", () => {
    const tools = { protectedTools: expect.arrayContaining(["mine"]) }
    const settings = (lists: object) => ({
      enabled: false,
      debug: true,
      pruneNotification: "detailed",
      pruneNotificationType: "chat",
      commands: { enabled: false, ...lists },
      manualMode: { enabled: true, automaticStrategies: false },
      turnProtection: { enabled: true, turns: 9 },
      experimental: { allowSubAgents: true, customPrompts: true },
      protectedFilePatterns: ["**/*.md"],
      compress: {
        mode: "message",
        permission: "ask",
        showCompression: true,
        summaryBuffer: false,
        maxContextLimit: 100_000,
        minContextLimit: "25%",
        modelMaxLimits: { "openai/gpt-5.1": 120_000 },
        modelMinLimits: { "openai/gpt-5.1": "12.5%" },
        nudgeFrequency: 2,
        iterationNudgeThreshold: 3,
        nudgeForce: "strong",
        protectTags: false,
        protectUserMessages: true,
        ...lists,
      },
      strategies: {
        deduplication: { enabled: false, ...lists },
        purgeErrors: { enabled: false, turns: 7, ...lists },
        supersedeWrites: { enabled: false },
      },
    })
    const live = settings({ protectedTools: ["mine"] })
    const loaded = loadFile({
      $schema: "x",
      autoUpdate: true,
      showUpdateToasts: true,
      ...live,
      compress: { ...live.compress, flatSchema: true },
    })
    expect(loaded).toMatchObject({ config: settings(tools), faults: [] })
    expect(loaded.inert.map((note) => note.split(": ")[0])).toEqual([
      "autoUpdate",
      "showUpdateToasts",
      "compress.flatSchema",
    ])
  })

  test("counts and percentages out of range are brought into it", () => {
    const loaded = loadFile({
      protectedFilePatterns: ["150%"],
      compress: { nudgeFrequency: 0, iterationNudgeThreshold: 2.7, maxContextLimit: "150%", minContextLimit: "-5%" },
    })
    expect(loaded.config).toMatchObject({
      protectedFilePatterns: ["150%"],
      compress: { nudgeFrequency: 1, iterationNudgeThreshold: 2, maxContextLimit: "100%", minContextLimit: "0%" },
    })
    expect(loaded.faults).toEqual([])
    expect(loaded.inert).toContain("compress.nudgeFrequency: 0 counts as 1")
  })
})
