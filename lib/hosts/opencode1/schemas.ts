// No hook of this host shows an MCP tool's schema. The one place that has it is the body of a request to the provider.

import { estimateTokens } from "../../conversation/tokens.ts"
import { isRecord } from "../../text/values.ts"
import type { Sizes } from "./mcp-sizes.ts"

/** Long enough for a login to be renewed between the host's choice of tools and its request. */
const WAIT_MS = 10_000

/**
 * Reads these tools off the next request that has any of them, and changes nothing of it. It wraps the process's `fetch`
 * until then, since one set in a provider's options would replace that of a login. A request that goes another way, as
 * over a WebSocket, is not seen.
 */
export function readNextRequest(names: ReadonlySet<string>, take: (tools: Sizes) => void): void {
  const original = globalThis.fetch
  let isWaiting = true
  const stop = (): void => {
    isWaiting = false
    if (globalThis.fetch === watching) globalThis.fetch = original
  }
  const watching: typeof fetch = new Proxy(original, {
    apply(send, self, args: Parameters<typeof fetch>) {
      const tools = isWaiting ? toolsIn(args[1]?.body, names) : {}
      if (Object.keys(tools).length) {
        stop()
        take(tools)
      }
      return Reflect.apply(send, self, args)
    },
  })
  globalThis.fetch = watching
  setTimeout(stop, WAIT_MS).unref()
}

/** Every wire format has an object with a tool's name, its description and its schema. */
function toolsIn(body: unknown, names: ReadonlySet<string>): Sizes {
  const tools: Sizes = {}
  try {
    JSON.parse(typeof body === "string" ? body : "", (_key, value: unknown) => {
      const { name, description } = isRecord(value) ? value : {}
      if (typeof name === "string" && names.has(name) && typeof description === "string")
        tools[name] = { tokens: estimateTokens(JSON.stringify(value)), description }
      return value
    })
  } catch {
    // It is no request to a model.
  }
  return tools
}
