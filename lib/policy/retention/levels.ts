// How hard the model needs something, and which of that each way of pruning may take.

/** The least needed first. */
export const LEVELS = [
  /** Its work is done, or a later result holds the same. */
  "finished",
  /** It was used not long ago, and may be again. */
  "recent",
  /** The same, of a file that the work has changed, and is likelier still to come back to. */
  "changedLately",
  /** Earlier prompts and answers. Only a summary can stand for them. */
  "prose",
  /** What is pasted into the current instruction. */
  "paste",
  /** It was gathered for work that is still to be done. */
  "research",
  /** What the work is changing or following. */
  "inHand",
  /** We took it once, and the model went and got it again. */
  "fetchedBack",
  /** It says what the work must achieve: see briefs/. */
  "brief",
  /** The session's first prompt, and the one that is being carried out. */
  "instruction",
  /** The user brought it back. */
  "restored",
  /** The user's settings or words, and instructions for the model. */
  "protected",
  "pinned",
  /** What opencode's own compaction left. */
  "fixed",
] as const

export type Level = (typeof LEVELS)[number]

export interface Assessment {
  level: Level
  /** For the user: "its file is being changed". */
  reason: string
  /** Within a level, the lowest goes first. */
  rank: number
  /** Every reason that it has to stay, this one included. */
  all?: readonly Assessment[]
}

export const byNeed = (a: Pick<Assessment, "level" | "rank">, b: Pick<Assessment, "level" | "rank">): number =>
  LEVELS.indexOf(a.level) - LEVELS.indexOf(b.level) || Number(a.rank > b.rank) - Number(a.rank < b.rank)

/** Says whether something that is needed this hard may be taken out of the view. */
export type Reach = (assessment: Assessment) => boolean

export const upTo =
  (level: Level, rank = Number.POSITIVE_INFINITY): Reach =>
  (assessment) =>
    byNeed(assessment, { level, rank }) <= 0

export const only =
  (...levels: Level[]): Reach =>
  ({ level }) =>
    levels.includes(level)

/** A reach that skips a level must not take something for a stronger reason, and so miss a weaker one at that level. */
const forEveryReason =
  (reach: Reach): Reach =>
  (assessment) =>
    (assessment.all ?? [assessment]).every(reach)

export const either =
  (...reaches: Reach[]): Reach =>
  (assessment) =>
    reaches.some((reach) => reach(assessment))

/** An emergency batch climbs from `routine` to `emergency`, and further only if opencode is about to compact. */
export const REACH = {
  routine: upTo("finished"),
  overLimit: upTo("recent"),
  emergency: upTo("inHand"),
  nudge: only("finished", "prose", "instruction"),
  compress: forEveryReason(
    either(upTo("recent"), only("prose", "paste", "research", "fetchedBack", "instruction", "restored")),
  ),
  sweep: upTo("instruction"),
} satisfies Record<string, Reach>

export const PROTECTED = only("restored", "protected")
