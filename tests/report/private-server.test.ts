// How the command starts opencode, seen from a script that stands in for it.
import { execFileSync } from "node:child_process"
import { chmodSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { expect, onTestFinished, test } from "vitest"
import { Opencode } from "../../lib/hosts/cli/opencode.ts"
import { folderWith } from "./run.ts"

function script(name: string, body: string): string {
  const path = join(folderWith({ [name]: `#!/bin/sh\n${body}\n` }), name)
  chmodSync(path, 0o755)
  return path
}

test("opencode 1 is given a port, since for 0 it takes 4096", async () => {
  const command = script("opencode", 'echo "$@" > "$0.args"; echo 1.19.5')
  const opencode = new Opencode(command)
  onTestFinished(() => opencode.close())
  await expect(opencode.model("mock/m")).rejects.toThrow("did not start")
  expect(readFileSync(`${command}.args`, "utf8")).toMatch(/^serve .*--port [1-9]\d{4}\b/)
})

test("on Windows a batch file goes through cmd.exe", () => {
  const shim = join(folderWith({ "opencode.cmd": "@echo off" }), "opencode.cmd")
  const [loader, module] = ["loaders/load.js", "lib/hosts/cli/process.ts"].map(
    (path) => new URL(`../../${path}`, import.meta.url),
  )
  // The library reads the platform as it loads, so this needs a process of its own.
  const program = `const { load } = await import("${loader}")
    await load(new URL("../../text/clip.ts", "${module}"))
    Object.defineProperty(process, "platform", { value: "win32" })
    const { outputOf } = await load(new URL("${module}"))
    console.log(await outputOf(process.argv[1], ["--version"]))`
  const env = { comspec: script("cmd.exe", 'echo "$@"') }
  const said = execFileSync(process.execPath, ["--input-type=module", "--eval", program, shim], { env })
  expect(String(said)).toMatch(/\/c .*opencode\.cmd.*--version/)
})
