import { describeCache } from "../cost/cache.ts"
import type { Snapshot } from "../policy/snapshot.ts"
import { legacyPluginWarning } from "../session/notices.ts"
import type { Runtime } from "../session/runtime.ts"
import type { Session } from "../session/session.ts"
import { errorMessage, plural } from "../text/format.ts"
import { inContext } from "./command.ts"
import { limitsLine } from "./context.ts"

const section = (title: string, lines: readonly string[], whenEmpty = "none"): string[] =>
  lines.length ? [`${title}:`, ...lines.map((line) => `  ${line}`)] : [`${title}: ${whenEmpty}`]

function modelLines(snapshot: Snapshot): string[] {
  const { model, calibration } = snapshot
  const { write, read, lifetimeMs } = describeCache(model)
  const { input, output, cacheRead } = model.prices
  const ratio = (value: number): number => Number(value.toFixed(3))
  return [
    `Model: ${model.name || "none yet"}${model.local ? " (local)" : ""}`,
    limitsLine(snapshot),
    `Prices: ${input ? `$${input} in, $${output} out, per million tokens` : "none in the host's catalogue"}`,
    `Cache: write ${ratio(write)}x, read ${ratio(read)}x${cacheRead ? "" : " (assumed)"}, cold after ${lifetimeMs / 60_000} minutes`,
    `Density: ${calibration.tokenRatio.toFixed(2)}${calibration.measured ? "" : " (not yet measured)"}, frame ${calibration.frame} tokens`,
  ]
}

function journalLine({ journal }: Session): string {
  const damage = journal.damaged ? `${plural(journal.damaged, "damaged line")} skipped` : "healthy"
  return `Ledger: ${journal.newer ? "from a newer release, read-only" : damage}, ${plural(journal.entries, "line")} in ${journal.path}`
}

/** Says what it can even when the session cannot be read, which is when it is needed most. */
export async function doctor(runtime: Runtime, session: Session): Promise<string> {
  const { files, faults, inert, legacyPlugin } = runtime
  const model = legacyPlugin
    ? []
    : await inContext(runtime, session, { writes: false }, ({ snapshot }) => modelLines(snapshot())).catch(
        (error: unknown) => [`The session cannot be read: ${errorMessage(error)}`],
      )
  return [
    ...section("Config files", files, "none, so the defaults apply"),
    ...section("Faults", faults),
    ...(inert.length ? section("Settings with no effect", inert) : []),
    ...model,
    journalLine(session),
    `Clashing plugins: ${legacyPlugin ? legacyPluginWarning(legacyPlugin) : "none"}`,
  ].join("\n")
}
