import { matchingPatterns } from "../config/scopes.ts"
import { cacheFor } from "../cost/forecast.ts"
import { render } from "../pipeline/render.ts"
import type { Snapshot } from "../policy/snapshot.ts"
import { legacyPluginWarning } from "../session/notices.ts"
import type { Runtime } from "../session/runtime.ts"
import type { Session } from "../session/session.ts"
import { errorMessage, formatPercent, plural } from "../text/format.ts"
import { type CommandContext, inContext, offReason } from "./command.ts"
import { limitLines } from "./context.ts"

const section = (title: string, lines: readonly string[], whenEmpty = "none"): string[] =>
  lines.length ? [`${title}:`, ...lines.map((line) => `  ${line}`)] : [`${title}: ${whenEmpty}`]

function cacheLine(snapshot: Snapshot): string {
  const { write, read, lifetimeMs } = cacheFor(snapshot)
  if (read >= 1) return "Cache: none"
  const assumed = snapshot.model.prices.cacheRead ? "" : " (assumed)"
  return (
    `Cache: reading costs ${formatPercent(read, 1)} of the input price${assumed} and writing ${formatPercent(write)}; ` +
    `it lasts ${Math.round(lifetimeMs / 60_000)} minutes`
  )
}

function modelLines({ runtime, session, snapshot: current }: CommandContext): string[] {
  const snapshot = current()
  const { model, calibration, conversation, ledger, earlier } = snapshot
  // A snapshot may be made from the last request's, and so pass over the stage that is at fault.
  render(conversation, ledger, { earlier, stages: runtime.stages })
  const { input, output } = model.prices
  const scopes = [
    ...matchingPatterns(runtime.config.models, model.name).map((pattern) => `models."${pattern}"`),
    ...matchingPatterns(runtime.config.agents, session.seen?.agent).map((pattern) => `agents."${pattern}"`),
  ]
  const isWaiting = ledger.systemText !== undefined && ledger.systemText !== runtime.prompts.system
  return [
    ...(isWaiting ? ["Waiting for the next pruning, to keep the cache: the new system prompt"] : []),
    `Model: ${model.name || "none yet"}${model.local ? " (local)" : ""}`,
    ...(scopes.length ? [`Settings that apply to it or its agent: ${scopes.join(", ")}`] : []),
    ...(snapshot.off ? [offReason(snapshot)] : limitLines(snapshot)),
    `Prices: ${input ? `$${input} in, $${output} out, per million tokens` : "opencode knows none"}`,
    cacheLine(snapshot),
    calibration.measured
      ? `Sizes: the provider counts ${Math.round(calibration.tokenRatio * 100)} tokens for every 100 that the plugin estimates`
      : "Sizes: estimated, until the provider has counted a request",
  ]
}

function journalLine({ journal }: Session): string {
  const damage = journal.damaged ? `${plural(journal.damaged, "damaged line")} skipped` : "healthy"
  const state = journal.newer ? "from a newer release, read-only" : damage
  return `Record of what was pruned: ${state}, ${plural(journal.entries, "line")} in ${journal.path}`
}

/** Says what it can even when the session cannot be read, which is when it is needed most. */
export async function doctor(runtime: Runtime, session: Session): Promise<string> {
  runtime.reloadSettings()
  const { files, faults, inert, needsRestart = [], legacyPlugin } = runtime
  const model = legacyPlugin
    ? []
    : await inContext(runtime, session, { writes: false, needsRefs: false }, modelLines).catch((error: unknown) => [
        `The session cannot be read: ${errorMessage(error)}`,
      ])
  return [
    ...section("Config files", files, "none, so the defaults apply"),
    ...section("Mistakes in them", faults),
    ...section("Changes that need a restart of opencode", needsRestart),
    ...(inert.length ? section("Settings with no effect", inert) : []),
    ...model,
    journalLine(session),
    `Clashing plugins: ${legacyPlugin ? legacyPluginWarning(legacyPlugin) : "none"}`,
  ].join("\n")
}
