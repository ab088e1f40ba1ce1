// The real opencode servers, offline in a throwaway home, talking only to a scripted model on loopback.
import { startHost } from "./host.js"
import { opencode1 } from "./opencode-1.js"
import { opencode2 } from "./opencode-2.js"

export { hasImage, invalid, textOf, tokensOf } from "./chat.js"

/** A test's host lives for seconds, too short to gain from the last tier of its compiler or from a small heap. */
const SHORT_LIVED = { BUN_JSC_useFTLJIT: "0", BUN_JSC_largeHeapSize: "400000000" }

/** For `describe.each`. The options of `start` are listed in host.js, and the script format in provider.js. */
export const HOSTS = [opencode1, opencode2].map((dialect) => ({
  name: `opencode ${dialect.version}`,
  version: dialect.version,
  start: (options) => startHost(dialect, { ...options, env: { ...SHORT_LIVED, ...options?.env } }),
}))
