// A record is a claim about a file, and much can change a file unseen: a formatter, a script, the user. So a file's
// hash is noted as each step that touched it ends, and a record is made only if both that and the disk bear it out.

import { createHash } from "node:crypto"
import { is } from "../../conversation/call.ts"
import { isWhole, type KnownLines } from "../../conversation/known-lines.ts"
import { lastLine } from "../../conversation/lines.ts"
import type { Message } from "../../conversation/message.ts"
import { resolvePath } from "../../conversation/paths.ts"
import type { Entry } from "../../ledger/entries.ts"
import { memoize } from "../../text/memo.ts"
import { distinct } from "../../text/values.ts"
import type { Snapshot } from "../snapshot.ts"

const linesOf = (text: string): string[] => text.replace(/\r?\n$/, "").split(/\r?\n/)

const hashOf = (lines: readonly string[]): string =>
  createHash("sha1").update(lines.join("\n")).digest("base64url").slice(0, 16)

/** For the step that has just ended. */
export function hashesAfter({ readFile, workspace, config }: Snapshot, step: Message): Entry | undefined {
  if (!config.strategies.fileRecords.enabled) return undefined
  const touched = step.calls.flatMap((call) => (!call.failed && is(call, "read", "change") ? call.paths : []))
  const files = distinct(touched.map((path) => resolvePath(workspace, path))).flatMap((path) => {
    const text = readFile(path)
    return text === undefined ? [] : { path, hash: hashOf(linesOf(text)) }
  })
  return files.length ? { type: "hashes", message: step.key, files } : undefined
}

/** What the calls up to the end of a step say that a file holds. */
export interface Claim {
  message: Message
  known: KnownLines
}

/** One batch is planned many times over, and reads each file once. */
const filesRead = memoize((_: Snapshot) => new Map<string, { lines: string[]; hash: string } | undefined>())

/** Whether `claim` held when its step ended, and `latest`, which follows from it, has held from its own step until now. */
export function isProved(snapshot: Snapshot, path: string, claim: Claim, latest: Claim): boolean {
  const hashAfter = ({ message }: Claim): string | undefined =>
    snapshot.ledger.fileHashes.get(path)?.find((one) => one.message === message.key)?.hash
  if (hashAfter(latest) === undefined) return false
  // A hash can vouch only for a whole file.
  if (claim !== latest && !(isWhole(claim.known) && hashOf(claim.known.excerpts[0]?.lines ?? []) === hashAfter(claim)))
    return false

  const files = filesRead(snapshot)
  if (!files.has(path)) {
    const text = snapshot.readFile(path)
    files.set(path, text === undefined ? undefined : { lines: linesOf(text), hash: hashOf(linesOf(text)) })
  }
  const file = files.get(path)
  const { excerpts, toEnd } = latest.known
  if (!file || file.hash !== hashAfter(latest) || (toEnd && file.lines.length !== Math.max(...excerpts.map(lastLine))))
    return false
  return excerpts.every(({ from, lines }) => lines.every((line, index) => line === file.lines[from + index - 1]))
}
