// The plugin, with stages and a disk that fail while a file in the project names them.
import { existsSync, readFileSync } from "node:fs"
import { createServer } from "../../../lib/hosts/opencode1/plugin.ts"
import { createSetup } from "../../../lib/hosts/opencode2/plugin.ts"
import { Journal } from "../../../lib/ledger/journal.ts"
import { STAGES } from "../../../lib/pipeline/render.ts"

const isDown = (name) => existsSync("fault") && readFileSync("fault", "utf8") === name

const { append } = Journal.prototype
Journal.prototype.append = function (...input) {
  if (isDown("disk")) throw new Error("ENOSPC: no space left on device")
  return append.apply(this, input)
}

const failing =
  (name, stage) =>
  (...input) => {
    if (isDown(name)) throw new Error(`${name} was made to fail`)
    return stage(...input)
  }
const stages = Object.fromEntries(Object.entries(STAGES).map(([name, stage]) => [name, failing(name, stage)]))

export default { id: "opencode-dcp", server: createServer(stages), setup: createSetup(stages) }
