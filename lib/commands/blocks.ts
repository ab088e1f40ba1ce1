import { parseRef } from "../conversation/refs.ts"
import type { Block } from "../ledger/ledger.ts"
import { type Row, stateLabel } from "../protocol.ts"
import { oneLine } from "../text/clip.ts"
import { formatTokens, listSome } from "../text/format.ts"
import type { CommandContext, Handler } from "./command.ts"
import { fetchedBackRows } from "./fetched-back.ts"
import { blockRows, groupSmall, rowLines, stubRows } from "./rows.ts"

const MOST_ROWS = 30

export function table(rows: readonly Row[]): string[] {
  return rows.map((row) => {
    const size =
      (row.state === "active" || row.state === "group") && !row.pinned
        ? `${formatTokens(row.covered)} → ${formatTokens(row.tokens)}`
        : stateLabel(row)
    return rowLines(row.ref, row.topic, `${size}, ${row.note}`)
  })
}

export const listBlocks: Handler = (context, argument) => {
  const inOrder = (rows: Row[]): Row[] => rows.sort((a, b) => a.position - b.position)
  const [blocks, stubs] = [blockRows(context), stubRows(context)]
  if (!blocks.length && !stubs.length) return "Nothing has been pruned yet."
  const listed = inOrder([...blocks, ...groupSmall(stubs)])
  const latest = listed.filter(({ state }) => state !== "replaced").slice(-MOST_ROWS)
  const isAll = argument.toLowerCase() === "all"
  const left = isAll ? 0 : listed.length - latest.length
  const fetched = fetchedBackRows(context).map(({ topic }) => topic)
  return [
    "What was pruned, oldest first, with its tokens before and after:",
    ...(left ? [`(${left} older or merged ones: /dcp blocks all)`] : []),
    ...table(isAll ? inOrder([...blocks, ...stubs]) : latest),
    "/dcp show <ref> reads one, and /dcp pin <ref> brings it back.",
    ...(fetched.length ? [`Fetched back: ${listSome(fetched, 6)}. /dcp pin <path> keeps a file in view.`] : []),
  ].join("\n")
}

export function blockNamed({ session }: CommandContext, name: string): Block {
  const ref = parseRef(name, "block")
  const block = ref?.kind === "block" ? session.ledger.decisions.blocks.get(ref.block) : undefined
  if (!block) throw new Error(`There is no block "${oneLine(name, 40)}". /dcp blocks lists them.`)
  return block
}
