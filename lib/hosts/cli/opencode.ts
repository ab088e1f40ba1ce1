// The user's own opencode, run as a private server for as long as a report takes.
// One server reads every session in the time that `opencode export` needs to start for a single one.
import { type ChildProcess, execFile, spawn } from "node:child_process"
import { randomUUID } from "node:crypto"
import { promisify, stripVTControlCharacters } from "node:util"
import { InputError } from "../../replay/options.ts"
import type { Library } from "../../replay/sources.ts"
import { withTimeout } from "../../session/timeouts.ts"
import { oneLine } from "../../text/clip.ts"
import { errorMessage } from "../../text/format.ts"
import { errorText } from "../opencode1/api.ts"
import { createLibrary } from "../opencode1/library.ts"
import { createServerLibrary } from "../opencode2/library.ts"

type Get = <Reply>(url: string) => Promise<Reply>

interface Dialect {
  flags: string[]
  credentials(password: string): Record<string, string>
  library(get: Get): Library
}

const USER = "opencode"

const DIALECTS: Record<string, Dialect> = {
  1: {
    // Loads none of the user's plugins.
    flags: ["--pure"],
    credentials: (password) => ({ OPENCODE_SERVER_USERNAME: USER, OPENCODE_SERVER_PASSWORD: password }),
    library: (get) => createLibrary((_method, url) => get(url)),
  },
  2: {
    // Registers no background service.
    flags: ["--stdio"],
    credentials: (password) => ({ OPENCODE_PASSWORD: password }),
    library: createServerLibrary,
  },
}

const ADDRESS = /http:\/\/127\.0\.0\.1:\d+(?=\D)/
const PATIENCE_MS = 120_000

/** Starts at the first question, so a report that asks none needs no opencode. */
export class Opencode implements Library {
  readonly #command: string
  #server?: ChildProcess
  #library?: Promise<Library>

  constructor(command: string) {
    this.#command = command
  }

  list: Library["list"] = async (filter) => (await this.#open()).list(filter)
  load: Library["load"] = async (id, rows) => (await this.#open()).load(id, rows)
  model: Library["model"] = async (name) => (await this.#open()).model(name)

  close(): void {
    this.#server?.kill()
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
    const { stdout: version } = await promisify(execFile)(this.#command, ["--version"], { timeout: PATIENCE_MS })
    const dialect = DIALECTS[/(\d+)\.\d+/.exec(version)?.[1] ?? ""]
    if (!dialect) throw new Error(`its version is "${version.trim()}", and only opencode 1 and 2 are known`)
    const password = randomUUID()
    this.#server = spawn(this.#command, ["serve", "--hostname", "127.0.0.1", "--port", "0", ...dialect.flags], {
      env: { ...process.env, ...dialect.credentials(password), OPENCODE_DISABLE_AUTOUPDATE: "1" },
    })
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
