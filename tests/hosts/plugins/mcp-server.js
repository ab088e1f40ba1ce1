// An MCP server on stdio, whose two tools each answer with a long text that names them.
import { createInterface } from "node:readline"
import { filler } from "../../support/script.js"

const tools = ["find_spec", "weather"].map((name) => ({
  name,
  description: name,
  inputSchema: { type: "object", properties: {} },
}))

const METHODS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "docs", version: "1" },
  }),
  "tools/list": () => ({ tools }),
  "tools/call": ({ name }) => ({ content: [{ type: "text", text: filler(`FROM-${name}`, 600) }] }),
}

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line)
  const answer =
    method in METHODS ? { result: METHODS[method](params) } : { error: { code: -32601, message: "no such method" } }
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }))
}
