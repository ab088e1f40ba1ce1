import { isRecord } from "../../text/values.ts"

/** Where the SDKs of Anthropic and Bedrock, and Vercel's gateway, keep a thinking block's signature. */
const SIGNATURE_FIELDS = ["signature", "redactedData", "redactedContent"]
/** In OpenRouter's `reasoning_details`, which name the format of each signature. */
const CLAUDE_FORMAT = /^anthropic/

/** Whether what a host has stored with a part, to send it back to the provider, holds thinking signed as Claude's is. */
export function holdsClaudeSignature(stored: unknown): boolean {
  if (Array.isArray(stored)) return stored.some(holdsClaudeSignature)
  if (!isRecord(stored)) return false
  if (typeof stored.format === "string") return CLAUDE_FORMAT.test(stored.format)
  return SIGNATURE_FIELDS.some((field) => stored[field]) || Object.values(stored).some(holdsClaudeSignature)
}
