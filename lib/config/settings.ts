import * as z from "zod"
import { configSchema } from "./schema.ts"

/** The schema as a plain tree. For a list or a map, `accepts` checks one item. */
export type Setting = Group | Leaf | Scopes
export type Group = { kind: "group"; members: Map<string, Setting> }
export type Leaf = { kind: "value" | "list" | "map"; accepts: z.ZodType }
/** `models` or `agents`: under each name, the settings again. */
export type Scopes = { kind: "scopes"; example: string }

function toSetting(schema: z.core.$ZodType): Setting {
  if (schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault) return toSetting(schema.unwrap())
  if (schema instanceof z.ZodObject) return toGroup(schema)
  if (schema instanceof z.ZodArray) return { kind: "list", accepts: schema.element as z.ZodType }
  if (schema instanceof z.ZodRecord) return { kind: "map", accepts: schema.valueType as z.ZodType }
  return { kind: "value", accepts: schema as z.ZodType }
}

function toGroup({ shape }: z.ZodObject): Group {
  return { kind: "group", members: new Map(Object.entries(shape).map(([key, member]) => [key, toSetting(member)])) }
}

export const SETTINGS: Group = toGroup(configSchema)
SETTINGS.members.set("models", { kind: "scopes", example: "provider/model" })
SETTINGS.members.set("agents", { kind: "scopes", example: "plan" })

/** These decide what is registered with the host and how calls are read, which is settled once, as it starts. */
export const FIXED_AT_START = [
  "commands.enabled",
  "compress.mode",
  "compress.permission",
  "experimental.allowSubAgents",
  "toolActions",
]

/** These cannot differ by model or by agent. */
export const GLOBAL_ONLY = new Set([...FIXED_AT_START, "debug", "experimental", "models", "agents"])

/** The path of every group and setting under `group`. */
export const pathsIn = (group: Group): string[][] =>
  [...group.members].flatMap(([key, member]) => [
    [key],
    ...(member.kind === "group" ? pathsIn(member).map((path) => [key, ...path]) : []),
  ])

/** Keys of @tarquinen/opencode-dcp that are accepted and do nothing here, each with the reason. */
export const INERT_KEYS: ReadonlyMap<string, string> = new Map([
  ["strategies.fileRecords", "retired, since a file now stays with its edits"],
  ["autoUpdate", "this plugin never updates itself"],
  ["showUpdateToasts", "this plugin never checks for updates"],
  ["compress.flatSchema", "the compress tool accepts flat and nested arguments alike"],
])
