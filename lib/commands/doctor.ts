import { cacheOf } from "../policy/cache.ts"
import type { Scene } from "../policy/scene.ts"
import { rivalWarning } from "../session/notices.ts"
import type { Runtime } from "../session/runtime.ts"
import type { Session } from "../session/session.ts"
import { causeOf, plural } from "../text/format.ts"
import { inContext } from "./command.ts"
import { limitsLine } from "./context.ts"

const section = (title: string, lines: readonly string[], whenEmpty = "none"): string[] =>
  lines.length ? [`${title}:`, ...lines.map((line) => `  ${line}`)] : [`${title}: ${whenEmpty}`]

function modelLines(scene: Scene): string[] {
  const { model, gauge } = scene
  const { write, read, lifetimeMs } = cacheOf(model)
  const { input, output, cacheRead } = model.prices
  const ratio = (value: number): number => Number(value.toFixed(3))
  return [
    `Model: ${model.name || "none yet"}${model.local ? " (local)" : ""}`,
    limitsLine(scene),
    `Prices: ${input ? `$${input} in, $${output} out, per million tokens` : "none in the host's catalogue"}`,
    `Cache: write ${ratio(write)}x, read ${ratio(read)}x${cacheRead ? "" : " (assumed)"}, cold after ${lifetimeMs / 60_000} minutes`,
    `Density: ${gauge.density.toFixed(2)}${gauge.measured ? "" : " (not yet measured)"}, frame ${gauge.frame} tokens`,
  ]
}

function journalLine({ journal }: Session): string {
  const damage = journal.damaged ? `${plural(journal.damaged, "damaged line")} skipped` : "healthy"
  return `Ledger: ${journal.newer ? "from a newer release, read-only" : damage}, ${plural(journal.entries, "line")} in ${journal.path}`
}

/** Says what it can even when the session cannot be read, which is when it is needed most. */
export async function doctor(runtime: Runtime, session: Session): Promise<string> {
  const { files, faults, inert, rival } = runtime
  const model = rival
    ? []
    : await inContext(runtime, session, false, ({ scene }) => modelLines(scene())).catch((error: unknown) => [
        `The session cannot be read: ${causeOf(error)}`,
      ])
  return [
    ...section("Config files", files, "none, so the defaults apply"),
    ...section("Faults", faults),
    ...(inert.length ? section("Settings with no effect", inert) : []),
    ...model,
    journalLine(session),
    `Clashing plugins: ${rival ? rivalWarning(rival) : "none"}`,
  ].join("\n")
}
