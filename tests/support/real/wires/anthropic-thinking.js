// Preserved thinking: a thinking block is bound to the tools, the system prompt and every message before it.
import { createHash } from "node:crypto"

const BINDING_BETA = "thinking-binding-controls-2026-08-01"

export const blocksOf = (content = []) => (typeof content === "string" ? [{ type: "text", text: content }] : content)

/** The request in the order that it is cached and signed. Cache marks may move, so they are left out. */
export function promptBlocks({ tools = [], system, messages }) {
  return [{ role: "tools", content: tools }, { role: "system", content: system }, ...messages].flatMap(
    ({ role, content }) => blocksOf(content).map(({ cache_control: _, ...block }) => ({ role, ...block })),
  )
}

/** What the next thinking block would be bound to, and the faults of the blocks already there. */
function walk(body, issued) {
  const hash = createHash("sha256")
  const faults = new Set()
  let previous
  for (const block of promptBlocks(body)) {
    if (block.type !== "thinking") {
      hash.update(JSON.stringify(block))
      continue
    }
    const signed = issued.get(block.signature)
    // Thinking may be removed from the start, so the first block present needs no predecessor.
    const follows = !previous || signed?.previous === previous
    if (signed?.thinking !== block.thinking) faults.add("edited")
    else if (follows && signed.prefix === hash.copy().digest("hex")) previous = block.signature
    else faults.add("unbound")
  }
  return { faults, previous, prefix: hash.digest("hex") }
}

export function signThinking(thinking, { body }, issued) {
  const { prefix, previous } = walk(body, issued)
  const signature = `signature-${issued.size}`
  issued.set(signature, { thinking, prefix, previous })
  return signature
}

export function checkThinking({ body, headers }, issued) {
  const { faults } = walk(body, issued)
  const drops =
    body.thinking?.block_binding?.prefix_mismatch_behavior === "drop_block" &&
    headers["anthropic-beta"]?.includes(BINDING_BETA)
  if (faults.has("edited")) return "thinking that does not match its signature"
  if (faults.has("unbound") && !drops) return "thinking bound to a changed prefix"
}
