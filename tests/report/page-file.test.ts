import * as fs from "node:fs"
import { join } from "node:path"
import { expect, test, vi } from "vitest"
import { savePage } from "../../lib/report/page-file.ts"
import { exportOf, readingSession } from "../replay/sessions.ts"
import { folderWith, reportOn } from "./run.ts"

vi.mock("node:fs", async (original) => {
  const real = await original<typeof fs>()
  return { ...real, writeFileSync: vi.fn(real.writeFileSync) }
})

const reportTitled = (title: string) => reportOn({ "a.json": exportOf(readingSession(1), { title }) })

async function folderWithPage() {
  const folder = folderWith({})
  savePage(await reportTitled("FIRST"), folder, "page.html")
  const path = join(folder, "page.html")
  return { folder, path, text: () => fs.readFileSync(path, "utf8") }
}

test("an earlier report is replaced, by a page that only its owner can read", async () => {
  const { folder, path, text } = await folderWithPage()
  fs.chmodSync(path, 0o644)
  expect(savePage(await reportTitled("SECOND"), folder, "page.html")).toBe(`Page: ${path}`)
  expect(text()).toContain("SECOND")
  expect(fs.statSync(path).mode & 0o777).toBe(0o600)
  expect(fs.readdirSync(folder)).toEqual(["page.html"])
})

test.each([
  ["index.html", "<!doctype html>\n<title>Mine</title>"],
  ["notes.html", "<!doctype html>\n<p>It begins with <title>opencode-dcp report</title>\n"],
  ["export.json", "{}"],
  ["empty.html", ""],
])("the user's %s is refused by name, and kept", async (name, content) => {
  const [folder, report] = [folderWith({ [name]: content }), await reportTitled("NEW")]
  expect(() => savePage(report, folder, name)).toThrow(`${join(folder, name)}: it exists, and is not an earlier report`)
  expect(fs.readFileSync(join(folder, name), "utf8")).toBe(content)
})

test("a link is refused wherever it leads, and so is a folder", async () => {
  const { folder, path, text } = await folderWithPage()
  const report = await reportTitled("SECOND")
  fs.symlinkSync(path, join(folder, "link.html"))
  fs.symlinkSync(join(folder, "nothing"), join(folder, "broken.html"))
  expect(() => savePage(report, folder, "link.html")).toThrow("link.html: it is a link")
  expect(() => savePage(report, folder, "broken.html")).toThrow("broken.html: it is a link")
  expect(() => savePage(report, folder, ".")).toThrow("it is not a regular file")
  expect(text()).toContain("FIRST")
  expect(fs.readdirSync(folder).sort()).toEqual(["broken.html", "link.html", "page.html"])
})

test("a report on nothing leaves the earlier one", async () => {
  const { folder, text } = await folderWithPage()
  const empty = await reportOn({}, { args: ["mistyped.json"] })
  expect(savePage(empty, folder, "page.html")).toMatch(/^No session was replayed/)
  expect(text()).toContain("FIRST")
})

test("a write that fails halfway leaves the earlier report, and no fragment", async () => {
  const { folder, text } = await folderWithPage()
  const report = await reportTitled("SECOND")
  vi.mocked(fs.writeFileSync).mockImplementationOnce((path) => {
    fs.appendFileSync(path, "<!doctype")
    throw new Error("no space left on device")
  })
  expect(() => savePage(report, folder, "page.html")).toThrow("page.html: no space left on device")
  expect(text()).toContain("FIRST")
  expect(fs.readdirSync(folder)).toEqual(["page.html"])
})
