// How hard the model needs something, and which of that each way of pruning may take.

/** The least needed first. */
export const CLASSES = [
  /** Its work is over, or a later result holds the same. */
  "done",
  /** It was used not long ago and may be again, or it is an earlier prompt or answer. */
  "recent",
  /** The work is changing it, or has yet to use it. */
  "working",
  /** We took it once, and the model went and got it again. */
  "fetchedBack",
  /** It is on the list of what is carried: see carried/. */
  "carried",
  /** By the user's settings, words or `/dcp restore`, or as instructions for the model. */
  "protected",
  /** By `/dcp pin`. So are the session's first prompt, the one in hand, and what opencode's compaction left. */
  "pinned",
] as const

export type Class = (typeof CLASSES)[number]

export interface Need {
  class: Class
  /** The model's own `compress` may not take it. That tool goes by this flag alone, and all else by the class. */
  keptFromCompress: boolean
  /** For the user: "its file is being changed". */
  reason: string
  /** Within a class what `compress` may take goes first, and then the lowest rank. */
  rank: number
}

export const need = (ofClass: Class, reason = "", rank = 0): Need => ({
  class: ofClass,
  keptFromCompress: false,
  reason,
  rank,
})

export const firmNeed = (ofClass: Class, reason = "", rank = 0): Need => ({
  ...need(ofClass, reason, rank),
  keptFromCompress: true,
})

export const byNeed = (a: Need, b: Need): number =>
  CLASSES.indexOf(a.class) - CLASSES.indexOf(b.class) ||
  Number(a.keptFromCompress) - Number(b.keptFromCompress) ||
  Number(a.rank > b.rank) - Number(a.rank < b.rank)

/** Says whether something that is needed this hard may be taken out of the view. */
export type Reach = (need: Need) => boolean

const takes =
  (...classes: Class[]): Reach =>
  (need) =>
    classes.includes(need.class)

export const REACH = {
  routine: takes("done"),
  /** An emergency batch tries this first. Over a limit that no batch can get under, it is all that goes. */
  gentle: takes("done", "recent"),
  emergency: takes("done", "recent", "working"),

  // Only when opencode is about to compact, in this order: see emergency/floor.ts.
  withProtected: takes("done", "recent", "working", "protected"),
  withFetchedBack: takes("done", "recent", "working", "fetchedBack"),
  withCarried: takes("done", "recent", "working", "fetchedBack", "carried"),
  lastResort: takes("done", "recent", "working", "fetchedBack", "carried", "protected"),

  sweep: takes("done", "recent", "working", "fetchedBack", "carried"),
  compress: (need) => !need.keptFromCompress,
} satisfies Record<string, Reach>

/** The rank of what shares the class of pins, and cannot be unpinned. */
export const FIXED = 1

export const isPin = (need: Need): boolean => need.class === "pinned" && need.rank < FIXED
