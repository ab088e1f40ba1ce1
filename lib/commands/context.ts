import { sum } from "../conversation/tokens.ts"
import { activeBlocks } from "../pipeline/sync.ts"
import { type Category, largest, partsOf } from "../policy/breakdown.ts"
import type { Scene } from "../policy/scene.ts"
import { oneLine } from "../text/clip.ts"
import { bar, formatMoney, formatTokens, plural } from "../text/format.ts"
import type { Handler } from "./command.ts"

const exact = (tokens: number): string =>
  Number.isFinite(tokens) ? Math.round(tokens).toLocaleString("en-US") : "none"

export function statusLine(scene: Scene): string {
  const { pressure, limits, ledger, manual } = scene
  const limit = Number.isFinite(limits.max) ? ` of ${formatTokens(limits.max)}` : ""
  const saved = ledger.saved.usd ? formatMoney(ledger.saved.usd) : `${formatTokens(ledger.saved.tokens)} tokens`
  const blocks = plural(activeBlocks(scene.coverage).length, "block")
  return `DCP: ${formatTokens(pressure)}${limit} tokens, ${blocks}, saved ${saved}${manual ? ", manual mode" : ""}`
}

export const limitsLine = ({ limits, model }: Pick<Scene, "limits" | "model">): string =>
  `Limits: lower ${exact(limits.min)}, upper ${exact(limits.max)}; ` +
  (model.window ? `window ${exact(model.window)}, host compacts at ${exact(model.compactsAt)}` : "window unknown")

const IN_VIEW: readonly Category[] = ["user", "assistant", "tools", "summaries"]

export const context: Handler = (found) => {
  const scene = found.scene()
  const { pressure, gauge } = scene
  const parts = scene.view.flatMap((item) => partsOf(scene, item))
  const sizes = IN_VIEW.map((name): [string, number] => [
    name,
    Math.floor(sum(parts, ({ category, tokens }) => (category === name ? tokens : 0))),
  ])
  // The frame takes the rounding, so that the rows add up.
  sizes.unshift(["frame", pressure - sum(sizes, ([, tokens]) => tokens)])
  return [
    `Next request: ${exact(pressure)} tokens${gauge.measured ? "" : " (not yet calibrated)"}`,
    ...sizes.map(([name, tokens]) => `  ${name.padEnd(10)} ${bar(tokens / pressure, 30)} ${exact(tokens).padStart(9)}`),
    limitsLine(scene),
    ...(parts.length ? ["Largest:"] : []),
    ...largest(parts, 5).map(
      ({ ref, what, tokens }) => `  ${ref.padEnd(9)}${formatTokens(tokens).padStart(6)}  ${oneLine(what, 56)}`,
    ),
  ].join("\n")
}
