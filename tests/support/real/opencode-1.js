// The config format and routes of opencode 1.x.
import { join } from "node:path"
import { pathToFileURL } from "node:url"

// With these files the config folder looks installed, so the host fetches nothing into it.
const dependencies = { "@opencode-ai/plugin": "*" }
const INSTALLED = {
  "package.json": { dependencies },
  "package-lock.json": { packages: { "": { dependencies } } },
  "node_modules/.keep": "",
}

const modelEntry = ({ window, output, input, cost }) => ({
  tool_call: true,
  reasoning: true,
  modalities: { input: ["text", "image", "pdf"], output: ["text"] },
  limit: { context: window, output, input },
  cost,
})

function pluginEntry({ path, options }) {
  const url = pathToFileURL(path).href
  return options ? [url, options] : url
}

/** This host takes price tiers only from its catalogue, and not from a user's config. */
function catalogue(models) {
  const tiered = Object.entries(models).filter(([, { cost }]) => cost.context_over_200k)
  const entry = (id, model) => ({ id, name: id, release_date: "", temperature: true, ...modelEntry(model) })
  const listed = Object.fromEntries(tiered.map(([id, model]) => [id, entry(id, model)]))
  return { mock: { id: "mock", name: "mock", env: [], models: listed } }
}

function configFiles({ provider, wire, modelID, models, plugins, config }) {
  const listed = catalogue(models)
  const unlisted = Object.entries(models).filter(([id]) => !listed.mock.models[id])
  const mock = {
    npm: wire.packages[1],
    options: { baseURL: provider.url, apiKey: "none" },
    models: Object.fromEntries(unlisted.map(([id, model]) => [id, modelEntry(model)])),
  }
  return {
    ...INSTALLED,
    "catalogue.json": listed,
    "opencode.json": {
      model: `mock/${modelID}`,
      enabled_providers: ["mock"],
      share: "disabled",
      snapshot: false,
      lsp: false,
      formatter: false,
      permission: { bash: "allow", edit: "allow", external_directory: "allow", doom_loop: "allow" },
      plugin: plugins.map(pluginEntry),
      provider: { mock },
      ...config,
    },
  }
}

const isPrompt = ({ info, parts }) =>
  info.role === "user" && parts.some((part) => part.type === "text" && !part.ignored && !part.synthetic)

function sessionRoutes({ host, must, id }) {
  const base = `/session/${id}`
  const model = { providerID: "mock", modelID: host.modelID }
  let agent
  const messages = () => must("GET", `${base}/message`)
  return {
    prompt: ({ text, files = [] }) =>
      must("POST", `${base}/message`, {
        model,
        agent,
        parts: [{ type: "text", text }, ...files.map((file) => ({ type: "file", ...file }))],
      }),
    async use(choice) {
      model.modelID = choice.model ?? model.modelID
      agent = choice.agent ?? agent
    },
    command: (command, args = "") =>
      host.api("POST", `${base}/command`, { command, arguments: args, agent, model: `mock/${model.modelID}` }),
    compact: () => host.api("POST", `${base}/summarize`, model),
    revert: (messageID) => host.api("POST", `${base}/revert`, { messageID }),
    fork: async (messageID) => (await must("POST", `${base}/fork`, { messageID })).id,
    abort: () => must("POST", `${base}/abort`),
    remove: () => must("DELETE", base),
    messages,
    userMessageIDs: async () => (await messages()).filter(isPrompt).map(({ info }) => info.id),
  }
}

export const opencode1 = {
  version: 1,
  facts: { shell: "bash", pathKey: "filePath", subagentTool: "task" },
  binary: { packagePrefix: "opencode", override: "OPENCODE_BIN" },
  serve: ["serve"],
  disabled: ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "CLAUDE_CODE", "EXTERNAL_SKILLS", "FFF"],
  // In place of the built-in catalogue, which takes seconds to read.
  env: ({ configDir }) => ({ OPENCODE_MODELS_PATH: join(configDir, "catalogue.json") }),
  passwordVariable: "OPENCODE_SERVER_PASSWORD",
  configFiles,
  createSession: async ({ must }) => (await must("POST", "/session", { title: "rig" })).id,
  sessionRoutes,
}
