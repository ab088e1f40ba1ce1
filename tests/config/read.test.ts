import { execFileSync } from "node:child_process"
import { join } from "node:path"
import { expect, test } from "vitest"
import { MAX_BYTES } from "../../lib/config/read.ts"
import { DEFAULTS } from "../../lib/config/schema.ts"
import { FILE, loadFile, sandbox } from "./sandbox.ts"

const TEXT = '// Réglages\n{\n  /* mine */ "protectedFilePatterns": ["café/*",],\n  "oops": 1,\n}\n'
const utf16 = (text: string): Buffer => Buffer.from(text, "utf16le")

test.each([
  ["UTF-8", TEXT],
  ["UTF-8 with a BOM", `\uFEFF${TEXT}`],
  ["UTF-16LE with a BOM", utf16(`\uFEFF${TEXT}`)],
  ["UTF-16BE with a BOM", utf16(`\uFEFF${TEXT}`).swap16()],
  ["CRLF", TEXT.replaceAll("\n", "\r\n")],
  ["CR", TEXT.replaceAll("\n", "\r")],
])("%s gives the same settings and line numbers", (_, content) => {
  expect(loadFile(content)).toMatchObject({
    config: { protectedFilePatterns: ["café/*"] },
    faults: [expect.stringContaining(`${FILE}:4: Unknown key "oops"`)],
  })
})

test("in Windows-1252 an accent in a comment does no harm, and one in a value is a fault that names the cause", () => {
  const { config, faults } = loadFile(Buffer.from(TEXT.replace('"oops": 1', '"debug": true'), "latin1"))
  expect(config).toMatchObject({ debug: true, protectedFilePatterns: [] })
  expect(faults).toEqual([expect.stringMatching(/:3: .*not UTF-8.*Save the file as UTF-8/)])
})

test.each(["", " \r\n", "\uFEFF", "// nothing yet", "{}", "null"])("%j sets nothing and is no fault", (text) => {
  expect(loadFile(text)).toEqual({ config: DEFAULTS, files: [FILE], faults: [], inert: [] })
})

test("a file is read up to the size limit, and refused past it", () => {
  const text = '{ "debug": true }'
  expect(loadFile(text.padEnd(MAX_BYTES)).config.debug).toBe(true)
  expect(loadFile(text.padEnd(MAX_BYTES + 1))).toMatchObject({
    config: DEFAULTS,
    faults: [`${FILE}: Skipped, because it is larger than the limit of 1 MB.`],
  })
})

test("bottomless nesting is refused", () => {
  expect(loadFile("[".repeat(500_000)).faults).toEqual([`${FILE}: Skipped, because it is nested too deeply.`])
})

test.skipIf(process.platform === "win32").each(["mkdir", "mkfifo"])("what %s makes is not opened", (command) => {
  const { root, load } = sandbox({ "project/README.md": "" })
  execFileSync(command, [join(root, FILE)])
  expect(load().faults).toEqual([`${FILE}: Skipped, because it is not a regular file.`])
})
