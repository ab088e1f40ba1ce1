// The config format and routes of opencode 2.x.
import { statSync } from "node:fs"
import { join } from "node:path"
import { pathToFileURL } from "node:url"

// Built-in plugins that use the network. The ollama, lmstudio and vllm providers poll local ports unasked.
const ONLINE = ["provider.*", "websearch.*", "models.dev", "wellknown", "warming", "tool.webfetch", "tool.websearch"]

const prices = ({ input, output, cache_read = 0, cache_write = 0 }) => ({
  input,
  output,
  cache: { read: cache_read, write: cache_write },
})

const modelEntry = ({ window, output, input, cost, settings }) => ({
  capabilities: { tools: true, input: ["text", "image", "pdf"], output: ["text"] },
  limit: { context: window, output, input },
  cost: cost.context_over_200k
    ? [prices(cost), { ...prices(cost.context_over_200k), tier: { type: "context", size: 200_000 } }]
    : prices(cost),
  settings,
})

/** This host loads only folders, so a plugin that is a single file gets a package around it. */
function asPackage({ path, options }, index, configDir) {
  if (statSync(path).isDirectory()) return { entry: { package: path, options } }
  const folder = `wrapped-${index}`
  return {
    entry: { package: join(configDir, folder), options },
    files: {
      [`${folder}/package.json`]: { name: folder, type: "module", exports: { ".": "./index.js" } },
      [`${folder}/index.js`]: `export { default } from ${JSON.stringify(pathToFileURL(path))}`,
    },
  }
}

function configFiles({ configDir, provider, wire, modelID, models, plugins, config }) {
  const packages = plugins.map((plugin, index) => asPackage(plugin, index, configDir))
  const mock = {
    package: wire.packages[2],
    settings: { baseURL: provider.url, apiKey: "none" },
    models: Object.fromEntries(Object.entries(models).map(([id, model]) => [id, modelEntry(model)])),
  }
  return {
    ...Object.assign({}, ...packages.map(({ files }) => files)),
    "opencode.json": {
      model: `mock/${modelID}`,
      update: "disable",
      share: "disabled",
      snapshots: false,
      lsp: false,
      formatter: false,
      permissions: [{ action: "*", resource: "*", effect: "allow" }],
      policies: [
        { action: "provider.use", resource: "*", effect: "deny" },
        { action: "provider.use", resource: "mock", effect: "allow" },
      ],
      providers: { mock },
      ...config,
      plugins: [
        ...ONLINE.map((name) => `-opencode.${name}`),
        ...packages.map(({ entry }) => entry),
        ...(config.plugins ?? []),
      ],
    },
  }
}

async function createSession({ host, must }) {
  const model = { providerID: "mock", id: host.modelID }
  return (await must("POST", "/api/session", { title: "rig", model, location: { directory: host.project } })).data.id
}

function sessionRoutes({ host, must, id }) {
  const base = `/api/session/${id}`

  // Prompts, commands and compactions are only queued by their own request.
  async function settled(queued) {
    const reply = await queued
    await must("POST", `/api/experimental/session/${id}/wait`)
    return reply
  }

  async function messages() {
    const all = []
    for (let query = "order=asc"; query; ) {
      const { data, cursor } = await must("GET", `${base}/message?limit=200&${query}`)
      all.push(...data)
      query = data.length && cursor.next && `cursor=${encodeURIComponent(cursor.next)}`
    }
    return all
  }

  return {
    prompt: ({ text, files }) =>
      settled(must("POST", `${base}/prompt`, { text, files: files?.map(({ url }) => ({ uri: url })) })),
    async use({ model, agent }) {
      if (model) await must("POST", `${base}/model`, { model: { providerID: "mock", id: model } })
      if (agent) await must("POST", `${base}/agent`, { agent })
    },
    command: (name, text = "") => settled(host.api("POST", `${base}/command`, { name, text })),
    compact: () => settled(host.api("POST", `${base}/compact`, {})),
    // Staged, as in 1.x: the next prompt makes it final.
    revert: (messageID) => host.api("POST", `${base}/revert/stage`, { messageID }),
    fork: async (before) => (await must("POST", `${base}/fork`, { before })).data.id,
    abort: () => must("POST", `${base}/interrupt`),
    remove: () => must("DELETE", base),
    messages,
    userMessageIDs: async () => (await messages()).filter(({ type }) => type === "user").map((message) => message.id),
  }
}

export const opencode2 = {
  version: 2,
  facts: { shell: "shell", pathKey: "path", subagentTool: "subagent" },
  binary: { packagePrefix: "@opencode/cli", override: "OPENCODE2_BIN" },
  // With --stdio it registers no background service, and exits when its stdin closes.
  serve: ["serve", "--stdio"],
  disabled: ["AUTOUPDATE", "MODELS_FETCH", "FREE_MODELS", "CLAUDE_CODE", "FILEWATCHER", "FFF"],
  passwordVariable: "OPENCODE_PASSWORD",
  needsPassword: true,
  configFiles,
  createSession,
  sessionRoutes,
}
