// An opencode 1 plugin that adds the MCP servers in its options to the config.
export default {
  id: "adds-servers",
  server: async (_input, servers) => ({
    config: async (config) => {
      config.mcp = { ...config.mcp, ...servers }
    },
  }),
}
