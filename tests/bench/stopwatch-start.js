// An opencode plugin, loaded just before the one being timed. The message list carries the time to stopwatch-stop.js.
export default {
  id: "stopwatch-start",
  server: async () => ({
    "experimental.chat.messages.transform": async (_input, { messages }) => {
      messages.started = performance.now()
    },
  }),
}
