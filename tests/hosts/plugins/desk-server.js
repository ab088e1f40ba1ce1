// An MCP server on stdio with three small tools, and as many more as its argument says, of about 500 tokens each.
import { serveTools } from "../../support/real/mcp.js"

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

serveTools("desk", tools, ({ name, arguments: args }) =>
  args?.text?.startsWith("fail: ") ? new Error(args.text.slice(6)) : `RAN-${name} ${args?.text ?? ""}`,
)
