// A plugin for both hosts that adds its `mark` option to the system prompt, to show that it was loaded.
export default {
  id: "marker",
  server: async (_input, { mark }) => ({
    "experimental.chat.system.transform": async (_event, { system }) => {
      system[0] += mark
    },
  }),
  async setup(context) {
    await context.session?.hook?.("context", ({ system }) => {
      system.push({ type: "text", text: context.options.mark })
    })
  },
}
