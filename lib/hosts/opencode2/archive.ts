import { existsSync, readFileSync } from "node:fs"
import { join } from "node:path"
import * as z from "zod"
import { AUTHORS, type Author, writtenBy } from "../../conversation/authors.ts"
import type { Conversation, Message } from "../../conversation/message.ts"
import { writeWhole } from "../../ledger/store.ts"
import type { SessionInfo } from "../../session/host.ts"
import { type RawMessage, readConversation } from "../reading/conversation.ts"
import type { ToolRows } from "../reading/tools.ts"
import { type CheckpointRow, isCheckpoint, isCompacting, type Row, rawMessages } from "./read.ts"

/** What we need of a compaction. One that is itself in the archive has no metadata. */
export type Checkpoint = Pick<CheckpointRow, "id" | "time" | "metadata">

const FORMAT = 2

const media = z.array(z.object({ mime: z.string(), url: z.string() })).default([])
const text = z.object({
  text: z.string(),
  author: z.enum(Object.keys(AUTHORS) as Author[]),
  path: z.string().optional(),
})
const call = z
  .object({
    id: z.string(),
    tool: z.string(),
    input: z.unknown(),
    output: z.string(),
    failed: z.boolean(),
    refused: z.boolean().optional(),
    said: z.string().optional(),
    hostOwned: z.boolean().optional(),
    exitCode: z.number().optional(),
    diff: z.object({ added: z.number(), removed: z.number() }).optional(),
    folder: z.string().optional(),
    inner: z
      .array(z.object({ tool: z.string(), input: z.unknown().optional(), failed: z.boolean().optional() }))
      .optional(),
    /** Older files have only the names of the inner tools. */
    innerTools: z.array(z.string()).optional(),
    carried: z.unknown().optional(),
    media,
  })
  .transform(({ innerTools, ...rest }) => ({ inner: innerTools?.map((tool) => ({ tool })), ...rest }))
const message = z.object({
  id: z.string(),
  role: z.enum(["user", "assistant"]),
  time: z.number(),
  checkpoint: z.boolean().default(false),
  /** Files of format 1 have plain texts, and these three flags in place of their authors. */
  texts: z.array(z.union([text, z.string()])),
  skill: z.boolean().optional(),
  instructions: z.boolean().optional(),
  synthetic: z.boolean().optional(),
  typed: z.string().optional(),
  reasoning: z.string().default(""),
  media,
  calls: z.array(call).default([]),
})

type Stored = z.infer<typeof message>

function withAuthors(stored: Stored): RawMessage {
  const { role, checkpoint, skill, instructions, synthetic, texts } = stored
  function authorAt(index: number): Author {
    if (role === "assistant") return "model"
    if (checkpoint || synthetic) return instructions ? "folderRules" : "host"
    if (skill && index === texts.length - 1) return "skill"
    return index === 0 ? "user" : "file"
  }
  return {
    ...stored,
    texts: texts.map((one, index) => (typeof one === "string" ? writtenBy(authorAt(index), one) : one)),
  }
}

/** The messages between two compactions. Released versions must stay readable. */
const segmentSchema = z.object({
  v: z.literal([1, FORMAT]),
  /** When the compaction before began, which names its segment. */
  previous: z.number().optional(),
  /** Every row's id, in order: the kept tail may start on one that is no message. */
  rows: z.array(z.string()),
  messages: z.array(message),
})

/**
 * A plugin cannot read what lies before opencode 2's last compaction, so each compaction's input is kept on disk, once.
 * Files go by the compaction's time, which a fork keeps.
 */
export class Archive {
  readonly #folder: string

  constructor(folder: string) {
    this.#folder = folder
  }

  /** `rows` are as they stand while a compaction runs. */
  keep(rows: readonly Row[], info?: SessionInfo): void {
    const running = rows.findLast(isCompacting)
    if (!running) return
    const previous = rows.find(isCheckpoint)?.time.created
    const segment = segmentSchema.parse({
      v: FORMAT,
      previous,
      rows: rows.map(({ id }) => id),
      messages: rawMessages(rows, { info }),
    })
    writeWhole(this.#path(running.time.created, "json"), JSON.stringify(segment))
  }

  /** All the messages before `checkpoint`, oldest first, and how many of the last ones the host kept as its tail. */
  before(checkpoint: Checkpoint, tools: ToolRows = {}, known?: Conversation): { messages: Message[]; kept?: number } {
    const rows: string[][] = []
    const messages: Message[][] = []
    const visited = new Set<number>()
    for (let time: number | undefined = checkpoint.time.created; time !== undefined && !visited.has(time); ) {
      const segment = this.#read(time)
      if (!segment) break
      rows.unshift(segment.rows)
      messages.unshift(readConversation(segment.messages.map(withAuthors), tools, known))
      visited.add(time)
      time = segment.previous
    }
    return { messages: messages.flat(), kept: this.#kept(checkpoint, rows.flat(), messages.flat()) }
  }

  /** The host names the tail's start by an id that a fork renews, so the answer is noted while it can be had. */
  #kept({ time, metadata }: Checkpoint, rows: readonly string[], messages: readonly Message[]): number | undefined {
    const note = this.#path(time.created, "tail")
    if (messages.length && existsSync(note)) return Number(readFileSync(note, "utf8"))
    const start = rows.indexOf(String(metadata?.keepID))
    if (start < 0) return undefined
    const tail = new Set(rows.slice(start))
    const kept = messages.filter(({ id }) => tail.has(id)).length
    try {
      writeWhole(note, String(kept))
    } catch {
      // Only a later fork needs the note, and the next read tries again.
    }
    return kept
  }

  #read(time: number): z.infer<typeof segmentSchema> | undefined {
    try {
      return segmentSchema.parse(JSON.parse(readFileSync(this.#path(time, "json"), "utf8")))
    } catch {
      // Compacted before the plugin came, or damaged: history then starts here.
      return undefined
    }
  }

  #path(time: number, extension: string): string {
    return join(this.#folder, `${time}.${extension}`)
  }
}
