// The harm of pruning: what a recorded step used that is no longer in view.
import type { Call } from "../conversation/call.ts"
import type { Message } from "../conversation/message.ts"
import {
  namesHeld,
  namesUsed,
  quotedLines,
  STARVED_AT_NAMES,
  TOLERATED_MISSING_SHARE,
} from "../policy/retention/uses.ts"

export interface Harm {
  /** Steps before which the model had to fetch something again: those that were starved, or made a blind edit. */
  steps: number
  /** Steps that used several names which had left the view. */
  starved: number
  /** Edits that quote an earlier result, and those among them whose lines had left the view. */
  edits: number
  blindEdits: number
  /** Steps that a ticket, plan or review governed, and those among them that were taken with it out of view. */
  briefed: number
  adrift: number
  /** The price of the extra requests. What they fetched is also paid for in each later one. */
  refetchUsd: number
}

export const noHarm = (): Harm => ({
  steps: 0,
  starved: 0,
  edits: 0,
  blindEdits: 0,
  briefed: 0,
  adrift: 0,
  refetchUsd: 0,
})

/** Whether the request holds this text. */
export type InView = (text: string) => boolean

/** The lines that each edit quotes, and where from. They go by the recording alone, so every run has the same. */
const quotesBy = new WeakMap<Call, { line: string; source: Call }[]>()

/** Follows a replay step by step, and tallies the harm. */
export class Needs {
  /** The calls since the last compaction, and for each name those that hold it. */
  #calls: Call[] = []
  readonly #holders = new Map<string, Call[]>()

  /** After a recorded compaction the model did without what it took, so the recording shows no need of that. */
  compacted(): void {
    this.#calls = []
    this.#holders.clear()
  }

  /** Takes the next step, and returns the fewest earlier calls that the model would have to repeat first. */
  check(step: Message, inView: InView, harm: Harm): Call[] {
    const repeats = new Set(step.calls.flatMap((call) => this.#sourcesOfBlindEdit(call, inView, harm)))
    const used = namesUsed(step)
    const lost = used.filter((name) => this.#holders.has(name) && !inView(name))
    if (lost.length >= STARVED_AT_NAMES) {
      harm.starved++
      this.#addHolders(lost, repeats)
    }
    if (repeats.size) harm.steps++
    for (const call of step.calls) this.#remember(call)
    return [...repeats]
  }

  #sourcesOfBlindEdit(call: Call, inView: InView, harm: Harm): Call[] {
    const quotes =
      quotesBy.get(call) ??
      quotedLines(call).flatMap((line) => {
        const source = this.#calls.findLast(({ output, failed }) => !failed && output.includes(line))
        return source ? [{ line, source }] : []
      })
    quotesBy.set(call, quotes)
    if (!quotes.length) return []
    harm.edits++
    const missing = quotes.filter(({ line }) => !inView(line))
    if (missing.length <= quotes.length * TOLERATED_MISSING_SHARE) return []
    harm.blindEdits++
    return missing.map(({ source }) => source)
  }

  /** Adds the call that holds the most of the missing names, the shortest of equals, until at most one is missing. */
  #addHolders(names: readonly string[], repeats: Set<Call>): void {
    for (;;) {
      const missing = names
        .map((name) => this.#holders.get(name) ?? [])
        .filter((holders) => !holders.some((call) => repeats.has(call)))
      const held = new Map<Call, number>()
      for (const call of missing.flat()) held.set(call, (held.get(call) ?? 0) + 1)
      const [best] = [...held].sort(([a, inA], [b, inB]) => inB - inA || a.output.length - b.output.length)
      if (!best || missing.length <= 1) return
      repeats.add(best[0])
    }
  }

  #remember(call: Call): void {
    this.#calls.push(call)
    for (const name of namesHeld(call)) {
      const holders = this.#holders.get(name)
      if (holders) holders.push(call)
      else this.#holders.set(name, [call])
    }
  }
}
