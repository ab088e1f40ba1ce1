// Another plugin: it edits the user's text in place, and appends a message of its own to every request.
let serial = 0

export default {
  id: "meddler",
  server: async (_input, { malformed } = {}) => ({
    "experimental.chat.messages.transform": async (_event, { messages }) => {
      for (const part of messages.flatMap(({ parts }) => parts)) {
        if (part.type === "text") part.text = part.text.replace("ASK-", "EDITED ASK-")
      }
      const { info } = messages.findLast((message) => message.info.role === "user")
      const own = { ...info, id: `msg_meddler${++serial}`, time: { created: Date.now() } }
      messages.push({ info: own, parts: [{ type: "text", text: "APPENDED" }] })
      if (malformed)
        messages.push({ info: own }, null, { info: { ...own, id: "msg_odd" }, parts: [null, { type: "tool" }] })
    },
  }),
  async setup(context) {
    for (const hook of ["context", "compaction"]) {
      await context.session?.hook?.(hook, ({ messages }) => {
        for (const part of messages.flatMap(({ content }) => content)) {
          if (part.type === "text") part.text = part.text.replace("ASK-", "EDITED ASK-")
        }
        messages.push({ role: "user", content: [{ type: "text", text: "APPENDED" }] })
        if (context.options.malformed) messages.push({ role: "user" }, null)
      })
    }
  },
}
