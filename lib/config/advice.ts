import * as z from "zod"
import { oneLine } from "../text/clip.ts"
import { nearest } from "./nearest.ts"
import { type Group, pathsIn, SETTINGS, type Setting } from "./settings.ts"

type Form = z.core.JSONSchema.JSONSchema

/** A pattern means nothing to most readers, so it is shown by whichever of these it matches. */
const PATTERN_EXAMPLES = ["80%", "provider/model"]
const YES = /^(true|yes|on|1)$/
const NO = /^(false|no|off|0)$/

const alternatives = (form: Form): Form[] => (form.anyOf ? form.anyOf.flatMap(alternatives) : [form])
const acceptedForms = (schema: z.ZodType): Form[] => alternatives(z.toJSONSchema(schema))
const enumWords = (form: Form): string[] => (form.enum ?? (form.const === undefined ? [] : [form.const])).map(String)

function describeForm(form: Form): string[] {
  const { type, minimum, pattern } = form
  if (enumWords(form).length) return enumWords(form).map((word) => `"${word}"`)
  if (type === "boolean") return ["true", "false"]
  if (type === "null") return ["null"]
  if (type !== "string") return [minimum === undefined ? "a number" : `a number from ${minimum} up`]
  const example = pattern && PATTERN_EXAMPLES.find((text) => new RegExp(pattern).test(text))
  return [example ? `a string like "${example}"` : "a string"]
}

const either = (names: string[]): string =>
  names.length > 1 ? `${names.slice(0, -1).join(", ")} or ${names.at(-1)}` : names.join("")

export const allowedValues = (schema: z.ZodType): string => either(acceptedForms(schema).flatMap(describeForm))

/** The valid value that was probably meant by an invalid one. */
function likelyValue(schema: z.ZodType, value: unknown): unknown {
  if (value === undefined) return undefined
  const text = String(value).trim().toLowerCase()
  const guesses = [
    YES.test(text) || undefined,
    NO.test(text) ? false : undefined,
    nearest(text, acceptedForms(schema).flatMap(enumWords)),
  ]
  return guesses.find((guess) => guess !== undefined && schema.safeParse(guess).success)
}

/** A sentence to append, or nothing when there is no likely fix. */
export function valueAdvice(schema: z.ZodType, value: unknown): string {
  const likely = likelyValue(schema, value)
  if (likely === undefined) return ""
  const dropsQuotes = typeof value === "string" && typeof likely !== "string"
  return ` Write ${JSON.stringify(likely)}${dropsQuotes ? " without quotes" : ""}.`
}

/** How a list, map or group is written, with the user's own value in place where it fits. */
export function allowedShape(setting: Setting, value: unknown): string {
  if (setting.kind === "list") return `a list, like ["${typeof value === "string" ? oneLine(value, 40) : "…"}"]`
  if (setting.kind === "scopes") return `an object, like { "${setting.example}": { "enabled": false } }`
  if (setting.kind !== "group") return 'an object, like { "provider/model": … }'
  const [key] = setting.members.keys()
  return `an object, like { "${key}": ${key === "enabled" && typeof value === "boolean" ? value : "…"} }`
}

const nested = (path: string[]): string =>
  path.reduceRight((inner, key) => `"${key}": ${inner === "…" ? inner : `{ ${inner} }`}`, "…")

function describePlace(path: string[]): string {
  return path.length > 1 ? `in "${path.slice(0, -1).join(".")}"` : "at the top level"
}

/** What to do about a key that `group` does not have. */
export function keyAdvice(key: string, group: Group): string {
  const siblings = [...group.members.keys()]
  const everywhere = [...pathsIn(group), ...pathsIn(SETTINGS)]
  const dotted = key.includes(".") && everywhere.find((path) => path.join(".") === key)
  if (dotted) return `Write it as ${nested(dotted)}.`

  const placesWithKey = (name?: string): string[] =>
    pathsIn(SETTINGS).flatMap((path) => (path.at(-1) === name ? [describePlace(path)] : []))
  if (placesWithKey(key).length) return `It belongs ${either(placesWithKey(key))}.`

  const sibling = nearest(key, siblings)
  if (sibling) return `Did you mean "${sibling}"?`
  const stranger = nearest(
    key,
    everywhere.flatMap((path) => path.slice(-1)),
  )
  return stranger
    ? `Did you mean "${stranger}" ${either(placesWithKey(stranger))}?`
    : `The keys here are ${siblings.join(", ")}.`
}
