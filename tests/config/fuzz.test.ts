import fc from "fast-check"
import { expect, test } from "vitest"
import type { LoadedConfig } from "../../lib/config/load.ts"
import { configSchema, DEFAULTS } from "../../lib/config/schema.ts"
import { pathsIn, SETTINGS } from "../../lib/config/settings.ts"
import { FILE, sandbox } from "./sandbox.ts"

const RUNS = { seed: 1, numRuns: Number(process.env.DCP_RUNS ?? 200) }
const TIMEOUT = Math.max(60_000, RUNS.numRuns * 50)
const CLEAN = JSON.stringify(DEFAULTS, null, 2)

const junk = fc.oneof(
  fc.constantFrom(..."{}[]\",:\\/*%'\n\u001b", "//", "/*", "null", "1e999", "-", "key:", '"__proto__":'),
  fc.string({ unit: "binary", maxLength: 5 }),
)
const edit = fc.record({ at: fc.nat(CLEAN.length), cut: fc.nat(20), insert: junk })
const mangled = fc
  .array(edit, { minLength: 1, maxLength: 5 })
  .map((edits) => edits.reduce((text, { at, cut, insert }) => text.slice(0, at) + insert + text.slice(at + cut), CLEAN))

function expectSound({ config, faults }: LoadedConfig): void {
  expect(configSchema.parse(config)).toEqual(config)
  expect(config.compress.protectedTools).toEqual(expect.arrayContaining(DEFAULTS.compress.protectedTools))
  for (const fault of faults)
    expect(fault).toMatch(/^project\/dcp\.config\.jsonc(:\d+: |: More mistakes)\P{Cc}{10,500}$/u)
}

test("any file gives a valid config, and short printable faults that name a line", { timeout: TIMEOUT }, () => {
  const { write, load } = sandbox()
  const property = fc.property(fc.oneof(mangled, mangled, fc.uint8Array(), fc.json()), (content) => {
    write(FILE, content)
    expectSound(load())
  })
  fc.assert(property, RUNS)
})

test("any value in one setting leaves the others alone", { timeout: TIMEOUT }, () => {
  const { write, load } = sandbox()
  const paths = pathsIn(SETTINGS).filter(([key]) => key !== "debug")
  const property = fc.property(fc.constantFrom(...paths), fc.jsonValue(), (path, value) => {
    const setting = path.reduceRight((inner: unknown, key) => ({ [key]: inner }), value) as object
    write(FILE, { ...setting, debug: true })
    const loaded = load()
    expectSound(loaded)
    expect(loaded.config).toEqual({ ...DEFAULTS, debug: true, [String(path[0])]: expect.anything() })
  })
  fc.assert(property, RUNS)
})
