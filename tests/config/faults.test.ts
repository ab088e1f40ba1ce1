import { expect, test } from "vitest"
import { MAX_PROBLEMS } from "../../lib/config/layer.ts"
import { DEFAULTS } from "../../lib/config/schema.ts"
import { FILE, loadFile } from "./sandbox.ts"

const around = (line: string): string => `{\n  "debug": true,\n  ${line}\n  "protectLastN": 33\n}\n`

test.each([
  ['"enabeld": false,', 'Unknown key "enabeld". Did you mean "enabled"?'],
  ['"prune_notification": "off",', 'Did you mean "pruneNotification"?'],
  ['"maxContextLimit": 5,', 'It belongs in "compress".'],
  ['"maxContextLimt": 5,', 'Did you mean "maxContextLimit" in "compress"?'],
  ['"compress": { "debug": false },', "It belongs at the top level."],
  ['"compress.mode": "message",', 'Write it as "compress": { "mode": … }.'],
  ['"manualMode": { "colour": 1 },', "The keys here are enabled, automaticStrategies."],
  ['"enabled": "no",', '"enabled" must be true or false, not "no". Write false without quotes.'],
  ['"compress": { "maxContextLimit": "lots" },', "must be a number from 0 up"],
  [
    '"tools": { "settings": { "contextLimit": 5 } },',
    'Use "compress.maxContextLimit" for "tools.settings.contextLimit".',
  ],
  ['"tools": true,', '"compress.protectedTools" for "tools.settings.protectedTools"'],
  ['"models": ["a/b"],', 'must be an object, like { "provider/model": { "enabled": false } }'],
  ['"agents": { "plan": false },', '"agents.plan" must be an object, like { "enabled": false }'],
  ['"agents": { "plan": { "enabeld": false } },', 'Unknown key "agents.plan.enabeld". Did you mean "enabled"?'],
  ['"models": { "a/*": { "compress": { "mode": "message" } } },', '"compress.mode" cannot differ by model or agent'],
  ['"models": { "a/*": { "agents": {} } },', '"agents" cannot differ by model or agent. Move it out of "models".'],
  ['"compress": { "maxContextLimit": -1 },', 'must be a number from 0 up, a string like "80%" or "auto", not -1.'],
  ['"compress": { "mode": "Mesage" },', 'must be "range" or "message", not "Mesage". Write "message".'],
  ['"summarizer": { "model": "haiku" },', 'must be a string like "provider/model" or null'],
  ['"manualMode": true,', 'must be an object, like { "enabled": true }'],
  ['"protectedFilePatterns": "*.md",', 'must be a list, like ["*.md"]'],
  ['"compress": { "modelMaxLimits": 5 },', 'must be an object, like { "provider/model": … }'],
  ['"compress": { "maxContextLimit": 70% },', 'a percentage in quotes, like "80%"'],
  ['"compress": { "maxContextLimit": 100,000 },', "Write a number as plain digits"],
  ['"compress": { "maxContextLimit": 100k },', "Write a number as plain digits"],
  ['"compress": { "maxContextLimit": 100 000 },', "Write a number as plain digits"],
  ['"enabled": False,', "true and false in lower case"],
  ['"contextMode": max,', "straight double quotes"],
  ['"contextMode": "max,', "Add the closing quote."],
  ['"enabled" false,', "Add a colon after the key."],
  ['"protectedFilePatterns": ["C:\\Users\\me"],', "Write each backslash twice"],
  ["# a note", "start comments with //"],
  ['"__proto__": { "enabled": false },', 'Unknown key "__proto__"'],
  ['"constructor": { "prototype": {} },', 'Unknown key "constructor"'],
])("%s is one fault, and the rest applies", (line, advice) => {
  const { config, faults } = loadFile(around(line))
  expect(faults).toEqual([expect.stringContaining(advice)])
  expect(faults[0]).toContain(`${FILE}:3: `)
  expect(config).toEqual({ ...DEFAULTS, debug: true, protectLastN: 33 })
})

test.each([
  ['compress: { "mode": "message", "permission": "ask" },', 3, 'Write the key "compress" in straight double quotes.'],
  ['“compress”: { "mode": "message" },', 3, 'Write the key "compress" in straight double quotes.'],
  ['"compress": { "mode": "message" }', 4, 'Syntax error at "protectLastN". Add a comma before it.'],
])("%s is reported and still applies", (line, number, message) => {
  expect(loadFile(around(line))).toMatchObject({
    config: { debug: true, protectLastN: 33, compress: { mode: "message" } },
    faults: [`${FILE}:${number}: ${message}`],
  })
})

test.each([
  ['{\n"compress": {\n"mode": "message"\n', "Add the missing }."],
  ['"debug": true\n}', "a missing { at the start"],
  ['{\n"contextMode": max\n}', "straight double quotes"],
  ["[1]", "The settings must be an object"],
])("%j is one fault", (text, advice) => {
  expect(loadFile(text).faults).toEqual([expect.stringContaining(advice)])
})

test("a bad item or entry drops only itself", () => {
  const { config, faults } = loadFile({
    protectedFilePatterns: ["a", 3, "b"],
    compress: { modelMaxLimits: { "a/a": "lots", "b/b": 5 } },
  })
  expect(config.protectedFilePatterns).toEqual(["a", "b"])
  expect(config.compress.modelMaxLimits).toEqual({ "b/b": 5 })
  expect(faults).toEqual([
    expect.stringContaining(":4: Each item of"),
    expect.stringContaining(':9: "compress.modelMaxLimits.a/a"'),
  ])
})

test("a model named __proto__ changes no prototype", () => {
  const { modelMaxLimits } = loadFile('{ "compress": { "modelMaxLimits": { "__proto__": 5, "a/a": 1 } } }').config
    .compress
  expect(modelMaxLimits).toStrictEqual({ "a/a": 1 })
})

test("a flood of mistakes is cut short, and the settings after it apply", () => {
  const { config, faults } = loadFile(`{${'"nonsense": 1,\n'.repeat(50_000)}"debug": true}`)
  expect(faults).toHaveLength(MAX_PROBLEMS + 1)
  expect(config.debug).toBe(true)
})

test.each([
  ["150000", 150_000],
  [" 150,000 ", 150_000],
  ["150k", 150_000],
  ["0.2M", 200_000],
])("%j in quotes is a number", (text, number) => {
  const written = { compress: { maxContextLimit: text, modelMinLimits: { "a/a": text } }, protectLastN: text }
  const meant = { compress: { maxContextLimit: number, modelMinLimits: { "a/a": number } }, protectLastN: number }
  expect(loadFile(written)).toEqual(loadFile(meant))
})

test("true and false may be in quotes too, and a name that looks like a number stays a name", () => {
  expect(loadFile({ debug: "True", protectedFilePatterns: ["2024"] })).toMatchObject({
    config: { debug: true, protectedFilePatterns: ["2024"] },
    faults: [],
  })
})

test("advice on an older config keeps its meaning", () => {
  const adviceOn = (tools: object): string => loadFile({ tools }).faults.join()
  expect(adviceOn({ settings: { nudgeEnabled: true } })).toMatch(
    /is not read\. Nudges are on by default.* no setting\.$/,
  )
  const [, pasted] = /the nearest is (.*\})/.exec(adviceOn({ settings: { nudgeEnabled: false } }))
  expect(loadFile(`{${pasted}}`)).toMatchObject({ config: { manualMode: { enabled: true } }, faults: [] })
  // To deny one of the older tools left the model the others.
  expect(adviceOn({ prune: { permission: "deny" } })).toMatch(
    /is not read\. There is no prune tool to allow or deny\.$/,
  )
})

test("a config pasted with its Markdown fence applies, and the fence is named", () => {
  const { config, faults } = loadFile('```jsonc\n{ "debug": true }\n```\n')
  expect(config.debug).toBe(true)
  expect(faults).toEqual(
    [1, 3].map((line) => `${FILE}:${line}: Remove the \`\`\` lines, which came along when this was pasted.`),
  )
})
