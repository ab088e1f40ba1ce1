// The plugin, on a host whose API fails or hangs while a file in the project says so.
import { existsSync, readFileSync } from "node:fs"
import plugin from "../../../index.ts"

function unreliable(target, names) {
  const wrapped = names.map((name) => [
    name,
    (...input) => {
      if (!existsSync("api")) return target[name](...input)
      return readFileSync("api", "utf8") === "hangs" ? new Promise(() => {}) : Promise.reject(new Error("made to fail"))
    },
  ])
  return { ...target, ...Object.fromEntries(wrapped) }
}

export default {
  id: plugin.id,
  server: ({ client, ...input }, options) =>
    plugin.server(
      { ...input, client: { _client: unreliable(client._client, ["get", "post", "patch", "delete"]) } },
      options,
    ),
  setup: (context) =>
    context.session?.hook &&
    plugin.setup({
      ...context,
      session: unreliable(context.session, ["get", "context"]),
      model: unreliable(context.model, ["list"]),
    }),
}
