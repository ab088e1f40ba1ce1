// Compares each session, and adds the results up. A `Report` is also what --json prints.
import type { Surroundings } from "../config/places.ts"
import { subagentsOf } from "../conversation/call.ts"
import { type Model, unknownModel } from "../cost/model.ts"
import type { Store } from "../ledger/store.ts"
import { type Comparison, compare } from "../replay/compare.ts"
import { addUp, type Figures } from "../replay/figures.ts"
import { ownSteps } from "../replay/recording.ts"
import { setScene } from "../replay/scene.ts"
import { errorMessage, listSome, plural } from "../text/format.ts"
import { distinct } from "../text/values.ts"
import { type Advice, advise, type Outcome, tryChanges } from "./advice.ts"
import { modelsWithHourCache } from "./changes.ts"
import type { ReportOptions } from "./options.ts"
import { filesOf, ProjectSettings } from "./settings.ts"
import { findSources, type Origins, type Source, storedSource } from "./sources.ts"

export interface SessionReport extends Comparison {
  /** Its id, or the file that it came from. */
  source: string
  /** The plugin's that it was replayed under, of which a later one wins, and then opencode's. */
  configFiles: string[]
  /** Its `Figures` include theirs. Its lists of steps and batches are its own. */
  subagents: SessionReport[]
}

export interface Report extends Pick<ReportOptions, "window" | "frame" | "prices"> {
  total: Figures & { sessions: number }
  /** The most saving first. */
  sessions: SessionReport[]
  /** Those of all the sessions. */
  configFiles: string[]
  /** Unset with --no-advice. */
  advice?: Advice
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

export interface ReportInput extends Origins, Surroundings {
  /** The plugin's own data, which is read to tell whether it ran in a session. */
  store: Store
  onProgress?(progress: Progress): void
}

export async function createReport(options: ReportOptions, input: ReportInput): Promise<Report> {
  const { library, store, onProgress } = input
  const { window, frame, prices } = options
  const projects = new ProjectSettings(input)
  const warnings = new Set<string>()
  const sources = await findSources(options, input)

  async function findModel(name: string, source: Source): Promise<Model> {
    // With a file and its prices given, opencode need not be installed.
    if (prices && source.kind === "file") return unknownModel(name)
    return library.model(name).catch((error: unknown) => {
      warnings.add(`No prices from opencode: ${errorMessage(error)}`)
      return unknownModel(name)
    })
  }

  /** By session id and the time that it was made. */
  const replayed = new Map<string, Replayed>()
  const skipped: Report["skipped"] = []

  async function replay(source: Source, index: number): Promise<void> {
    const loaded = await source.load((place) => projects.at(place).config.toolActions)
    const recording = { ...loaded, ranWithPlugin: loaded.ranWithPlugin || hasPruned(store, loaded.id) }
    const steps = ownSteps(recording)
    // An empty session is no fault, unless the user asked for it.
    if (!steps.length && !options.targets.length) return
    if (!steps.length)
      throw new Error(`the session has no model steps${recording.copied ? " since it was forked" : ""}`)
    // Of two exports of one session, the later has more of it.
    const id = recording.id ? `${recording.id} ${recording.created}` : source.name
    const twin = replayed.get(id)?.session
    if (twin && twin.steps >= steps.length) throw new Error(`it is the same session as ${twin.source}`)

    const settings = projects.at(recording)
    const scene = await setScene(recording, {
      config: settings.config,
      overrides: settings.overrides,
      window,
      frame,
      prices,
      hourCache: modelsWithHourCache(recording, settings),
      model: (name) => findModel(name, source),
    })
    const progress = { session: index + 1, sessions: sources.length, title: recording.title || source.name }
    const comparison = await compare(scene, (step) => onProgress?.({ ...progress, step, steps: steps.length }))
    const outcomes = options.advice ? await tryChanges(scene, settings, comparison) : []
    if (twin) skipped.push({ source: twin.source, reason: `it is the same session as ${source.name}` })
    const started = distinct(steps.flatMap(({ message }) => subagentsOf(message.calls)))
    const session = { source: source.name, configFiles: filesOf(settings), ...comparison, subagents: [] }
    replayed.set(id, { session, outcomes, started })
    if (source.kind === "file") return
    const unlisted = started.filter((child) => !sources.some(({ name }) => name === child))
    sources.push(...unlisted.map((child) => storedSource(library, child)))
  }

  // The loop also visits the subagents that are added on the way.
  for (const [index, source] of sources.entries()) {
    await replay(source, index).catch((error) => skipped.push({ source: source.name, reason: errorMessage(error) }))
  }

  const all = [...replayed.values()]
  for (const { session, started } of all) {
    const absent = started.filter((id) => !all.some((other) => other.session.id === id))
    if (absent.length)
      session.warnings.push(`its figures leave out ${plural(absent.length, "subagent")}: ${listSome(absent, 3)}`)
  }
  const sessions = nested(all.map(({ session }) => session)).sort(byGain)
  const total = { sessions: sessions.length, ...addUp(sessions) }
  const outcomes = all.flatMap(({ outcomes }) => outcomes)
  const advice = options.advice ? advise(outcomes, total) : undefined
  const assumed = { window, frame, prices, configFiles: projects.files }
  return { total, sessions, advice, ...assumed, skipped, warnings: [...projects.warnings, ...warnings] }
}

interface Replayed {
  session: SessionReport
  outcomes: Outcome[]
  /** The ids of its subagents' sessions. */
  started: string[]
}

/** Puts each subagent under the session that ran it, whose figures then include it. */
function nested(sessions: readonly SessionReport[]): SessionReport[] {
  const byID = new Map(sessions.map((session) => [session.id, session]))
  const unplaced = new Set(sessions)
  function place(session: SessionReport): SessionReport {
    unplaced.delete(session)
    const children = [...unplaced].filter(({ parent }) => parent === session.id)
    // All at once, since where ids are redacted each child would claim the others too.
    for (const child of children) unplaced.delete(child)
    const subagents = children.map(place)
    return subagents.length
      ? { ...session, ...addUp([session, ...subagents]), subagents: subagents.sort(byGain) }
      : session
  }
  const placed = sessions.filter(({ parent }) => !parent || !byID.has(parent)).map(place)
  // Damaged exports may name each other as their parents.
  for (const session of unplaced) placed.push(place(session))
  return placed
}

const tokensSaved = (figures: Figures): number => figures.without.inputTokens - figures.with.inputTokens

const byGain = (a: Figures, b: Figures): number => b.savedUsd - a.savedUsd || tokensSaved(b) - tokensSaved(a)

function hasPruned(store: Store, sessionID: string): boolean {
  const journal = store.journal(sessionID)
  journal.refresh()
  return journal.ledger.requestCount > 0
}
