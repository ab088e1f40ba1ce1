// The model's blocks travel with the session, in the metadata of the compress call that made them. So they come
// through an export and an import, or the loss of the journal. Released versions must stay readable.

import { z } from "zod"
import type { Call } from "../conversation/call.ts"
import { blockSchema } from "./entries.ts"

const carriedSchema = z.object({
  call: z.string(),
  /** `covers` lists every message of the block, since those that it included may not be on the other machine. */
  blocks: z.array(blockSchema.pick({ id: true, topic: true, summary: true, covers: true })),
})

export type Carried = z.infer<typeof carriedSchema>

export const readCarried = ({ action, failed }: Call): Carried | undefined =>
  action.kind === "compress" && !failed ? carriedSchema.safeParse(action.carried).data : undefined
