import { parseRef } from "../conversation/refs.ts"
import type { Block } from "../ledger/ledger.ts"
import { type Row, stateLabel } from "../protocol.ts"
import { oneLine } from "../text/clip.ts"
import { formatTokens } from "../text/format.ts"
import type { CommandContext, Handler } from "./command.ts"
import { blockRows, rowLines, stubRows } from "./rows.ts"

const MOST_ROWS = 30

export function table(rows: readonly Row[]): string[] {
  return rows.map((row) => {
    const size =
      row.state === "active" && !row.pinned
        ? `${formatTokens(row.covered)} → ${formatTokens(row.tokens)}`
        : stateLabel(row)
    return rowLines(row.ref, row.topic, `${size}, ${row.note}`)
  })
}

export const listBlocks: Handler = (context, argument) => {
  const all = [...blockRows(context), ...stubRows(context)].sort((a, b) => a.position - b.position)
  if (!all.length) return "Nothing has been pruned yet."
  const current = all.filter(({ state }) => state !== "replaced")
  const rows = argument.toLowerCase() === "all" ? all : current.slice(-MOST_ROWS)
  return [
    "What was pruned, oldest first, with its tokens before and after:",
    ...(rows.length < all.length ? [`(${all.length - rows.length} older or merged ones: /dcp blocks all)`] : []),
    ...table(rows),
    "/dcp show <ref> reads one, and /dcp pin <ref> brings it back.",
  ].join("\n")
}

export function blockNamed({ session }: CommandContext, name: string): Block {
  const ref = parseRef(name, "block")
  const block = ref?.kind === "block" ? session.ledger.decisions.blocks.get(ref.block) : undefined
  if (!block) throw new Error(`There is no block "${oneLine(name, 40)}". /dcp blocks lists them.`)
  return block
}
