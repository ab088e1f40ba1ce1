// Compares each session, and adds the results up. A `Report` is also what --json prints.
import type { Config } from "../config/schema.ts"
import { isEnabledAnywhere } from "../config/scopes.ts"
import { sum } from "../conversation/tokens.ts"
import { type Model, type Prices, unknownModel } from "../cost/model.ts"
import type { Store } from "../ledger/store.ts"
import { errorMessage } from "../text/format.ts"
import { type Comparison, compare, compareBills, type Figures } from "./compare.ts"
import { addCounts, addTotals, noTotals } from "./meter.ts"
import { noHarm } from "./needs.ts"
import type { ReportOptions } from "./options.ts"
import type { Setup } from "./plugin-viewer.ts"
import { ownSteps } from "./recording.ts"
import { findSources, type Origins, type Source } from "./sources.ts"

export interface SessionReport extends Comparison {
  /** Its id, or the file that it came from. */
  source: string
}

export interface Report {
  total: Figures & { sessions: number }
  sessions: SessionReport[]
  skipped: { source: string; reason: string }[]
  /** What went wrong without stopping the report. */
  warnings: string[]
}

export interface Progress {
  /** Counts from 1. */
  session: number
  sessions: number
  title: string
  step: number
  steps: number
}

export interface ReportInput extends Origins, Setup {
  /** The plugin's own data, which is read to tell whether it ran in a session. */
  store: Store
  /** Mistakes in the user's config. */
  faults: readonly string[]
  onProgress?(progress: Progress): void
}

export async function createReport(options: ReportOptions, input: ReportInput): Promise<Report> {
  const { library, overrides, store, faults, onProgress } = input
  const isOff = !isEnabledAnywhere(input.config)
  const config = withPrices(isOff ? { ...input.config, enabled: true } : input.config, options.prices)
  const warnings = new Set(faults)
  if (isOff) warnings.add('The config sets "enabled" to false. The replay is of the plugin turned on.')
  const sources = await findSources(options, input, config.toolActions)

  async function findModel(name: string, source: Source): Promise<Model> {
    // With a file and its prices given, opencode need not be installed.
    if (options.prices && source.kind === "file") return unknownModel(name)
    return library.model(name).catch((error: unknown) => {
      warnings.add(`No prices from opencode: ${errorMessage(error)}`)
      return unknownModel(name)
    })
  }

  async function replay(source: Source, index: number): Promise<SessionReport[]> {
    const loaded = await source.load()
    const { id, title } = loaded
    const recording = { ...loaded, ranWithPlugin: loaded.ranWithPlugin || hasPruned(store, id) }
    const steps = ownSteps(recording).length
    // An empty session is no fault, unless the user asked for it.
    if (!steps && !options.targets.length) return []
    if (!steps) throw new Error(`the session has no model steps${recording.copied ? " since it was forked" : ""}`)
    const comparison = await compare(recording, {
      config,
      overrides,
      window: options.window,
      frame: options.frame,
      model: (name) => findModel(name, source),
      onStep: (step) =>
        onProgress?.({ session: index + 1, sessions: sources.length, title: title || source.name, step, steps }),
    })
    return [{ source: source.name, ...comparison }]
  }

  const sessions: SessionReport[] = []
  const skipped: Report["skipped"] = []
  for (const [index, source] of sources.entries()) {
    try {
      sessions.push(...(await replay(source, index)))
    } catch (error) {
      skipped.push({ source: source.name, reason: errorMessage(error) })
    }
  }
  return { total: addUp(sessions), sessions, skipped, warnings: [...warnings] }
}

/** As a setting, so that the meter and the plugin both go by them: at every size, and for every model and agent. */
function withPrices(config: Config, prices?: Prices): Config {
  if (!prices) return config
  const priced = <Settings extends { provider?: object }>(settings: Settings): Settings => ({
    ...settings,
    provider: { ...settings.provider, prices },
  })
  const eachPriced = (scopes: Config["models"]): Config["models"] =>
    Object.fromEntries(Object.entries(scopes).map(([pattern, settings]) => [pattern, priced(settings)]))
  return { ...priced(config), models: eachPriced(config.models), agents: eachPriced(config.agents) }
}

function hasPruned(store: Store, sessionID: string): boolean {
  const journal = store.journal(sessionID)
  journal.refresh()
  return journal.ledger.requestCount > 0
}

/** Ratios are of the totals, so that a long session weighs more than a short one. */
function addUp(sessions: readonly Comparison[]): Report["total"] {
  const bill = (side: "without" | "with") => sessions.map((session) => session[side]).reduce(addTotals, noTotals())
  const harm = (side: "harm" | "harmWithout") => sessions.map((session) => session[side]).reduce(addCounts, noHarm())
  return {
    sessions: sessions.length,
    steps: sum(sessions, ({ steps }) => steps),
    without: bill("without"),
    with: bill("with"),
    ...compareBills(bill("without"), bill("with")),
    harm: harm("harm"),
    harmWithout: harm("harmWithout"),
  }
}
