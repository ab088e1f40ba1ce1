// One session, driven the same way on either host.

/** Opens the session with this id, or a new one. */
export async function openSession(host, dialect, existing) {
  const { provider } = host
  const must = async (method, path, body) => {
    const { status, data } = await host.api(method, path, body)
    if (status >= 300) throw new Error(`${path} failed with ${status}: ${JSON.stringify(data).slice(0, 300)}`)
    return data
  }
  const id = existing ?? (await dialect.createSession({ host, must }))
  const { prompt, fork, ...routes } = dialect.sessionRoutes({ host, must, id })
  const sent = () => provider.requests.filter((request) => request.session === id && request.main)
  if (!provider.scripts.has(id)) provider.scripts.set(id, [])

  return {
    ...routes,
    id,
    /** This session's requests to its own model, without titles, summaries and subagents. */
    sent,
    /** One user turn, as text or `{ text, files: [{ url, mime }] }`; `steps` are the model's replies. Returns its last request. */
    async say(message, ...steps) {
      provider.scripts.set(id, steps)
      await prompt(typeof message === "string" ? { text: message } : message)
      return sent().at(-1)
    },
    /** A copy of the history before this message, or of all of it. */
    fork: async (messageID) => openSession(host, dialect, await fork(messageID)),
  }
}
