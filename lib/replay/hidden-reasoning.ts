// Reasoning that a provider kept in the context, but that the recording has only in summary or not at all.
// It can be most of a session's growth, and it leaves with its step, so it must not be spread over what stays.
import { writtenTokens } from "../conversation/message.ts"
import type { EstimatedTokens, ProviderTokens } from "../conversation/tokens.ts"
import type { Recording } from "./recording.ts"

/** By the key of its step. */
export type HiddenReasoning = ReadonlyMap<string, EstimatedTokens>

/** What came between two counted requests. */
interface Growth {
  key: string
  /** By how much the provider's count grew, and its count of what the model wrote. */
  counted: ProviderTokens
  output: ProviderTokens
  /** What the recording has of the model's writing, and of results and prompts. */
  written: EstimatedTokens
  received: EstimatedTokens
}

/** A smaller result is mostly framing. */
const TELLING_RESULT: EstimatedTokens = 500

function growthIn({ events }: Recording): Growth[] {
  return events.flatMap((step, index) => {
    if (step.kind !== "step") return []
    const { key, reply, tokens } = step.message
    const written = writtenTokens(step.message)
    let received = tokens - written
    let next = events[index + 1]
    for (let later = index + 2; next?.kind === "prompt"; next = events[later++]) received += next.message.tokens
    if (!reply || next?.kind !== "step" || next.message.reply?.model !== reply.model) return []
    return [{ key, counted: next.message.reply.input - reply.input, output: step.output, written, received }]
  })
}

/** The provider's tokens for one of ours, in text that the recording has whole. The median ignores odd counts. */
function textRatio(growth: readonly Growth[]): number | undefined {
  const ratios = growth
    .filter(({ received, counted, output }) => received >= TELLING_RESULT && counted > output)
    .map(({ received, counted, output }) => (counted - output) / received)
  return ratios.sort((a, b) => a - b)[ratios.length >> 1]
}

/** A step's output beyond its text, as far as the next request's count shows that it was sent back. */
export function findHiddenReasoning(recording: Recording): HiddenReasoning {
  const growth = growthIn(recording)
  const ratio = textRatio(growth) ?? 1
  return new Map(
    growth.map(({ key, counted, output, written, received }) => {
      const sentBack = Math.min(output / ratio, counted / ratio - received)
      return [key, Math.max(0, Math.round(sentBack - written))]
    }),
  )
}
