import * as z from "zod"
import { configSchema } from "./schema.ts"

/** The schema as a plain tree. For a list or a map, `accepts` checks one item. */
export type Setting = Group | Leaf
export type Group = { kind: "group"; members: Map<string, Setting> }
export type Leaf = { kind: "value" | "list" | "map"; accepts: z.ZodType }

function settingOf(schema: z.core.$ZodType): Setting {
  if (schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault) return settingOf(schema.unwrap())
  if (schema instanceof z.ZodObject) return groupOf(schema)
  if (schema instanceof z.ZodArray) return { kind: "list", accepts: schema.element as z.ZodType }
  if (schema instanceof z.ZodRecord) return { kind: "map", accepts: schema.valueType as z.ZodType }
  return { kind: "value", accepts: schema as z.ZodType }
}

function groupOf({ shape }: z.ZodObject): Group {
  return { kind: "group", members: new Map(Object.entries(shape).map(([key, member]) => [key, settingOf(member)])) }
}

export const SETTINGS: Group = groupOf(configSchema)

/** The path of every group and setting under `group`. */
export const pathsIn = (group: Group): string[][] =>
  [...group.members].flatMap(([key, member]) => [
    [key],
    ...(member.kind === "group" ? pathsIn(member).map((path) => [key, ...path]) : []),
  ])

/** Keys of @tarquinen/opencode-dcp that are accepted and do nothing here, each with the reason. */
export const INERT_KEYS: ReadonlyMap<string, string> = new Map([
  ["autoUpdate", "this plugin never updates itself"],
  ["showUpdateToasts", "this plugin never checks for updates"],
  ["compress.flatSchema", "the compress tool accepts flat and nested arguments alike"],
])
