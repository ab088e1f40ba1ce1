// The host's permission prompts, answered as a user would.
import { expect } from "vitest"
import { eventually } from "./stage.js"

/** The prompts that are waiting in this session. */
export async function prompts(host, { id }) {
  const { data } = await host.api("GET", host.version === 1 ? "/permission" : `/api/session/${id}/permission`)
  return (data.data ?? data).filter(({ sessionID }) => sessionID === id)
}

/** Waits for a prompt, gives it "once", "always" or "reject", and returns it as JSON. */
export async function answerPrompt(host, session, reply, message) {
  const [prompt] = await eventually(async () => {
    const waiting = await prompts(host, session)
    expect(waiting).toHaveLength(1)
    return waiting
  })
  const { status } = await (host.version === 1
    ? host.api("POST", `/permission/${prompt.id}/reply`, { reply, message })
    : host.api("POST", `/api/session/${session.id}/permission/${prompt.id}/reply`, { decision: reply, message }))
  expect(status).toBeLessThan(300)
  return JSON.stringify(prompt)
}
