import { readQuery, stateLabel } from "../protocol.ts"
import { anyCase } from "../recall/search.ts"
import { oneLine } from "../text/clip.ts"
import { plural } from "../text/format.ts"
import { distinct } from "../text/values.ts"
import type { CommandContext, Handler } from "./command.ts"
import { projectHitRows } from "./other-sessions.ts"
import { hitRows, rowLines } from "./rows.ts"

const MOST_HITS = 12
/** What fits beside the refs in a terminal of 80 columns. */
const EXCERPT_WIDTH = 61

export const find: Handler = (context, argument) => {
  const { text, inProject } = readQuery(argument)
  const query = text.replace(/^(["'])(.+)\1$/s, "$2")
  if (!query.trim()) throw new Error("Give the text to look for, as in /dcp find timeout.")
  return inProject ? findInProject(context, query) : findHere(context, query)
}

async function findInProject(context: CommandContext, query: string): Promise<string> {
  const { rows, count, shortfall } = await projectHitRows(context, query, MOST_HITS)
  if (!count) return `"${oneLine(query, 40)}" was not found in this project's other sessions. ${shortfall}`.trim()
  return [
    `Found in ${plural(count, "place")}${count > MOST_HITS ? `; these ${MOST_HITS} match best` : ""}:`,
    ...rows.map(({ ref, note, topic }) => `${ref} ${note}\n  ${oneLine(topic, EXCERPT_WIDTH)}`),
    ...(shortfall ? [shortfall] : []),
    "/dcp show <ref> reads one, and /dcp attach <ref> adds it to this session.",
  ].join("\n")
}

function findHere(context: CommandContext, query: string): string {
  const hits = hitRows(context, query)
  const { notes, decisions } = context.session.ledger
  const written = [
    ...notes.map(({ text }) => text),
    ...[...decisions.blocks.values()].flatMap((block) => block.notes ?? []),
  ]
  const noted = distinct(written)
    .filter((text) => anyCase(query).test(text))
    .map((text) => `Your note: ${oneLine(text, 200)}`)
  if (!hits.length) return noted.join("\n") || `"${oneLine(query, 40)}" is nowhere in this session.`
  const best = hits.length > MOST_HITS ? `; these ${MOST_HITS} match best` : ""
  return [
    ...noted,
    `Found in ${plural(hits.length, "place")}${best}:`,
    ...hits
      .slice(0, MOST_HITS)
      .map((hit) => rowLines(hit.ref, `(${stateLabel(hit)}) ${hit.note}`, oneLine(hit.topic, EXCERPT_WIDTH))),
    "/dcp show <ref> reads one, and /dcp pin <ref> keeps it in view.",
  ].join("\n")
}
