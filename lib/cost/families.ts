// What can be told of a model from its name and address.

/**
 * Major and minor version as one number that compares rightly, such as 5.01 for 5.1. Undefined for any other family.
 */
export function versionIn(id: string, family: "claude" | "gpt"): number | undefined {
  const [, major, minor = 0] =
    new RegExp(`${family}-(?:[a-z]+-)?(\\d{1,2})(?:[.-](\\d{1,2}))?(?!\\d)`, "i").exec(id) ?? []
  return major === undefined ? undefined : Number(major) + Number(minor) / 100
}

/** From this version on Claude binds its thinking to all that precedes it. */
export const BINDING_CLAUDE = 5.01
const SPEAKS_ANTHROPIC = /anthropic|bedrock|messages/i
/** These use Anthropic's format and bind nothing. DeepSeek and Kimi even refuse a call without its reasoning. */
const OTHER_FAMILY = /deepseek|kimi|minimax|glm|qwen|mimo|nova|llama|mistral|gpt/i

/** An alias may stand for any Claude, so it is taken for one that binds. */
export const mayBindReasoning = (apiID: string, sdk: string): boolean =>
  SPEAKS_ANTHROPIC.test(sdk) &&
  !OTHER_FAMILY.test(apiID) &&
  (versionIn(apiID, "claude") ?? BINDING_CLAUDE) >= BINDING_CLAUDE

const LOCAL_PROVIDER = /^(ollama|lm-?studio|vllm|llama\.?-?cpp|local)$/i
const LOCAL_ADDRESS =
  /^https?:\/\/(localhost|127\.[\d.]+|\[::1\]|0\.0\.0\.0|10\.[\d.]+|192\.168\.[\d.]+|172\.(1[6-9]|2\d|3[01])\.[\d.]+)([:/]|$)/i

/** Nobody runs these on their own machine. */
const HOSTED_ONLY = /claude|gemini|grok|gpt-\d|codex/i

/**
 * Behind a local address, a model with a price is a proxy to a paid one, and a hosted one a proxy to a subscription.
 */
export const isLocal = (name: string, address: unknown, inputPrice: number): boolean =>
  inputPrice === 0 &&
  (LOCAL_PROVIDER.test(name.split("/")[0] ?? "") ||
    (typeof address === "string" && LOCAL_ADDRESS.test(address) && !HOSTED_ONLY.test(name)))
