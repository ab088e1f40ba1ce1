import type { PluginInput } from "@opencode-ai/plugin"
import { isRecord } from "../../text/values.ts"

export interface Rule {
  permission: string
  pattern: string
  action: "allow" | "ask" | "deny"
}

/** A session as 1.19 returns it, which is more than the plugin client's typings know. */
export interface HostSession {
  id: string
  parentID?: string
  projectID: string
  directory: string
  agent?: string
  model?: { providerID: string; id: string; variant?: string }
  title: string
  time: { created: number; updated: number }
  tokens?: unknown
  /** Rules of its own, which come after its agent's. */
  permission?: Rule[]
  /** Set while an undo is pending. */
  revert?: { messageID: string; partID?: string }
  metadata?: { dcp?: { session?: unknown } }
}

type Method = "get" | "post" | "patch" | "delete"
type Transport = Record<Method, (options: object) => Promise<{ data?: unknown; error?: unknown }>>

/** A call to the host that loaded us. Rejects on an error status. */
export type Api = <Reply = unknown>(method: Method, url: string, body?: object) => Promise<Reply>

/** By route, through the client's own transport and credentials: its typed methods lack routes and fields we need. */
export function createApi(client: PluginInput["client"]): Api {
  const transport = (client as unknown as { _client: Transport })._client
  return async <Reply>(method: Method, url: string, body?: object): Promise<Reply> => {
    const { data, error } = await transport[method]({
      url,
      body,
      // The host would otherwise compress what it sends to its own process, which slows a long history by a third.
      headers: { "accept-encoding": "identity", ...(body && { "content-type": "application/json" }) },
    })
    if (error !== undefined) throw new Error(`${method.toUpperCase()} ${url} failed: ${errorText(error)}`)
    return data as Reply
  }
}

export function errorText(error: unknown): string {
  if (!isRecord(error)) return String(error)
  return String((isRecord(error.data) && error.data.message) || error.message || error.name)
}

export async function isBusy(api: Api, ...sessionIDs: string[]): Promise<boolean> {
  const statuses = await api<Record<string, { type: string }>>("get", "/session/status")
  return sessionIDs.some((id) => (statuses[id]?.type ?? "idle") !== "idle")
}
