// The user's own opencode, run as a private server for as long as a report takes.
// One server reads every session in the time that `opencode export` needs to start for a single one.
import type { ChildProcess } from "node:child_process"
import { randomUUID } from "node:crypto"
import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { stripVTControlCharacters } from "node:util"
import getPort from "get-port"
import { InputError } from "../../report/options.ts"
import type { Library } from "../../report/sources.ts"
import { withTimeout } from "../../session/timeouts.ts"
import { oneLine } from "../../text/clip.ts"
import { errorMessage } from "../../text/format.ts"
import { errorText } from "../opencode1/api.ts"
import { createLibrary } from "../opencode1/library.ts"
import { createServerLibrary } from "../opencode2/library.ts"
import { idleEnvironment } from "./idle-server.ts"
import { type Environment, launch, outputOf, PATIENCE_MS, stop } from "./process.ts"

type Get = <Reply>(url: string) => Promise<Reply>

interface Dialect {
  flags(): Promise<string[]>
  /** `scratch` is a private folder that lasts as long as the server. */
  environment(password: string, command: string, scratch: string): Promise<Environment>
  library(get: Get): Library
}

const USER = "opencode"
const LOOPBACK = "127.0.0.1"

const DIALECTS: Record<string, Dialect> = {
  1: {
    // `--pure` loads none of the user's plugins. Given port 0, this host takes 4096, where the user's own belongs.
    flags: async () => ["--pure", "--port", `${await getPort({ host: LOOPBACK })}`],
    environment: async (password) => ({ OPENCODE_SERVER_USERNAME: USER, OPENCODE_SERVER_PASSWORD: password }),
    library: (get) => createLibrary((_method, url) => get(url)),
  },
  2: {
    // `--stdio` registers no background service.
    flags: async () => ["--stdio", "--port", "0"],
    environment: async (password, command, scratch) => ({
      ...(await idleEnvironment(command, scratch)),
      OPENCODE_PASSWORD: password,
    }),
    library: createServerLibrary,
  },
}

const ADDRESS = /http:\/\/127\.0\.0\.1:\d+(?=\D)/

/** Starts at the first question, so a report that asks none needs no opencode. */
export class Opencode implements Library {
  readonly #command: string
  #server?: ChildProcess
  #scratch?: string
  #library?: Promise<Library>

  constructor(command: string) {
    this.#command = command
  }

  list: Library["list"] = async (filter) => (await this.#open()).list(filter)
  load: Library["load"] = async (id, rows) => (await this.#open()).load(id, rows)
  model: Library["model"] = async (name) => (await this.#open()).model(name)

  close(): void {
    if (this.#server) stop(this.#server)
    if (this.#scratch) rmSync(this.#scratch, { recursive: true, force: true, maxRetries: 5 })
  }

  #open(): Promise<Library> {
    this.#library ??= withTimeout(PATIENCE_MS, this.#start()).catch((error: unknown) => {
      const isMissing = (error as NodeJS.ErrnoException).code === "ENOENT"
      const reason = isMissing ? "was not found. Name it with --opencode PATH" : `did not start: ${errorMessage(error)}`
      throw new InputError(`"${this.#command}" ${oneLine(stripVTControlCharacters(reason), 400)}`)
    })
    return this.#library
  }

  async #start(): Promise<Library> {
    const version = await outputOf(this.#command, ["--version"])
    const dialect = DIALECTS[/(\d+)\.\d+/.exec(version)?.[1] ?? ""]
    if (!dialect) throw new Error(`its version is "${version}", and only opencode 1 and 2 are known`)
    const password = randomUUID()
    this.#scratch = mkdtempSync(join(tmpdir(), "opencode-dcp-"))
    const env = {
      ...(await dialect.environment(password, this.#command, this.#scratch)),
      OPENCODE_DISABLE_AUTOUPDATE: "1",
    }
    this.#server = launch(this.#command, ["serve", "--hostname", LOOPBACK, ...(await dialect.flags())], { env })
    return dialect.library(getter(await addressOf(this.#server), password))
  }
}

function addressOf(server: ChildProcess): Promise<string> {
  return new Promise((resolve, reject) => {
    let output = ""
    const read = (chunk: Buffer): void => {
      output = output.slice(-1000) + chunk
      const [address] = ADDRESS.exec(output) ?? []
      if (address) resolve(address)
    }
    server.stdout?.on("data", read)
    server.stderr?.on("data", read)
    server.once("error", reject).once("close", () => reject(new Error(output)))
  })
}

const getter =
  (address: string, password: string): Get =>
  async <Reply>(url: string) => {
    const headers = { authorization: `Basic ${btoa(`${USER}:${password}`)}` }
    const response = await fetch(address + url, { headers, signal: AbortSignal.timeout(PATIENCE_MS) })
    if (response.ok) return (await response.json()) as Reply
    const reason = await response.json().then(errorText, () => response.statusText)
    throw new InputError(`opencode answered ${response.status}: ${reason}`)
  }
