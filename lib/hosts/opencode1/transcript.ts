// Puts text before the user that the model never sees.
import { randomBytes } from "node:crypto"
import { DRAFT_PREFIX, type Handoff, type Notice } from "../../protocol.ts"
import { type Api, type HostSession, isBusy } from "./api.ts"
import type { HostMessage, Part } from "./read.ts"

const LONG_TOAST_MS = 12_000

/** `opencode run` prints only a part that has an end time. */
function reportPart(text: string): object {
  const now = Date.now()
  return { type: "text", text, ignored: true, time: { start: now, end: now }, metadata: { dcp: true } }
}

const isReport = (part: Part): boolean => part.type === "text" && part.ignored === true && part.metadata?.dcp === true

export async function toast(api: Api, { text, level }: Notice): Promise<void> {
  const duration = level === "warning" || text.includes("\n") ? LONG_TOAST_MS : 4000
  await api("post", "/tui/show-toast", { message: text, variant: level, duration })
}

/** Parts sort by id, and the host's start with the low 48 bits of the time in ms × 4096. */
const partID = (): string =>
  `prt_${BigInt.asUintN(48, BigInt(Date.now()) << 12n)
    .toString(16)
    .padStart(12, "0")}${randomBytes(7).toString("hex")}`

export const reportPartFor = (sessionID: string, messageID: string, text: string): Part =>
  ({ ...reportPart(text), id: partID(), sessionID, messageID }) as Part

/** A part on an existing message starts no turn and is no undo step. */
export async function appendToPrompt(api: Api, sessionID: string, text: string): Promise<void> {
  const [latest] = await api<HostMessage[]>("get", `/session/${sessionID}/message?limit=1`)
  if (!latest) throw new Error("the session has no message")
  const messageID = latest.info.role === "user" ? latest.info.id : latest.info.parentID
  const part = reportPartFor(sessionID, messageID, text)
  await api("patch", `/session/${sessionID}/message/${messageID}/part/${part.id}`, part)
}

export function postWithNoReply(api: Api, { id, agent, model }: HostSession, part: object): Promise<HostMessage> {
  // Whatever is left out here is reset to its default.
  const choice = model && {
    model: { providerID: model.providerID, modelID: model.id },
    variant: model.variant === "default" ? undefined : model.variant,
  }
  return api<HostMessage>("post", `/session/${id}/message`, { noReply: true, agent, ...choice, parts: [part] })
}

/** Shows a command's answer, and returns the body for the command's HTTP response. */
export async function showReport(api: Api, sessionID: string, text: string): Promise<object> {
  const path = `/session/${sessionID}`
  const [session, busy] = await Promise.all([api<HostSession>("get", path), isBusy(api, sessionID)])
  let body: object = { info: {}, parts: [reportPart(text)] }
  if (busy) {
    // A new message now would be answered by the model.
    // The prompt may be far off screen by now, so the answer is a toast too.
    await Promise.allSettled([appendToPrompt(api, sessionID, text), toast(api, { text, level: "info" })])
    return body
  }
  if (session.revert) {
    // A new message would make the pending undo final.
    await toast(api, { text, level: "info" })
  } else {
    body = await postWithNoReply(api, session, reportPart(text))
  }
  // `opencode run` waits for an idle event, which aborting an idle session publishes.
  if (await mayAbort(api, sessionID)) await api("post", `${path}/abort`)
  return body
}

/** Leaves nothing behind in the old session. */
export async function announceHandoff(api: Api, handoff: Handoff): Promise<void> {
  const { from, report } = handoff
  const properties = { command: DRAFT_PREFIX + JSON.stringify(handoff) }
  await api("post", "/tui/publish", { type: "tui.command.execute", properties })
  await api("post", "/tui/show-toast", { message: report, variant: "info", duration: LONG_TOAST_MS })
  const session = await api<HostSession>("get", `/session/${from}`)
  if (await isBusy(api, from)) return
  if (!session.revert) {
    // `opencode run` prints only what is stored, and has done so by the time that it is removed.
    const { info } = await postWithNoReply(api, session, reportPart(report))
    await api("delete", `/session/${from}/message/${info.id}`)
  }
  if (await mayAbort(api, from)) await api("post", `/session/${from}/abort`)
}

/** An abort also ends a turn that began meanwhile, and the session's background subagents. */
async function mayAbort(api: Api, sessionID: string): Promise<boolean> {
  const children = await api<HostSession[]>("get", `/session/${sessionID}/children`)
  return !(await isBusy(api, sessionID, ...children.map(({ id }) => id)))
}

/** The host titles a session only at its first message, so reports from before the first prompt make way. */
export async function clearLeadingReports(api: Api, sessionID: string): Promise<void> {
  const messages = await api<HostMessage[]>("get", `/session/${sessionID}/message?limit=20`)
  if (!messages.every(({ parts }) => parts.length > 0 && parts.every(isReport))) return
  for (const { info } of messages) await api("delete", `/session/${sessionID}/message/${info.id}`)
}

export const isReportOnly = (parts: readonly Part[]): boolean => parts.every(isReport)

/**
 * A command hook can only stop the model call by throwing, and a plain error is an HTTP 500. The host's HTTP layer
 * (Effect) takes an error of this shape for the response itself.
 */
export const handled = (body: object): Error =>
  Object.assign(new Error("dcp: command handled"), {
    "~effect/http/HttpServerResponse": "~effect/http/HttpServerResponse",
    "~effect/ErrorReporter/ignore": true,
    status: 200,
    headers: { "content-type": "application/json" },
    cookies: { cookies: {} },
    body: { _tag: "Uint8Array", body: new TextEncoder().encode(JSON.stringify(body)), contentType: "application/json" },
  })
