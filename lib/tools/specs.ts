import * as z from "zod"
import type { Config } from "../config/schema.ts"
import { COMPRESS, RECALL } from "../conversation/calls.ts"
import { type Prompts, RECALL_DESCRIPTION } from "../summary/prompts.ts"

/** A tool as the model is told of it. What the tools accept is wider: see arguments.ts. */
export interface ToolSpec {
  name: typeof COMPRESS | typeof RECALL
  description: string
  args: z.ZodRawShape
  schema: Record<string, unknown>
}

const topic = z.string().describe("A few words")

const COMPRESS_ARGS = {
  range: {
    topic,
    content: z.array(
      z.object({
        startId: z.string().describe("First message or block ref"),
        endId: z.string().describe("Last ref, included"),
        summary: z
          .string()
          .describe("Replaces the range and the blocks in it; a block's ref in parentheses pastes it in"),
      }),
    ),
  },
  message: { topic, content: z.array(z.object({ messageId: z.string(), topic, summary: z.string() })) },
}

const RECALL_ARGS = {
  ref: z.string().optional().describe("A message, call or block ref"),
  query: z.string().optional().describe("Literal text to find"),
  page: z.number().optional(),
}

function spec(name: ToolSpec["name"], description: string, args: z.ZodRawShape): ToolSpec {
  const { $schema: _, ...schema } = z.toJSONSchema(z.object(args), { io: "input" })
  return { name, description, args, schema }
}

export function toolSpecs({ compress: { mode, permission } }: Config, prompts: Prompts): ToolSpec[] {
  const recall = spec(RECALL, RECALL_DESCRIPTION, RECALL_ARGS)
  return permission === "deny" ? [recall] : [spec(COMPRESS, prompts[`compress-${mode}`], COMPRESS_ARGS[mode]), recall]
}
