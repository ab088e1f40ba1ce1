// An opencode plugin that stands in for every recorded tool, so that a replay executes nothing.
import { readFileSync } from "node:fs"
import { join } from "node:path"
import type { RawCall } from "../lib/conversation/call.ts"

export default {
  id: "recorded-tools",
  async server({ directory }: { directory: string }, { file, tools }: { file: string; tools: string[] }) {
    const standIn = {
      // As long as a built-in tool's, so that the request is of a real size.
      description: "Returns a recorded result. ".repeat(70),
      args: {},
      async execute(_args: unknown, { callID }: { callID: string }): Promise<string> {
        const results: RawCall[] = JSON.parse(readFileSync(join(directory, file), "utf8"))
        const result = results.find(({ id }) => id === callID)
        if (!result || result.failed) throw new Error(result?.output ?? `${callID} was not recorded`)
        return result.output
      },
    }
    const names = new Set(["bash", "read", ...tools])
    return { tool: Object.fromEntries([...names].map((name) => [name, standIn])) }
  },
}
