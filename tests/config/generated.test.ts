import { expect, test } from "vitest"
import { z } from "zod"
import { readLayer } from "../../lib/config/layer.ts"
import { DEFAULTS } from "../../lib/config/schema.ts"
import { renderDefaults, renderEditorSchema } from "../../scripts/schema.ts"
import { loadFile } from "./sandbox.ts"

const HINT = "stale: run `npm run schema`"

const leaves = (value: unknown): number =>
  value?.constructor === Object && Object.keys(value).length
    ? Object.values(value).reduce((sum: number, member) => sum + leaves(member), 0)
    : 1

test("dcp.config.jsonc is up to date", async () => {
  await expect(renderDefaults(), HINT).toMatchFileSnapshot("../../dcp.config.jsonc")
})

test("dcp.schema.json is up to date", async () => {
  await expect(renderEditorSchema(), HINT).toMatchFileSnapshot("../../dcp.schema.json")
})

test("dcp.config.jsonc lists every setting at its default, with a comment", () => {
  const text = renderDefaults()
  expect(loadFile(text)).toMatchObject({ config: DEFAULTS, faults: [], inert: [] })
  expect(readLayer(text).assignments).toHaveLength(leaves(DEFAULTS) - ["models", "agents"].length)
  expect(text.match(/^ +\/\/ (?!undefined)/gm)).toHaveLength(leaves(DEFAULTS))
})

test.each([
  [DEFAULTS, true],
  [{ $schema: "x", autoUpdate: false, showUpdateToasts: true, compress: { flatSchema: true } }, true],
  [{ debug: null, commands: null, compress: { mode: null, maxContextLimit: null, protectedTools: null } }, true],
  [{ models: { "a/*": { enabled: false, provider: { cacheMinutes: 60 } } }, agents: { plan: null } }, true],
  [{ agents: { plan: { compress: { mode: "message" } } } }, false],
  [{ flatSchema: true }, false],
  [{ compress: { mode: "all" } }, false],
])("the editor schema judges case %# as the reader does", (config, valid) => {
  expect(z.fromJSONSchema(JSON.parse(renderEditorSchema())).safeParse(config).success).toBe(valid)
  expect(loadFile(config).faults).toHaveLength(valid ? 0 : 1)
})
