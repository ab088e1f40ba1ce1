import type { EstimatedTokens } from "./tokens.ts"

export interface McpTool {
  /** As the model calls it, with its server's prefix. */
  name: string
  server: string
  /** Of its description and schema. Unset where the host has not let us tell, and then it is always sent. */
  tokens?: EstimatedTokens
  description?: string
  /** The host itself keeps its schema out of the request. */
  hostDefers?: boolean
}

/** The tools that the host would give one request. */
export interface HostTools {
  mcp: readonly McpTool[]
  /** The names of all others. */
  others: readonly string[]
  /** Stands for what the host knows of a change to its MCP tools that their names do not show. */
  version: string
}

/** As both hosts write a server's name in its tools' names. */
export const toolPrefix = (server: string): string => `${server.replace(/[^\w-]/g, "_")}_`
