// What the provider's cache still holds of a view.
import { isStep } from "../conversation/message.ts"
import { isShown, viewTokens } from "../pipeline/view.ts"
import { cacheOf, LOOKBACK } from "./cache.ts"
import type { Scene } from "./scene.ts"

/** Why nothing is cached, with or without the plugin, if that is so. */
export function coldReason({ conversation, ledger, model }: Scene, now: number): string | undefined {
  const lastRequest = ledger.requests.at(-1)
  const lastStep = conversation.findLast(isStep)
  if (!lastRequest) return "nothing is cached yet"
  if (lastRequest.model !== model.name) return "the model has changed"
  if (conversation.some(({ checkpoint, time }) => checkpoint && time >= (lastStep?.time ?? 0))) {
    return "the session was just compacted"
  }
  return lastStep && now - lastStep.time > cacheOf(model).lifetimeMs ? "the cache has expired" : undefined
}

/** How much of the view a warm cache still holds once the messages in `touched` have changed. */
export function cachedTokens({ view, ledger, model, coverage, estimate }: Scene, touched: ReadonlySet<string>): number {
  const sent = Math.min(ledger.requests.at(-1)?.view ?? 0, estimate)
  if (!touched.size) return sent
  const edit = view.findIndex((item) => {
    const members = (!isShown(item) && item.block && coverage.members.get(item.block.id)) || []
    return touched.has(item.message.key) || members.some(({ key }) => touched.has(key))
  })
  if (edit < 0) return sent
  // On the wire a step is one message, and each of its results another.
  const behind = view.slice(edit).reduce((count, item) => count + 1 + (isShown(item) ? item.calls.length : 0), 0)
  if (cacheOf(model).breakpoints && behind > LOOKBACK) return 0
  return Math.min(sent, viewTokens(view.slice(0, edit)))
}
