import { existsSync } from "node:fs"
import { resolve } from "node:path"
import { fileURLToPath } from "node:url"

const NODE_MODULES = fileURLToPath(new URL("../../../node_modules", import.meta.url))

/** Both hosts name their binary `opencode`, so each is found inside its own platform package, not in `.bin`. */
export function findBinary({ packagePrefix, override }) {
  const chosen = process.env[override]
  if (chosen && !existsSync(chosen)) throw new Error(`${override} names ${chosen}, which does not exist`)
  if (chosen) return resolve(chosen)

  const windows = process.platform === "win32"
  const name = `${packagePrefix}-${windows ? "windows" : process.platform}-${process.arch}`
  const found = ["", "-baseline", "-musl"]
    .map((variant) => resolve(NODE_MODULES, name + variant, "bin", windows ? "opencode.exe" : "opencode"))
    .find(existsSync)
  if (!found) throw new Error(`${name} is not installed: run npm ci, or set ${override}`)
  return found
}
