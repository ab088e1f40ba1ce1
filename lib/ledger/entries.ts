// The journal's format. Released versions must stay readable: add to it, and raise FORMAT for anything else.

import * as z from "zod"
import { blockOrigin } from "../protocol.ts"

export const FORMAT = 4

const key = z.string()
const id = z.int().positive()
const amount = z.number()
const ranges = z.array(z.tuple([amount, amount]))
const names = z.array(z.string())

export const blockSchema = z.object({
  id,
  origin: blockOrigin,
  /** A digest that has been shrunk to a few lines. The ledger calls this `shrunken`. */
  brief: z.boolean().optional(),
  time: amount.optional(),
  /** Names the `compress` call that made it, on any machine. */
  call: z.string().optional(),
  topic: z.string(),
  summary: z.string(),

  /** Covers these messages, and all that the blocks in `includes` cover. */
  covers: z.array(key),
  includes: z.array(id),
  anchor: key,
  /** The last covered message and the one after it. */
  end: z.array(key),
  /** The first and last ref, as shown to the model. */
  span: z.string(),
  /** The size of the originals. */
  covered: amount,
})

const stub = z.object({
  message: key,
  /** Counts from 1; 0 is the message's own attachments, and -1 its text. ledger.ts has names for these. */
  call: z.int().min(-1),
  /** Goes before `call`, whose count changes if another call of the step is deleted. */
  callID: z.string().optional(),
  /** For a stub that points to something later: the newest step at the time. Once that is undone, the stub lifts. */
  until: key.optional(),
  time: amount.optional(),
  reason: z.string(),
  /** What stands in for the result, and for the arguments. */
  output: z.string().optional(),
  input: z.string().optional(),
  /** For a prompt: the parts of its first passage that stay, before `output`. */
  ranges: ranges.optional(),
})

/** Shows a passage of the history again, or parts of it. It holds no text of the passage, and goes if that is deleted. */
const copy = z.object({
  /** Where the passage is: its message and call as for a stub, and its index there. */
  message: key,
  call: z.int().min(-1),
  passage: z.int().min(0),
  /** The message that it follows. */
  after: key,
  ranges: ranges.optional(),
  /** Of a prompt, the ref of the answer that closed its turn. */
  answered: z.string().optional(),
  /** Shown in place of the passage: what a call did, a note of the user's, or a remark of ours. */
  line: z.object({ kind: z.enum(["deed", "note", "correction", "remark"]), text: z.string() }).optional(),
})

/** How an emergency batch went, which decides when the next may run. */
const emergency = z.object({
  weak: z.boolean(),
  prunable: amount,
  floor: amount,
  limit: amount,
  /** Whether every model that was asked failed, and whether `summarizer.model` did. Unset if not asked. */
  summarizerFailed: z.boolean().optional(),
  chosenModelFailed: z.boolean().optional(),
})

/** A summary of these messages that was written ahead of need. It enters the view only with a batch. */
const preparedSummary = z.object({
  messages: z.array(key),
  text: z.string(),
  origin: z.enum(["summarizer", "extract"]),
  outcome: emergency.pick({ summarizerFailed: true, chosenModelFailed: true }),
})

/** What we expected of the provider's cache, kept so that its own count can correct us. In the provider's tokens. */
const forecast = z.object({
  /** Why nothing should be cached, and the pause since the last request. */
  cold: z.enum(["first", "model", "compaction", "tools", "expired"]).optional(),
  idleMs: amount,
  frame: amount,
  /** What a warm cache should hold, and what it would if it kept all that precedes a change. */
  cached: amount,
  unchanged: amount,
  /** Whether the view changed further back than a breakpoint cache looks. Unset if it did not change. */
  farChange: z.boolean().optional(),
  /** The same request with no plugin. */
  plainSize: amount,
  plainCached: amount,
  /** How much of the stored conversation, in estimated tokens, the host would have compacted away by now. */
  plainDropped: amount,
  /** The key of the latest native compaction. */
  checkpoint: key.optional(),
})

/** With the plugin and without, in millionths of a dollar. With no price, a token costs one. */
const costs = z.object({
  cost: amount,
  plainCost: amount,
  /** What a cache would have taken off each, where the provider reports none. */
  discount: amount.default(0),
  plainDiscount: amount.default(0),
})

/** A request's part in the session's totals. `fetchedBack` counts the steps that needed what we had taken. */
const bill = costs.extend({ plainTokens: amount, compactions: amount, fetchedBack: amount.default(0) })

/** Sizes are estimates, before calibration. */
const request = z.object({
  model: z.string(),
  /** The stored conversation; the steps in it that only the plugin caused; and what was sent of it. */
  raw: amount,
  induced: amount,
  view: amount,
  /** Unset when it had not been seen yet. */
  frame: amount.optional(),
  /** What MCP tools added to that. */
  mcp: amount.optional(),
  /** The provider's count of the request before this one. */
  previousCount: amount.optional(),
  /** The parts of that count that the provider read from its cache, and wrote to it. */
  previousCached: amount.optional(),
  previousWritten: amount.optional(),
  /** The calibrated size, and what the plugin saved on this request, with the correction of the one before. */
  size: amount,
  savedTokens: amount,
  savedUsd: amount,
  /** Format 1 stored neither. */
  forecast: forecast.optional(),
  bill: bill.optional(),
  /** The part of `bill` that is a forecast, and that the next request corrects. */
  expected: costs.optional(),
  /** The sessions of the subagents that the step before it ran. */
  subagents: z.array(z.string()).optional(),
})

/**
 * How many images a provider takes in one request, and whether each page of a PDF counts as one, by a refusal at `time`.
 * With `of`, it is a cap on those instead.
 */
const imageCap = z.object({
  most: z.int().min(0),
  countsPages: z.boolean(),
  of: z.enum(["documents", "pages"]).optional(),
  time: amount,
})

const entry = <Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) =>
  z.object({ type: z.literal(type), ...shape })

export const entrySchema = z.discriminatedUnion("type", [
  entry("refs", { first: id, keys: z.array(key), ids: z.array(z.string()).optional() }),
  /** The host's ids for the messages of a fork, or of a journal that stored none. */
  entry("ids", { keys: z.array(key), ids: z.array(z.string()) }),
  /** An undo has cut these blocks, which retires them for good. */
  entry("undo", { blocks: z.array(id) }),
  /** These digests or extracts were written again, without the messages that the user has `deleted` so far. */
  entry("rewrite", {
    blocks: z.array(blockSchema.pick({ id: true, topic: true, summary: true }).extend({ deleted: amount })),
  }),
  /** These steps go without their reasoning, since the provider has bound it to a view that has changed. */
  entry("reasoning", { messages: z.array(key) }),
  /** At a native compaction: how many prompts and tool calls came after the last message that we had changed. */
  entry("tail", { checkpoint: amount, prompts: amount, calls: amount }),
  entry("batch", {
    cause: z.string(),
    blocks: z.array(blockSchema),
    stubs: z.array(stub),
    /** The copies that leave. */
    dropped: z.array(copy).optional(),
    pass: emergency.optional(),
    /** The messages whose nudges it drops, since the refs that they name may have gone. */
    nudges: z.array(key).optional(),
    /** Never written: older-formats.ts sets it. */
    undosUnknown: z.boolean().optional(),
  }),
  /** All the copies from here on, as of the newest message and the latest native compaction. */
  entry("carry", { copies: z.array(copy), stubs: z.array(stub), newest: key.optional(), checkpoint: key.optional() }),
  /** The user does not want these carried: each a key and a slot, and perhaps a passage. */
  entry("dismiss", { places: z.array(z.string()) }),
  /** Only format 3 wrote these. What they held is worked out from the history now. */
  entry("hashes", {}),
  entry("copies", {}),
  entry("prepared", { summary: preparedSummary }),
  /** The user's correction of a summary, or with no `block` a standing note. With no `text`, those notes are withdrawn. */
  entry("note", { block: id.optional(), after: key.optional(), text: z.string().optional() }),
  entry("restore", { block: id, restored: z.boolean() }),
  /** With `call`, of that one result. Earlier formats set `forFile` where a pinned file's message was brought back. */
  entry("pin", { message: key, call: id.optional(), pinned: z.boolean(), forFile: z.boolean().optional() }),
  entry("pinFile", { pattern: z.string(), pinned: z.boolean() }),
  /** The user's `/dcp off` and `/dcp on`. */
  entry("off", { off: z.boolean() }),
  /** From here on the whole history is sent, or the pruned view again. */
  entry("whole", { whole: z.boolean() }),
  /** Our part of the system prompt. A change to it would break the cache, so the session keeps it until a batch. */
  entry("system", { text: z.string() }),
  entry("manual", { enabled: z.boolean() }),
  entry("nudge", { message: key, text: z.string() }),
  /** The calls of a step, by their slots, that fetched again what we had taken. */
  entry("refetch", { message: key, calls: z.array(id) }),
  entry("request", { request }),
  entry("imageCap", { model: z.string(), cap: imageCap }),
  /** A summary on top of this model's cached prefix missed the cache, or was no summary. */
  entry("prefixFailed", { model: z.string() }),
  entry("spend", { usd: amount, tokens: amount }),
  /** The work was handed off from these sessions, so their refs open here without asking. */
  entry("handoff", { from: z.array(z.string()) }),
  /**
   * The model has loaded these MCP tools, or with `starts` a handoff has brought them. The next request's bill has the
   * rewrite, of which `frameUsd` is for the system prompt and tools. Up to format 3 it had not, and that part was `usd`.
   */
  entry("tools", {
    loaded: names,
    usd: amount.optional(),
    frameUsd: amount.optional(),
    starts: z.boolean().optional(),
  }),
  /**
   * The MCP tools from the next request on: a hash of those that the host has, those that are `hidden` until they are
   * loaded, and the size of what is sent. With `late`, of the request that has just gone out, as opencode 1 then shows it.
   */
  entry("offer", { host: z.string(), hidden: names.optional(), tokens: amount, late: z.boolean().optional() }),
  entry("told", { topic: z.string() }),
  entry("fork", { parent: z.string() }),
])

export type Entry = z.infer<typeof entrySchema>
export type StoredBlock = z.infer<typeof blockSchema>
export type NewBlock = Omit<StoredBlock, "brief"> & { shrunken?: boolean }
export type Copy = z.infer<typeof copy>
export type Stub = z.infer<typeof stub>
export type EmergencyRecord = z.infer<typeof emergency>
export type RequestRecord = z.infer<typeof request>
export type Forecast = z.infer<typeof forecast>
export type ImageCap = z.infer<typeof imageCap>
export type Costs = z.infer<typeof costs>
export type Bill = z.infer<typeof bill>
export type PreparedSummary = z.infer<typeof preparedSummary>
export type BatchEntry = Extract<Entry, { type: "batch" }>
export type CarryEntry = Extract<Entry, { type: "carry" }>
