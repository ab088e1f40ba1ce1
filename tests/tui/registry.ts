// An npm registry on loopback that serves packages out of a node_modules folder, so that an install needs no network.
import { execFileSync } from "node:child_process"
import { once } from "node:events"
import { existsSync, readFileSync } from "node:fs"
import { createServer } from "node:http"
import type { AddressInfo } from "node:net"
import { basename, dirname, join } from "node:path"

export interface Registry {
  url: string
  /** The names of the packages that were downloaded. */
  downloads: string[]
  close(): void
}

export async function startRegistry(modules: string, names: string[]): Promise<Registry> {
  const downloads: string[] = []
  const server = createServer((request, response) => {
    const [name = "", file] = decodeURIComponent(request.url ?? "")
      .slice(1)
      .split("/-/")
    const manifestPath = join(modules, name, "package.json")
    if (!names.includes(name) || !existsSync(manifestPath)) return void response.writeHead(404).end("{}")
    if (file) {
      downloads.push(name)
      const folder = join(modules, name)
      return void response.end(
        execFileSync("tar", ["-czf", "-", "-C", dirname(folder), basename(folder)], { maxBuffer: Infinity }),
      )
    }
    const manifest = JSON.parse(readFileSync(manifestPath, "utf8"))
    const { version } = manifest
    const dist = { tarball: `http://${request.headers.host}/${name}/-/${version}.tgz` }
    response.setHeader("content-type", "application/json")
    response.end(
      JSON.stringify({ name, "dist-tags": { latest: version }, versions: { [version]: { ...manifest, dist } } }),
    )
  })
  await once(server.listen(0, "127.0.0.1"), "listening")
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`, downloads, close: () => server.close() }
}
