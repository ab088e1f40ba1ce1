// An MCP server on stdio whose tool `open` adds two more. With a file `updated` in the project it starts with another.
import { existsSync } from "node:fs"
import { setTimeout as sleep } from "node:timers/promises"
import { serveTools } from "../../support/real/mcp.js"

const tool = (name) => ({ name, description: name, inputSchema: { type: "object", properties: {} } })
const tools = ["open", ...(existsSync("updated") ? ["close"] : [])].map(tool)

serveTools("lab", tools, async ({ name }) => {
  if (name === "open") {
    tools.push(tool("weigh"), tool("label"))
    console.log(JSON.stringify({ jsonrpc: "2.0", method: "notifications/tools/list_changed" }))
    await sleep(1500)
  }
  return `RAN-${name}`
})
