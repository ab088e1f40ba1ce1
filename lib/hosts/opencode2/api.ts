import type { Plugin } from "@opencode/plugin"

export type PluginContext = Plugin.Context

export type StoredSession = Awaited<ReturnType<PluginContext["session"]["get"]>>

type SessionID = Parameters<PluginContext["session"]["get"]>[0]["sessionID"]
export const sessionRef = (id: string): { sessionID: SessionID } => ({ sessionID: id as SessionID })
