import type { Conversation } from "../conversation/message.ts"
import type { Entry } from "../ledger/entries.ts"
import { fold } from "../ledger/fold.ts"
import { render } from "../pipeline/render.ts"
import { planCopies } from "../policy/carried/copies.ts"
import { createSnapshot, type Snapshot } from "../policy/snapshot.ts"
import { renewCopies } from "../session/carry.ts"
import { assignRefs } from "../session/history.ts"
import { open } from "../session/open.ts"
import type { Runtime } from "../session/runtime.ts"
import type { Session } from "../session/session.ts"
import { loadStoredInput, snapshotGetter } from "../session/snapshot.ts"
import { publishSoon } from "../session/status.ts"
import { formatTokens } from "../text/format.ts"
import { LIMITS } from "../tools/arguments.ts"
import { describeRewrite } from "./rewrite.ts"

export interface CommandContext {
  runtime: Runtime
  session: Session
  /** The whole history, also what native compaction took. */
  history: Conversation
  /** The next request, by the ledger as it is at the moment of the call. */
  snapshot(): Snapshot
}

/** Returns the answer for the user, or throws an error that is one. */
export type Handler = (context: CommandContext, argument: string) => string | Promise<string>

/** What only reads does not queue, so that it answers while a summariser runs. */
export function inContext<Result>(
  runtime: Runtime,
  session: Session,
  { writes, needsRefs = true }: { writes: boolean; needsRefs?: boolean },
  task: (context: CommandContext) => Result | Promise<Result>,
): Promise<Result> {
  const run = async (): Promise<Result> => {
    runtime.reloadSettings()
    await open(runtime, session)
    const subject = await loadStoredInput(runtime, session)
    if (needsRefs) tryAssignRefs(session, subject.all)
    const snapshot = snapshotGetter(runtime, session, subject)
    const result = await task({ runtime, session, history: subject.all, snapshot })
    if (!writes) return result
    if (!session.journal.newer && !subject.isUndoPending) renewCopies(runtime, session, snapshot())
    publishSoon(runtime, session, snapshot())
    return result
  }
  return writes ? session.run(run) : run()
}

function tryAssignRefs(session: Session, history: Conversation): void {
  try {
    assignRefs(session, history)
  } catch {
    // The journal cannot be written. A command that changes it says so, and the others can still answer.
  }
}

export function requireOn({ snapshot }: CommandContext): void {
  if (snapshot().off) throw new Error(offReason(snapshot()))
}

export const offReason = ({ ledger }: Snapshot): string =>
  ledger.off
    ? "Pruning is off in this session. /dcp on turns it on."
    : 'Pruning is off here, since "enabled" is false in your settings for this model or agent.'

/** The next request as it would be after these entries. */
export function withEntries(snapshot: Snapshot, entries: readonly Entry[], now: number): Snapshot {
  const after = (before: Snapshot, more: readonly Entry[]): Snapshot =>
    createSnapshot(render(before.conversation, fold(before.ledger, more), { earlier: before.earlier }), before)
  const decided = after(snapshot, entries)
  return after(decided, [planCopies(decided, new Map(), now)])
}

/** Writes the entries, unless what they bring back would overflow the model. Returns what to say of its size and cost. */
export async function commitIfFits(
  { runtime, session, snapshot }: CommandContext,
  entries: readonly Entry[],
  subject: string,
): Promise<string> {
  const before = snapshot()
  const after = withEntries(before, entries, runtime.now())
  const { requestTokens, limits } = after
  const size = `${formatTokens(requestTokens)} tokens`
  if (requestTokens > limits.hardLimit && requestTokens > before.requestTokens) {
    throw new Error(`${subject} will not fit: the request would be ${size}. /dcp show reads any message.`)
  }
  for (const entry of entries.slice(0, -1)) session.journal.append(entry)
  // This one's flush takes the others to the disk too.
  for (const entry of entries.slice(-1)) await session.journal.commit(entry)
  const warning =
    requestTokens > limits.max
      ? ` That does not fit the limit of ${formatTokens(limits.max)}, so other messages may be pruned.`
      : ""
  return `The next request is ${size}.${warning}${describeRewrite(before, after, runtime.now())}`
}

/** For text to find, refs and paths. Each may be searched for, or said back. */
export function requireShort(argument = ""): void {
  if (argument.length > LIMITS.queryLength)
    throw new Error(`That has ${argument.length} characters, and this command takes ${LIMITS.queryLength} at most.`)
}

/** Splits at spaces outside quotes. A backslash stays, as Windows paths need. */
export const splitWords = (line: string): string[] =>
  (line.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? []).map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"))
