import { type Call, currentTurn } from "../conversation/message.ts"
import { refOf } from "../ledger/ledger.ts"
import { isShown } from "../pipeline/view.ts"
import { addTo, emptyPlan, isEmpty } from "../policy/plan.ts"
import { isListed, touchesProtectedFile } from "../policy/protection.ts"
import { planStubs } from "../policy/stubs.ts"
import { commitBatch } from "../session/batch.ts"
import { nameMessages } from "../session/open.ts"
import { oneLine } from "../text/clip.ts"
import { formatTokens, plural } from "../text/format.ts"
import { messageNamed } from "../tools/originals.ts"
import type { Handler } from "./command.ts"

export const sweep: Handler = async (context, argument) => {
  if (argument && !/^[1-9]\d*$/.test(argument)) {
    throw new Error(
      `"${oneLine(argument, 40)}" is not a count. Use /dcp sweep, or /dcp sweep 5 for the last five results.`,
    )
  }
  const { conversation } = context.scene()
  // A stub needs its ref. A step with no call yet may still be running, and its key with it.
  nameMessages(context.session, conversation.slice(0, conversation.findLastIndex(({ calls }) => calls.length > 0) + 1))

  const scene = context.scene()
  const { config, coverage, ledger } = scene
  const shown = scene.view.filter(isShown)
  const turn = currentTurn(conversation)
  const inView = shown.flatMap(({ message }) => message.calls)
  const wanted = new Set(argument ? inView.slice(-Number(argument)) : turn.flatMap(({ calls }) => calls))
  const sweeps = (call: Call): boolean =>
    wanted.has(call) && !isListed(config.commands.protectedTools, call) && !touchesProtectedFile(config, call)

  const plan = emptyPlan()
  for (const item of shown.filter(({ message }) => !coverage.held.has(message.key))) {
    addTo(
      plan,
      planStubs(item, ledger, (call) => (sweeps(call) ? "swept" : undefined)),
    )
  }
  if (isEmpty(plan)) return "Nothing to sweep: those results are small, protected or pruned already."
  await commitBatch(context.runtime, context.session, scene, { plan, cause: "sweep", reason: "the user asked" })
  return `Swept ${plural(plan.stubs.length, "result")}, freeing ${formatTokens(plan.freed * scene.gauge.density)} tokens.`
}

const setPinned =
  (pinned: boolean): Handler =>
  async ({ session, history, scene }, name) => {
    const { ledger, conversation } = scene()
    if (!name) {
      const pins = history.filter(({ key }) => ledger.pins.has(key)).map((message) => refOf(ledger, message))
      return pins.length ? `Pinned: ${pins.join(", ")}` : "Nothing is pinned. Give a ref, as in /dcp pin m0042."
    }
    const message = messageNamed(name, history, ledger)
    const ref = refOf(ledger, message)
    if (ledger.pins.has(message.key) === pinned) return `${ref} is ${pinned ? "pinned already" : "not pinned"}.`
    if (pinned && !conversation.some(({ key }) => key === message.key)) {
      throw new Error(`${ref} cannot be pinned: native compaction took it. /dcp show still reads it.`)
    }
    await session.journal.commit({ type: "pin", message: message.key, pinned })
    return pinned ? `Pinned ${ref}. It stays in view, whole.` : `Unpinned ${ref}.`
  }

export const [pin, unpin] = [setPinned(true), setPinned(false)]

export const manual: Handler = async ({ session, scene }, argument) => {
  const word = argument.toLowerCase()
  if (word !== "" && word !== "on" && word !== "off") throw new Error("Use /dcp manual on, or /dcp manual off.")
  if (word) await session.journal.commit({ type: "manual", enabled: word === "on" })
  return `Manual mode is ${scene().manual ? "on" : "off"} for this session.`
}
