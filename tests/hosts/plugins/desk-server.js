// An MCP server on stdio with three small tools, and as many more as its argument says, of about 500 tokens each.
import { createInterface } from "node:readline"

const inputSchema = { type: "object", properties: { text: { type: "string" } } }
const explanation = "It has a long explanation of its use. ".repeat(50)
const tools = [
  { name: "load_memory", description: "Recalls the team's conventions" },
  { name: "start_job", description: "Starts a deployment" },
  { name: "create_card", description: "Adds to the board" },
  ...Array.from({ length: Number(process.argv[2] ?? 0) }, (_, n) => ({
    name: `op${n}`,
    description: `Operation ${n} on cards. ${explanation}`,
  })),
].map((tool) => ({ ...tool, inputSchema }))

const METHODS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "desk", version: "1" },
  }),
  "tools/list": () => ({ tools }),
  "tools/call": ({ name, arguments: args }) => ({
    content: [{ type: "text", text: `RAN-${name} ${args?.text ?? ""}` }],
  }),
}

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line)
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result: METHODS[method]?.(params) ?? {} }))
}
