// /dcp off and /dcp on.

import { wholeTokens } from "../policy/off.ts"
import type { Snapshot } from "../policy/snapshot.ts"
import { followOffSwitch } from "../session/decide.ts"
import { withToolsDue } from "../session/frame.ts"
import { formatTokens } from "../text/format.ts"
import { type CommandContext, type Handler, offReason } from "./command.ts"
import { describeRewrite } from "./rewrite.ts"

async function setOff({ session, snapshot }: CommandContext, off: boolean): Promise<Snapshot> {
  if (snapshot().ledger.off !== off) await session.journal.commit({ type: "off", off })
  followOffSwitch(session, snapshot())
  return snapshot()
}

export const turnOff: Handler = async (context) => {
  const before = context.snapshot()
  const snapshot = withToolsDue(context.session, await setOff(context, true), context.runtime.now())
  const { model, conversation, ledger } = snapshot
  const whole = wholeTokens(snapshot)
  const size = `${formatTokens(whole)} tokens`
  if (!ledger.decisions.whole) {
    return (
      `Pruning is off, but the whole history (${size}) will not fit this model. ` +
      "So nothing more is pruned, and what has been stays out until it fits, as it may with a larger model. " +
      "/dcp on turns pruning on again."
    )
  }
  return [
    `Pruning is off. The next request sends this session's whole history, ${size}.${describeRewrite(before, snapshot, context.runtime.now())}`,
    model.compactsAt > 0 &&
      whole >= model.compactsAt &&
      `That will not fit for long: opencode compacts a session from ${formatTokens(model.compactsAt)} on.`,
    conversation.some(({ checkpoint }) => checkpoint) && "What opencode's own compaction took stays out.",
    ledger.notes.length > 0 && "Your notes are no part of the history, so they are not sent meanwhile.",
    "/dcp on brings the smaller view back.",
  ]
    .filter(Boolean)
    .join(" ")
}

export const turnOn: Handler = async (context) => {
  const before = context.snapshot()
  const snapshot = await setOff(context, false)
  return snapshot.off
    ? offReason(snapshot)
    : `Pruning is on. The next request is ${formatTokens(snapshot.requestTokens)} tokens.${describeRewrite(before, snapshot, context.runtime.now())}`
}
