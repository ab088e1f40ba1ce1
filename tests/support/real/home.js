// A throwaway home folder with a project in it.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { dirname, join } from "node:path"

/** Writes each `relative path: content` under `root`. A value that is not text or bytes is written as JSON. */
export function writeFiles(root, files) {
  for (const [name, content] of Object.entries(files)) {
    const path = join(root, name)
    mkdirSync(dirname(path), { recursive: true })
    writeFileSync(
      path,
      typeof content === "string" || content instanceof Uint8Array ? content : JSON.stringify(content),
    )
  }
}

const homes = new Set()

// After an interrupted benchmark, a home would still hold a copy of the user's session.
process.once("exit", () => homes.forEach(removeHome))

export function makeHome() {
  const home = realpathSync(mkdtempSync(join(tmpdir(), "dcp-rig-")))
  homes.add(home)
  const project = join(home, "project")
  mkdirSync(project)
  return { home, project, configDir: join(home, ".config/opencode"), dataDir: join(home, ".local/share/opencode") }
}

export function removeHome(home) {
  rmSync(home, { recursive: true, force: true, maxRetries: 3 })
  homes.delete(home)
}
