// What both hosts share. A dialect (opencode-1.js, opencode-2.js) supplies the config format and the routes.
import { randomUUID } from "node:crypto"
import { delimiter, resolve } from "node:path"
import { fileURLToPath } from "node:url"
import { findBinary } from "./binary.js"
import { makeHome, removeHome, writeFiles } from "./home.js"
import { startProvider } from "./provider.js"
import { callServer, startServer } from "./server.js"
import { openSession } from "./session.js"
import { WIRES } from "./wires/index.js"

const CHECKOUT = fileURLToPath(new URL("../../..", import.meta.url))
const PRICES = { input: 3, output: 15, cache_read: 0.3, cache_write: 3.75 }

/**
 * @typedef {string | URL | [string | URL, object]} Plugin A folder or file (path or `file:` URL), alone or with its options.
 *
 * @typedef {object} Model
 * @property {number} [window] With `input` and `output`, its limits.
 * @property {object} [cost] `{ input, output, cache_read, cache_write }`, and the same again in `context_over_200k`.
 * @property {number} [tokenRatio] Tokens that the provider counts for every four characters.
 * @property {object} [settings] For opencode 2: the model's own provider settings.
 * @property {boolean} [alternates] Its server refuses a request unless user and assistant take turns.
 * @property {number} [maxBytes] Its server refuses a larger request.
 * @property {number} [maxImages] Its server refuses a request with more, and marks it `tooManyImages`.
 *
 * @typedef {object} Options
 * @property {Plugin} [plugin] The plugin under test: this checkout unless told, or "none".
 * @property {Plugin[]} [before] Plugins loaded before it.
 * @property {Plugin[]} [after] Plugins loaded after it.
 * @property {object | string | Buffer} [dcp] The value, text or bytes of the user's dcp.jsonc.
 * @property {object} [config] Top-level keys of opencode.json, in the host's own format.
 * @property {"compatible" | "anthropic" | "responses" | "gemini"} [wire] The provider's format.
 * @property {boolean} [lenient] Marks invalid requests, but answers them.
 * @property {string} [modelID] The default model. Each wire has its own; the compatible one's is "m".
 * @property {number} [window] The context window of every model that does not give its own.
 * @property {Record<string, Model>} [models] By id.
 * @property {object} [files] Written to the project before the start, by relative path.
 * @property {object} [userFiles] Likewise, to the user's config folder.
 * @property {object} [env] More environment variables for the server.
 * @property {string} [password] The server's password. opencode 2 always has one.
 */

/** @param {Options} options */
export async function startHost(dialect, options = {}) {
  const wire = WIRES[options.wire ?? "compatible"]
  const { modelID = wire.defaultModel, window = 200_000, lenient, dcp = {}, config = {}, files = {} } = options
  const binary = findBinary(dialect.binary)
  const password = options.password ?? (dialect.needsPassword ? randomUUID() : undefined)
  const models = Object.fromEntries(
    Object.entries({ [modelID]: {}, ...options.models }).map(([id, model]) => [
      id,
      { window, output: 4000, cost: PRICES, ...model },
    ]),
  )
  const provider = await startProvider({ wire, models, lenient })
  const folders = makeHome()
  const { home, project, configDir } = folders
  writeFiles(project, files)
  writeFiles(configDir, {
    "dcp.jsonc": dcp,
    ...options.userFiles,
    ...dialect.configFiles({ configDir, provider, wire, modelID, models, plugins: pluginsOf(options), config }),
  })
  const env = {
    PATH: [folders.binDir, process.env.PATH].join(delimiter),
    NODE_EXTRA_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS,
    HOME: home,
    TMPDIR: home,
    ...Object.fromEntries(dialect.disabled.map((name) => [`OPENCODE_DISABLE_${name}`, "1"])),
    ...(password && { [dialect.passwordVariable]: password }),
    ...dialect.env?.(folders),
    ...options.env,
  }

  const shared = { ...dialect.facts, ...folders, version: dialect.version, binary, provider, modelID, env }
  const stops = []

  async function serve() {
    let server
    const host = { ...shared, log: "", sibling: serve }
    const stop = async () => server?.kill()
    const onLog = (chunk) => {
      host.log += chunk
    }
    stops.push(stop)
    host.api = (method, path, body) => callServer(host.url + path, { method, body, password })
    host.session = (id) => openSession(host, dialect, id)
    host.restart = async () => {
      await stop()
      server = await startServer({ binary, args: dialect.serve, cwd: project, env, onLog })
      Object.assign(host, { url: server.url, pid: server.pid })
    }
    // A sibling's close ends only its own process; the first host's ends everything.
    host.close = stop
    await host.restart()
    return host
  }

  async function close() {
    await Promise.all(stops.map((stop) => stop()))
    provider.close()
    removeHome(home)
  }

  try {
    return Object.assign(await serve(), { close })
  } catch (error) {
    await close()
    throw error
  }
}

function pluginsOf({ plugin = process.env.PLUGIN ?? CHECKOUT, before = [], after = [] }) {
  return [...before, ...(plugin === "none" ? [] : [plugin]), ...after].map((entry) => {
    const [place, options] = [entry].flat()
    return { path: String(place).startsWith("file:") ? fileURLToPath(place) : resolve(place), options }
  })
}
