// The journal's format. Released versions must stay readable: add to it, and raise FORMAT for anything else.

import * as z from "zod"
import { blockOrigin } from "../protocol.ts"

export const FORMAT = 1

const key = z.string()
const id = z.int().positive()
const amount = z.number()

const block = z.object({
  id,
  origin: blockOrigin,
  topic: z.string(),
  summary: z.string(),
  /** `<protect>` spans, shown after the summary and handed on to any block that replaces this one. */
  verbatim: z.array(z.string()),
  /** Covers these messages, and all that the blocks in `includes` cover. */
  covers: z.array(key),
  includes: z.array(id),
  anchor: key,
  /** The last covered message and the one after it. With neither left, an undo or a fork has cut the block. */
  end: z.array(key),
  /** The first and last ref, as shown to the model. */
  span: z.string(),
  /** The size of the originals. */
  covered: amount,
})

const stub = z.object({
  message: key,
  /** Counts from 1; 0 is the message's own attachments. `callSlot` and `ATTACHMENTS_SLOT` hide this. */
  call: z.int().nonnegative(),
  reason: z.string(),
  /** What stands in for the result, and for the arguments. */
  output: z.string().optional(),
  input: z.string().optional(),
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

/** Sizes are estimates, before calibration. */
const request = z.object({
  model: z.string(),
  /** The stored conversation; the steps in it that only the plugin caused; and what was sent of it. */
  raw: amount,
  induced: amount,
  view: amount,
  /** Unset when it had not been seen yet. */
  frame: amount.optional(),
  /** The provider's count of the request before this one. */
  previousCount: amount.optional(),
  /** The calibrated size, and what the plugin saved on this request. */
  size: amount,
  savedTokens: amount,
  savedUsd: amount,
})

const entry = <Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) =>
  z.object({ type: z.literal(type), ...shape })

export const entrySchema = z.discriminatedUnion("type", [
  entry("refs", { first: id, keys: z.array(key) }),
  entry("batch", { cause: z.string(), blocks: z.array(block), stubs: z.array(stub), pass: emergency.optional() }),
  entry("restore", { block: id, restored: z.boolean() }),
  entry("pin", { message: key, pinned: z.boolean() }),
  entry("manual", { enabled: z.boolean() }),
  entry("nudge", { message: key, text: z.string() }),
  entry("request", { request }),
  entry("spend", { usd: amount, tokens: amount }),
  entry("told", { topic: z.string() }),
  entry("fork", { parent: z.string() }),
])

export type Entry = z.infer<typeof entrySchema>
export type NewBlock = z.infer<typeof block>
export type Stub = z.infer<typeof stub>
export type EmergencyRecord = z.infer<typeof emergency>
export type RequestRecord = z.infer<typeof request>
