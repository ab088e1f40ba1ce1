// What the model had to fetch again after we pruned it, by file: the user's cue to pin one.

import { type Call, filesShown, is } from "../conversation/call.ts"
import type { Place } from "../conversation/passages.ts"
import { fileName, resolvePath } from "../conversation/paths.ts"
import { sum } from "../conversation/tokens.ts"
import { isRefetch } from "../ledger/ledger.ts"
import { isPinned, placeRef } from "../ledger/places.ts"
import { describeForUser } from "../policy/explain.ts"
import type { Row } from "../protocol.ts"
import { oneLine } from "../text/clip.ts"
import { addUnder } from "../text/values.ts"
import { matchesPath } from "../text/wildcard.ts"
import type { CommandContext } from "./command.ts"
import { createRow, inProviderTokens } from "./rows.ts"

/** The most often fetched first. What is no file goes by its call. */
export function fetchedBackRows({ history, snapshot }: CommandContext): Row[] {
  const { ledger, workspace } = snapshot()
  const filesOf = (call: Call): string[] => filesShown(call).map((path) => resolvePath(workspace, path))
  const fetches = new Map<string, Required<Place>[]>()
  for (const message of history) {
    for (const call of message.calls.filter((_, index) => isRefetch(ledger, message, index))) {
      const files = filesOf(call)
      for (const name of files.length ? files : [describeForUser(call, workspace)])
        addUnder(fetches, name, { message, call })
    }
  }
  return [...fetches]
    .sort(([, a], [, b]) => b.length - a.length)
    .flatMap(([name, places]): Row[] => {
      const latest = places.at(-1)
      if (!latest) return []
      const path = filesOf(latest.call).includes(name) ? name : undefined
      const pinned = path
        ? [...ledger.pinnedFiles].some((pattern) => matchesPath(pattern, path, workspace.root))
        : isPinned(ledger, latest)
      const size = (some: Required<Place>[]): number =>
        inProviderTokens(
          snapshot(),
          sum(some, ({ call }) => call.outputTokens),
        )
      const topic = `${oneLine(path ? fileName(path) : name, 120)} ×${places.length}`
      const how = is(latest.call, "recall") ? "the model recalled it" : "the model ran it again"
      const note = path ? oneLine(path.replace(`${workspace.root}/`, ""), 200) : how
      const ref = placeRef(ledger, latest)
      const sizes = { covered: size(places), tokens: size([latest]) }
      return [createRow({ ref, path, topic, note, state: "fetched", pinned, ...sizes })]
    })
}
