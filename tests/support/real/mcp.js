import { createInterface } from "node:readline"

/** Serves these tools over MCP on stdio. `answer` gives the text of a call's result, or an `Error` for one that fails. */
export function serveTools(name, tools, answer) {
  const methods = {
    initialize: ({ protocolVersion }) => ({
      protocolVersion,
      capabilities: { tools: { listChanged: true } },
      serverInfo: { name, version: "1" },
    }),
    "tools/list": () => ({ tools }),
    "tools/call": async (call) => {
      const result = await answer(call)
      return { isError: result instanceof Error, content: [{ type: "text", text: result.message ?? result }] }
    },
  }
  // A call may wait for the host, which asks for the list meanwhile.
  createInterface({ input: process.stdin }).on("line", async (line) => {
    const { id, method, params } = JSON.parse(line)
    const reply =
      method in methods
        ? { result: await methods[method](params) }
        : { error: { code: -32601, message: "no such method" } }
    if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...reply }))
  })
}
