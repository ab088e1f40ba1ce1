// A session in the form in which it is searched.

import { constants, deflateRawSync, inflateRawSync } from "node:zlib"
import type { Document } from "./documents.ts"
import type { ListedSession } from "./listed-session.ts"
import { createIndex, type Index } from "./ranking.ts"

export interface SessionText {
  /** Unset for the session that searches. */
  session?: ListedSession
  /** The subagents that its calls started. Unset if the beginning of its history is not known. */
  subagents?: readonly string[]
  index: Index
  /** What the order of the hits goes by, for each document. */
  times: Float64Array
  isResult: Uint8Array
  /** Needed only for the few hits that are shown, so they may be compressed. */
  documents: readonly Document[] | Buffer
}

export const sessionText = (documents: readonly Document[]): SessionText => ({
  index: createIndex(documents),
  times: Float64Array.from(documents, ({ time }) => time),
  isResult: Uint8Array.from(documents, ({ call }) => (call ? 1 : 0)),
  documents,
})

/** For keeping: it is small, and holds on to none of the history. */
export function packSession(documents: readonly Document[]): SessionText {
  const json = JSON.stringify(documents.map(({ message: _message, call: _call, ...kept }) => kept))
  // The copy lets go of zlib's larger buffer.
  return { ...sessionText(documents), documents: Buffer.from(deflateRawSync(json, { level: constants.Z_BEST_SPEED })) }
}

export const unpack = ({ documents }: SessionText): readonly Document[] =>
  Buffer.isBuffer(documents) ? (JSON.parse(inflateRawSync(documents).toString()) as Document[]) : documents

export const bytesOf = ({ index, documents }: SessionText): number => index.bytes.length + documents.length
