import { join } from "node:path"
import { expect, test } from "vitest"
import { loadOverrides } from "../../lib/config/overrides.ts"
import { GLOBAL, sandbox } from "./sandbox.ts"

const at = (folder: string, name: string): string => `${folder}/dcp-prompts/overrides/${name}.md`

test("for each prompt, the most specific usable file wins", () => {
  const { root, sources } = sandbox({
    [at(GLOBAL, "system")]: "global",
    [at(GLOBAL, "turn-nudge")]: "global",
    [at(GLOBAL, "compress-range")]: "global",
    [at(GLOBAL, "unknown")]: "global",
    [at("custom", "system")]: "custom",
    [at("custom", "turn-nudge")]: "custom",
    [at("project/.opencode", "system")]: "project",
    [at("project/.opencode", "turn-nudge")]: "<!-- empty -->",
  })
  expect(loadOverrides({ ...sources, env: { OPENCODE_CONFIG_DIR: join(root, "custom") } })).toEqual({
    system: "project",
    "turn-nudge": "custom",
    "compress-range": "global",
  })
})

test.each([
  ["\uFEFFone\r\ntwo\r\n", "one\ntwo"],
  ["<!-- a\nnote -->one<!-- b --> two", "one two"],
  ["one\n// a note //\nsee https://example.com/\n// kept", "one\nsee https://example.com/\n// kept"],
  ["one\n\n<manual>\nx\n</manual>\n\n<subagent>y</subagent>\n\ntwo", "one\n\ntwo"],
  ["<dcp-system-reminder>\none\n</dcp-system-reminder>\n", "one"],
  ["<dcp-system-reminder>\none", undefined],
  ["one\n</dcp-system-reminder>", undefined],
  [" \n", undefined],
])("%j reads as %j", (text, expected) => {
  expect(loadOverrides(sandbox({ [at(GLOBAL, "system")]: text }).sources).system).toBe(expected)
})

test("only the system prompt loses its manual section", () => {
  const text = "one <manual>two</manual>"
  expect(loadOverrides(sandbox({ [at(GLOBAL, "turn-nudge")]: text }).sources)).toEqual({ "turn-nudge": text })
})
