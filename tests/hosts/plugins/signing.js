// A provider's own plugin on opencode 2, as Copilot's is: it signs each request and marks who began it.
export default {
  id: "signing",
  async setup({ session }) {
    await session.hook("model.request", async ({ sessionID, kind, headers }) => {
      const { parentID } = await session.get({ sessionID })
      headers["x-initiator"] = parentID || kind === "title" || kind === "compaction" ? "agent" : "user"
    })
    await session.hook("http.request", ({ request }) => request.headers.set("x-signature", "signed"))
  },
}
