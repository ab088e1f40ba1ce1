import * as z from "zod"

const flag = (value: boolean, about: string) => z.boolean().default(value).describe(about)
const count = (value: number, about: string) => z.number().min(1).default(value).describe(about)
const names = (value: string[], about: string) => z.array(z.string()).default(value).describe(about)
const group = <Shape extends z.ZodRawShape>(shape: Shape) => {
  const object = z.strictObject(shape)
  return object.prefault({} as z.input<typeof object>)
}

const price = (what: string) =>
  z
    .number()
    .min(0)
    .nullable()
    .default(null)
    .describe(`${what}, in dollars for a million tokens. null takes the host's price.`)

const limit = z.union([z.number().min(0), z.string().regex(/^\d+(\.\d+)?%$/)])
const limitOrAuto = (about: string) =>
  z
    .union([limit, z.literal("auto")])
    .default("auto")
    .describe(`${about} Tokens, % of the window, or "auto".`)
const modelLimits = (about: string) => z.record(z.string(), limit).default({}).describe(about)

const TOOL_ACTIONS = [
  "read",
  "change",
  "shell",
  "search",
  "subagent",
  "fetch",
  "plan",
  "todo",
  "answer",
  "other",
] as const

const RESULT_TOOLS = ["skill", "todowrite", "todoread"]
const SWEEP_TOOLS = ["task", ...RESULT_TOOLS, "compress", "batch", "plan_enter", "plan_exit", "write", "edit"]

/** Settings in the shape of the config itself, which the reader has checked one by one. */
const scopes = (about: string) => z.record(z.string(), z.record(z.string(), z.unknown())).default({}).describe(about)

/** The one description of every setting: types, defaults, validation and the editor schema all come from it. */
export const configSchema = z.strictObject({
  enabled: flag(true, "Off, the whole history is sent, as with no plugin."),
  debug: flag(false, "Writes each decision, with its reason, to debug.log in the data folder."),
  contextMode: z
    .enum(["low", "max"])
    .default("low")
    .describe('"low" prunes whenever it pays. "max" keeps everything until the limit, except on a local model.'),
  protectLastN: count(10, "The newest messages that routine batches leave alone, as far as they fit the tail's cap."),
  protectedFilePatterns: names([], "Globs of files whose reads and edits stay in view."),
  toolActions: z
    .record(z.string(), z.enum(TOOL_ACTIONS))
    .default({})
    .describe('What other tools do, like { "fs_read_file": "read", "fs_edit*": "change" }.'),
  pruneNotification: z.enum(["off", "minimal", "detailed"]).default("minimal").describe("How much a notice says."),
  pruneNotificationType: z.enum(["chat", "toast"]).default("toast").describe("Where a notice appears."),
  commands: group({
    enabled: flag(true, "Registers /dcp and /dcp-compress."),
    protectedTools: names(SWEEP_TOOLS, "Tools whose results /dcp sweep skips."),
  }),
  manualMode: group({
    enabled: flag(false, "Starts sessions in manual mode: no digests, no nudges, compress only on request."),
    automaticStrategies: flag(true, "Keeps the stub strategies running in manual mode."),
  }),
  turnProtection: group({
    enabled: flag(false, "Shields the newest model steps from automatic pruning, whatever their size."),
    turns: count(4, "How many steps are shielded."),
  }),
  compress: group({
    mode: z.enum(["range", "message"]).default("range").describe("Whether compress takes ranges or single messages."),
    permission: z.enum(["allow", "ask", "deny"]).default("allow").describe("Whether the model may call compress."),
    showCompression: flag(false, "Includes the summary in the notice."),
    summaryBuffer: flag(true, "Raises the upper limit by the size of the model's own summaries."),
    maxContextLimit: limitOrAuto("Above this, an emergency batch runs."),
    minContextLimit: limitOrAuto("Below this, nothing automatic happens."),
    modelMaxLimits: modelLimits('maxContextLimit by "provider/model"; * and ? are wildcards.'),
    modelMinLimits: modelLimits('minContextLimit by "provider/model"; * and ? are wildcards.'),
    nudgeFrequency: count(5, "At most one nudge in this many model steps."),
    iterationNudgeThreshold: count(15, "Steps without a user message after which a nudge may come mid-turn."),
    nudgeForce: z.enum(["soft", "strong"]).default("soft").describe("Whether a nudge suggests or asks."),
    protectedTools: names(RESULT_TOOLS, "Tools whose results stay in view through compress and automatic batches."),
    protectTags: flag(true, "Carries <protect>…</protect> spans into summaries verbatim."),
    protectUserMessages: flag(false, "Keeps your own messages out of every summary's range."),
  }),
  strategies: group({
    digest: group({ enabled: flag(true, "Folds old steps into digests.") }),
    deduplication: group({
      enabled: flag(true, "Stubs a result when a repeat of its call holds the same or newer content."),
      protectedTools: names([], "Tools that are never stubbed as duplicates."),
    }),
    supersedeReads: group({ enabled: flag(true, "Stubs a read when a later read covers the same lines.") }),
    supersedeWrites: group({ enabled: flag(true, "Stubs a write or an edit when its whole file was read since.") }),

    purgeErrors: group({
      enabled: flag(true, "Removes the arguments of old failed calls."),
      turns: count(4, "How many model steps a failed call stays whole."),
      protectedTools: names([], "Tools whose failed calls stay whole."),
    }),
    oldImages: group({ enabled: flag(true, "Stubs old results that hold images or other media.") }),
    largeOutputs: group({
      enabled: flag(true, "Stubs old results that are very large."),
      tokens: count(4000, "The size from which a result counts as very large."),
    }),
  }),
  provider: group({
    prices: group({
      input: price("Plain input"),
      output: price("Output"),
      cacheRead: price("A read from the cache"),
      cacheWrite: price("A write to the cache"),
    }),
    cacheMinutes: z
      .number()
      .min(0)
      .nullable()
      .default(null)
      .describe("How long the cache lives; 0 if there is none. null works it out."),
    local: z
      .boolean()
      .nullable()
      .default(null)
      .describe("Whether the model runs on your own machine. null goes by its address."),
    maxRequestMegabytes: z
      .number()
      .min(0.1)
      .default(15)
      .describe("The largest request that the provider or its gateway takes."),
  }),
  summarizer: group({
    enabled: flag(true, "Lets an emergency batch ask a model for a summary. Off, it uses an extract."),
    model: z
      .string()
      .regex(/^[^/\s]+\/\S+$/)
      .nullable()
      .default(null)
      .describe('"provider/model" that writes those summaries; null means the session\'s own model.'),
    maxTokens: count(4000, "The size budget of such a summary."),
    maxInputTokens: count(60_000, "How much of the original results one summariser call may be given."),
    timeoutSeconds: count(90, "How long one summariser call may take."),
  }),
  recall: group({
    otherSessions: z
      .enum(["ask", "allow", "deny"])
      .default("ask")
      .describe("Whether the model may search and read this project's other sessions."),
  }),
  mcp: group({
    onDemand: flag(true, "Where MCP tools take over 10K tokens, sends only their names until the model loads them."),
    alwaysLoaded: names([], "MCP servers or tools that are always sent; * and ? are wildcards."),
  }),
  experimental: group({
    allowSubAgents: flag(false, "Gives subagents the compress tool. They are pruned either way."),
    customPrompts: flag(false, "Reads prompt overrides from dcp-prompts/overrides/."),
  }),
  models: scopes('Other settings for some models, like { "ollama/*": { "enabled": false } }; * and ? are wildcards.'),
  agents: scopes(
    'Other settings for some agents, like { "plan": { "contextMode": "max" } }. They win over a model\'s.',
  ),
})

export type Config = z.output<typeof configSchema>
export type Limit = z.output<typeof limit>

export const DEFAULTS: Config = configSchema.parse({})
