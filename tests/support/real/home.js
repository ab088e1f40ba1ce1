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

/**
 * opencode downloads ripgrep where it finds none. With this one, a test that needs it fails alike on every machine.
 * Only when the skill tool lists a skill's other files does it answer, that there are none.
 */
const NO_RIPGREP = `#!/bin/sh
[ -f SKILL.md ] && exit 1
echo "The tests run without ripgrep: use the shell tool." >&2
exit 2
`

export function makeHome() {
  const home = realpathSync(mkdtempSync(join(tmpdir(), "dcp-rig-")))
  homes.add(home)
  const project = join(home, "project")
  mkdirSync(project)
  const binDir = join(home, "bin")
  mkdirSync(binDir)
  writeFileSync(join(binDir, "rg"), NO_RIPGREP, { mode: 0o755 })
  return {
    home,
    project,
    binDir,
    configDir: join(home, ".config/opencode"),
    dataDir: join(home, ".local/share/opencode"),
  }
}

export function removeHome(home) {
  // A git that the killed host had started may still be writing, and `maxRetries` does not remove what it adds.
  for (let attempt = 1; ; attempt++) {
    try {
      rmSync(home, { recursive: true, force: true, maxRetries: 3 })
      break
    } catch (error) {
      if (error.code !== "ENOTEMPTY" || attempt === 10) throw error
    }
  }
  homes.delete(home)
}
