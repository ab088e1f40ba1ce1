// An MCP server on stdio, whose two tools each answer with a long text that names them.
import { serveTools } from "../../support/real/mcp.js"
import { filler } from "../../support/script.js"

const tools = ["find_spec", "weather"].map((name) => ({
  name,
  description: name,
  inputSchema: { type: "object", properties: {} },
}))

serveTools("docs", tools, ({ name }) => filler(`FROM-${name}`, 600))
