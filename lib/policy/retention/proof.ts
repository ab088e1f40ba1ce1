// A record is a claim about a file, and much can change a file unseen: a formatter, a script, the user. So a file's
// hash is noted as each step that touched it ends. A record is made only if the file still has that hash, and has
// every line that the record would show. It is then true both as of its call and as it enters the view.

import { createHash } from "node:crypto"
import { is } from "../../conversation/call.ts"
import type { KnownLines } from "../../conversation/known-lines.ts"
import { lastLine } from "../../conversation/lines.ts"
import type { Message } from "../../conversation/message.ts"
import { resolvePath } from "../../conversation/paths.ts"
import type { Entry } from "../../ledger/entries.ts"
import { memoize } from "../../text/memo.ts"
import { distinct } from "../../text/values.ts"
import type { Snapshot } from "../snapshot.ts"

const hashOf = (text: string): string => createHash("sha1").update(text).digest("base64url").slice(0, 16)

/** For the step that has just ended. */
export function hashesAfter({ readFile, workspace, config }: Snapshot, step: Message): Entry | undefined {
  const touched = step.calls.flatMap((call) => (!call.failed && is(call, "read", "change") ? call.paths : []))
  const files = distinct(
    config.strategies.fileRecords.enabled ? touched.map((path) => resolvePath(workspace, path)) : [],
  ).flatMap((path) => {
    const text = readFile(path)
    return text === undefined ? [] : { path, hash: hashOf(text) }
  })
  return files.length ? { type: "hashes", message: step.key, files } : undefined
}

/** One batch is planned many times over, and reads each file once. */
const provedLines = memoize((_: Snapshot) => new Map<string, string[] | undefined>())

export function isProved(snapshot: Snapshot, path: string, step: Message, { excerpts, toEnd }: KnownLines): boolean {
  const noted = snapshot.ledger.fileHashes.get(path)
  if (noted?.message !== step.key) return false
  const files = provedLines(snapshot)
  if (!files.has(path)) {
    const text = snapshot.readFile(path)
    files.set(
      path,
      text !== undefined && hashOf(text) === noted.hash ? text.replace(/\r?\n$/, "").split(/\r?\n/) : undefined,
    )
  }
  const actual = files.get(path)
  if (!actual || (toEnd && actual.length !== Math.max(...excerpts.map(lastLine)))) return false
  return excerpts.every(({ from, lines }) =>
    lines.every((line, index) => line.replace(/\r$/, "") === actual[from + index - 1]),
  )
}
