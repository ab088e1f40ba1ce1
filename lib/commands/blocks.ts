import { blockRef, parseRef } from "../conversation/refs.ts"
import { estimateTokens } from "../conversation/tokens.ts"
import { toProviderTokens } from "../cost/calibration.ts"
import { fold } from "../ledger/fold.ts"
import { type Block, blocksOver, coveredBy } from "../ledger/ledger.ts"
import { summaryText } from "../pipeline/inject.ts"
import { render } from "../pipeline/render.ts"
import { existsIn, stillStands } from "../pipeline/sync.ts"
import { createSnapshot, type Snapshot } from "../policy/snapshot.ts"
import type { BlockRow } from "../protocol.ts"
import { findOriginal } from "../recall/originals.ts"
import { oneLine } from "../text/clip.ts"
import { formatTokens, plural } from "../text/format.ts"
import { paginate } from "../text/pages.ts"
import type { CommandContext, Handler } from "./command.ts"

export function blockRows({ history, snapshot }: CommandContext): BlockRow[] {
  const { ledger, coverage, calibration } = snapshot()
  const exists = existsIn(history)
  return [...ledger.blocks.values()].map((block) => ({
    id: block.id,
    topic: oneLine(block.topic, 80),
    origin: block.origin,
    state: coverage.states.get(block.id) ?? (stillStands(block, ledger, exists) ? "compacted" : "undone"),
    covered: Math.round(toProviderTokens(calibration, block.covered)),
    tokens: Math.round(toProviderTokens(calibration, estimateTokens(summaryText(block)))),
  }))
}

const MOST_ROWS = 100

function table(rows: readonly BlockRow[], whenEmpty: string): string {
  const lines = rows.slice(-MOST_ROWS).map(({ id, origin, state, covered, tokens, topic }) => {
    const size = `${formatTokens(covered)} -> ${formatTokens(tokens)}`
    return `${blockRef(id).padEnd(6)}${origin.padEnd(11)}${state.padEnd(10)}${size.padEnd(16)}${oneLine(topic, 32)}`
  })
  if (rows.length > MOST_ROWS) lines.unshift(`(${rows.length - MOST_ROWS} older ones are in the panel)`)
  return lines.join("\n") || whenEmpty
}

export const listBlocks: Handler = (context) => table(blockRows(context), "No blocks yet.")

export function blockNamed({ session }: CommandContext, name: string): Block {
  const ref = parseRef(name, "block")
  const block = ref?.kind === "block" ? session.ledger.blocks.get(ref.block) : undefined
  if (!block) throw new Error(`There is no block "${oneLine(name, 40)}". /dcp blocks lists them.`)
  return block
}

export const blockText = ({ summary, verbatim }: Block): string => [summary, ...verbatim].join("\n\n")

export const show: Handler = (context, argument) => {
  const [name = "", page = "1"] = argument.split(/\s+/)
  if (!name) throw new Error("Give a ref, as in /dcp show b3 or /dcp show m0042.")
  const isBlock = parseRef(name, "block")?.kind === "block"
  const text = isBlock
    ? blockText(blockNamed(context, name))
    : findOriginal(name, context.history, context.session.ledger).text
  const pages = paginate(text)
  const body = pages[Number(page) - 1]
  if (body === undefined) throw new Error(`${name} has ${plural(pages.length, "page")}.`)
  return pages.length > 1 ? `${body}\n(page ${page} of ${pages.length}: /dcp show ${name} <page>)` : body
}

const setRestored =
  (restored: boolean): Handler =>
  async (context, name) => {
    const from = restored ? "active" : "restored"
    const rows = blockRows(context)
    if (!name)
      return table(
        rows.filter(({ state }) => state === from),
        `No block is ${from}.`,
      )

    const { id } = blockNamed(context, name)
    const before = context.snapshot()
    const state = rows.find((row) => row.id === id)?.state
    if (state !== from) throw new Error(`${blockRef(id)} ${whyNot(before, id, state)}.`)

    const entry = { type: "restore", block: id, restored } as const
    const after = createSnapshot(render(before.conversation, fold(before.ledger, [entry])), before)
    const size = `${formatTokens(after.requestTokens)} tokens`
    if (restored && after.requestTokens > after.limits.hardLimit) {
      throw new Error(
        `${blockRef(id)} will not fit: the request would be ${size}. /dcp show reads its messages one by one.`,
      )
    }
    await context.session.journal.commit(entry)
    const stored = coveredBy(before.ledger, id, context.history)
    const taken = restored && stored.length > (before.coverage.members.get(id)?.length ?? 0)
    return [
      `${restored ? "Restored" : "Re-applied"} ${blockRef(id)}. The next request is ${size}.`,
      after.requestTokens > after.limits.max &&
        `That does not fit the limit of ${formatTokens(after.limits.max)}, so other messages may be pruned.`,
      taken && "Native compaction took some of its messages, and those stay out.",
    ]
      .filter(Boolean)
      .join(" ")
  }

function whyNot({ coverage, ledger }: Snapshot, id: number, state: BlockRow["state"] | undefined): string {
  if (state === "compacted") return "cannot be changed: native compaction took its messages. /dcp show still reads them"
  if (state === "undone") return "is retired, since its messages were undone"
  if (state !== "replaced") return `is already ${state}`
  const [member] = coverage.members.get(id) ?? []
  const outer = member && blocksOver(ledger, member).findLast((other) => coverage.states.get(other) === "active")
  return `is inside ${blockRef(outer ?? id)}; restore that first`
}

export const [decompress, recompress] = [setRestored(true), setRestored(false)]
