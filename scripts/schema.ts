// Renders the two files that are generated from the settings schema. `npm run schema` writes them.
import { execFileSync } from "node:child_process"
import { createRequire } from "node:module"
import { z } from "zod"
import { configSchema } from "../lib/config/schema.ts"
import { GLOBAL_ONLY, INERT_KEYS } from "../lib/config/settings.ts"

type Form = z.core.JSONSchema.JSONSchema

const BIOME = createRequire(import.meta.url).resolve("@biomejs/biome/bin/biome")

const format = (name: string, input: string): string =>
  execFileSync(process.execPath, [BIOME, "format", `--stdin-file-path=${name}`], { input, encoding: "utf8" })

const jsonSchema = (): Form => z.toJSONSchema(configSchema, { io: "input", target: "draft-7" })

const membersOf = (group: Form): [string, Form][] => Object.entries(group.properties ?? {}) as [string, Form][]

const readEntries = (group: Form): string[] =>
  membersOf(group).map(([key, form]) =>
    form.properties
      ? `"${key}": {\n${readEntries(form).join(",\n")}\n}`
      : `// ${form.description}\n"${key}": ${JSON.stringify(form.default)}`,
  )

export function renderDefaults(): string {
  const header = "// Every setting at its default. Copy the ones you want to change; lists add to these defaults."
  const entries = ['"$schema": "./dcp.schema.json"', ...readEntries(jsonSchema())]
  return format("dcp.config.jsonc", `${header}\n{\n${entries.join(",\n")}\n}`)
}

/** Any setting may be null, which inherits. */
function orNull(form: Form): Form {
  if (form.anyOf) {
    const isNullable = form.anyOf.some(({ type }) => type === "null")
    return isNullable ? form : { ...form, anyOf: [...form.anyOf, { type: "null" }] }
  }
  return { ...form, type: [form.type, "null"], ...(form.enum && { enum: [...form.enum, null] }) } as Form
}

function forEditors(group: Form, prefix: string): Form {
  const settings = membersOf(group).map(([key, form]) => [
    key,
    orNull(form.properties ? forEditors(form, `${prefix}${key}.`) : form),
  ])
  const inert = [...INERT_KEYS]
    .filter(([path]) => path.slice(0, path.lastIndexOf(".") + 1) === prefix)
    .map(([path, reason]) => [
      path.slice(prefix.length),
      { description: `Has no effect: ${reason}.`, deprecated: true },
    ])
  return { ...group, properties: Object.fromEntries([...settings, ...inert]) }
}

/** The settings that a model or an agent may have. */
function forScopes(group: Form, prefix: string): Form {
  const settings = membersOf(group)
    .filter(([key]) => !GLOBAL_ONLY.has(prefix + key))
    .map(([key, form]) => [key, form.properties ? forScopes(form, `${prefix}${key}.`) : form])
  return { ...group, properties: Object.fromEntries(settings) }
}

export function renderEditorSchema(): string {
  const { $schema, properties = {}, ...rest } = forEditors(jsonSchema(), "")
  const scoped = (key: string): object => ({
    ...Object(properties[key]),
    additionalProperties: { $ref: "#/definitions/scope" },
  })
  const schema = {
    $schema,
    title: "opencode-dcp settings",
    allowComments: true,
    allowTrailingCommas: true,
    ...rest,
    properties: { $schema: { type: "string" }, ...properties, models: scoped("models"), agents: scoped("agents") },
    definitions: { scope: orNull(forScopes({ ...rest, properties }, "")) },
  }
  return format("dcp.schema.json", JSON.stringify(schema, null, 2))
}
