import { createHash } from "node:crypto"
import { readFileSync } from "node:fs"
import { join } from "node:path"
import { isDeepStrictEqual } from "node:util"
import * as z from "zod"
import { writeWhole } from "../../ledger/store.ts"

/** By tool. One that no request has shown yet has only its name. */
const sizesSchema = z.record(
  z.string(),
  z.object({ tokens: z.number().nonnegative(), description: z.string() }).partial(),
)
export type Sizes = z.infer<typeof sizesSchema>

/** What identifies a server in the host's config. */
export interface ServerConfig {
  command?: unknown
  url?: unknown
}

/** What has been learnt of each MCP server's tools. It is kept on disk, so that a new session knows it from the start. */
export class McpSizes {
  readonly #folder: string
  readonly #servers: () => Record<string, ServerConfig>
  readonly #known = new Map<string, Sizes | undefined>()

  constructor(folder: string, servers: () => Record<string, ServerConfig>) {
    this.#folder = folder
    this.#servers = servers
  }

  get hasServers(): boolean {
    return Object.keys(this.#servers()).length > 0
  }

  /** Undefined for a server that no request has had. */
  get(server: string): Sizes | undefined {
    const sizes = this.#known.get(server) ?? this.#read(server)
    this.#known.set(server, sizes)
    return sizes
  }

  set(server: string, sizes: Sizes): void {
    if (isDeepStrictEqual(sizes, this.get(server))) return
    this.#known.set(server, sizes)
    try {
      writeWhole(this.#path(server), JSON.stringify(sizes))
    } catch {
      // The next start learns it again.
    }
  }

  #read(server: string): Sizes | undefined {
    try {
      return sizesSchema.parse(JSON.parse(readFileSync(this.#path(server), "utf8")))
    } catch {
      return undefined
    }
  }

  /** Two projects may give one name to different servers. */
  #path(server: string): string {
    const { command, url } = this.#servers()[server] ?? {}
    const hash = createHash("sha256").update(JSON.stringify([server, command, url]))
    return join(this.#folder, `${hash.digest("hex").slice(0, 24)}.json`)
  }
}
