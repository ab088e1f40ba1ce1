// Run as a program, under Node or Bun: puts one request through the opencode 1 plugin at the given URL, on a host
// that answers lookups and rejects all else, toasts included. Prints what was rejected and what the model would be sent.
const { default: plugin } = await import(process.argv[2])

const sessionID = "ses_1"
const LOOKUPS = {
  [`/session/${sessionID}`]: { id: sessionID, time: { created: 1 } },
  "/config/providers": { providers: [] },
}
const get = async ({ url }) => ({ data: LOOKUPS[url] ?? [] })

const rejected = []
async function reject({ url }) {
  rejected.push(url)
  throw new Error("no terminal is attached")
}
const client = { _client: { get, post: reject, patch: reject, delete: reject } }

// A setting that does not exist makes the plugin warn with a toast.
const hooks = await plugin.server({ client, directory: process.cwd(), worktree: process.cwd() }, { noSuchSetting: 1 })
await hooks.config({})

const model = { providerID: "mock", modelID: "m" }
const messages = [
  {
    info: { id: "msg_1", sessionID, role: "user", agent: "build", model, time: { created: 1 } },
    parts: [{ id: "prt_1", sessionID, messageID: "msg_1", type: "text", text: "Hello" }],
  },
]
await hooks["experimental.chat.messages.transform"]({}, { messages })

// Last of all, so that a rejection left unhandled ends the program first.
process.once("beforeExit", () => {
  const sent = messages.flatMap(({ parts }) => parts.map(({ text }) => text)).join("\n")
  console.log(JSON.stringify({ bun: "bun" in process.versions, tools: Object.keys(hooks.tool), rejected, sent }))
})
