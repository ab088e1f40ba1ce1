import type { Ledger } from "../ledger/ledger.ts"
import { PROJECT_FLAG, readQuery, stateLabel } from "../protocol.ts"
import { anyCase } from "../recall/search.ts"
import { oneLine } from "../text/clip.ts"
import { plural } from "../text/format.ts"
import { distinct } from "../text/values.ts"
import type { Handler } from "./command.ts"
import { hitRows } from "./hit-rows.ts"
import { rowLines } from "./rows.ts"

const MOST_HITS = 12
/** What fits beside the refs in a terminal of 80 columns. */
const EXCERPT_WIDTH = 61

export const find: Handler = async (context, argument) => {
  const { text, inProject } = readQuery(argument)
  const query = text.replace(/^(["'])(.+)\1$/s, "$2")
  if (!query.trim()) throw new Error("Give the text to look for, as in /dcp find timeout.")
  const { rows, count, shortfall } = await hitRows(context, { text: query, inProject }, MOST_HITS)
  const noted = inProject ? [] : notesWith(query, context.session.ledger)
  const lines = (...some: (string | false)[]): string => [...noted, ...some].filter(Boolean).join("\n")
  if (!count) {
    const none = inProject
      ? "was not found in this project's other sessions."
      : `is nowhere in this session.\n/dcp find ${PROJECT_FLAG} <text> searches the project's other sessions.`
    return lines(!noted.length && `"${oneLine(query, 40)}" ${none}`, shortfall)
  }
  const isElsewhere = rows.map(({ state }) => state === "elsewhere")
  return lines(
    `Found in ${plural(count, "place")}${count > MOST_HITS ? `; these ${MOST_HITS} match best` : ""}:`,
    ...rows.map((row, index) => {
      const excerpt = oneLine(row.topic, EXCERPT_WIDTH)
      if (isElsewhere[index]) return `${row.ref} ${row.note}\n  ${excerpt}`
      return rowLines(row.ref, `(${stateLabel(row)}) ${row.note}`, excerpt)
    }),
    shortfall,
    isElsewhere.includes(false) && "/dcp show <ref> reads one, and /dcp pin <ref> keeps it in view.",
    isElsewhere.includes(true) && "/dcp show <ref> reads one, and /dcp attach <ref> adds it to this session.",
  )
}

function notesWith(query: string, { notes, decisions }: Ledger): string[] {
  const written = [
    ...notes.map(({ text }) => text),
    ...[...decisions.blocks.values()].flatMap((block) => block.notes ?? []),
  ]
  return distinct(written)
    .filter((text) => anyCase(query).test(text))
    .map((text) => `Your note: ${oneLine(text, 200)}`)
}
