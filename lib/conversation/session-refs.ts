// A ref into another session, such as "Xk2qa8Zp/m0042". Every session counts from m0001, so a tag says which is meant.

/** The end of an id is random on both hosts. The whole id would cost the model some 20 tokens for each ref. */
const TAG_LENGTH = 8

export const sessionTag = (sessionID: string): string => sessionID.replace(/[^\w]/g, "_").slice(-TAG_LENGTH)

export const refIn = (sessionID: string, ref: string): string => `${sessionTag(sessionID)}/${ref}`

/** The whole id serves as a tag too. */
export const isTagOf = (tag: string, sessionID: string): boolean => tag === sessionID || tag === sessionTag(sessionID)

export interface TaggedRefs {
  /** Unset for this session's own refs. */
  tag?: string
  refs: string
}

const REF = String.raw`[mb]\d+(?:\.\d+)?`
/** The end of a range may repeat the tag. */
const TAGGED = new RegExp(String.raw`\b(\w+)/(${REF})(?:\s*(?:[-–]|\.\.+|\sto\s)\s*(?:\1/)?(${REF}))?`, "gi")

/** Splits a list of refs by their sessions, and keeps their order. */
export function splitBySession(list: string): TaggedRefs[] {
  const parts: TaggedRefs[] = []
  let end = 0
  const addOwn = (refs: string): void => void (/\w/.test(refs) && parts.push({ refs }))
  for (const { 0: whole, 1: tag, 2: first, 3: last, index } of list.matchAll(TAGGED)) {
    addOwn(list.slice(end, index))
    parts.push({ tag, refs: last ? `${first}-${last}` : `${first}` })
    end = index + whole.length
  }
  if (!end) return [{ refs: list }]
  addOwn(list.slice(end))
  return parts
}
