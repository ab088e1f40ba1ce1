import { stateLabel } from "../protocol.ts"
import { oneLine } from "../text/clip.ts"
import { plural } from "../text/format.ts"
import type { Handler } from "./command.ts"
import { hitRows, rowLines } from "./rows.ts"

const MOST_HITS = 12
/** What fits beside the refs in a terminal of 80 columns. */
const EXCERPT_WIDTH = 61

export const find: Handler = (context, argument) => {
  const query = argument.replace(/^(["'])(.+)\1$/s, "$2")
  if (!query) throw new Error("Give the text to look for, as in /dcp find timeout.")
  const hits = hitRows(context, query)
  if (!hits.length) return `"${oneLine(query, 40)}" is nowhere in this session.`
  const best = hits.length > MOST_HITS ? `; these ${MOST_HITS} match best` : ""
  return [
    `Found in ${plural(hits.length, "place")}${best}:`,
    ...hits
      .slice(0, MOST_HITS)
      .map((hit) => rowLines(hit.ref, `(${stateLabel(hit)}) ${hit.note}`, oneLine(hit.topic, EXCERPT_WIDTH))),
    "/dcp show <ref> reads one, and /dcp pin <ref> keeps it in view.",
  ].join("\n")
}
