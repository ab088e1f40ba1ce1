/** Imports a TypeScript file. Bun can do that by itself; Node, which the desktop app runs plugins on, cannot. */
export async function load({ href }) {
  if (process.versions.bun) return import(href)
  const { createJiti } = await import("jiti")
  return createJiti(import.meta.url).import(href)
}
