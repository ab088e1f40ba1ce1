import { fileURLToPath } from "node:url"

/** Imports a TypeScript file. Bun can do that by itself; Node, which the desktop app runs plugins on, cannot. */
export async function load({ href }) {
  if (process.versions.bun) return import(href)
  const { createJiti } = await import("jiti")
  // By default the compiled code would go to the temporary folder, where other users could change it. jiti's own
  // command compiles the same files with `interopDefault`, which its cache does not tell apart, so we have our own folder.
  const fsCache = fileURLToPath(new URL("../node_modules/.cache/opencode-dcp", import.meta.url))
  // `interopDefault` would put a proxy in front of every module, and so of every call between two of our files.
  return createJiti(import.meta.url, { fsCache, interopDefault: false }).import(href)
}
