import { callPaths, callSignature, changesFiles, RECALL } from "../../conversation/calls.ts"
import { filesShown, linesRead, shortName, spans, WHOLE_FILE } from "../../conversation/files.ts"
import { type Call, currentTurn, isStep, type Message, messageProse } from "../../conversation/message.ts"
import { callStub } from "../../ledger/ledger.ts"
import type { Rendering } from "../../pipeline/render.ts"
import { isShown } from "../../pipeline/view.ts"
import type { Snapshot } from "../snapshot.ts"

/** For how many steps each of these stays in use. */
const STEPS = { editedFile: 20, edit: 8, fetchedAgain: 30 }
/** Models return to a file that they changed earlier in the turn. Holding this much of it costs less than a re-read. */
const SMALL_READ = 2000

/** The calls in view that the model is likely to need again soon, and would have to repeat if they went. */
export function workingSet(snapshot: Snapshot): Set<Call> {
  const { conversation, view } = snapshot
  const steps = conversation.filter(isStep)
  const turn = currentTurn(conversation)
  const task = turn[0] ? messageProse(turn[0]) : ""
  const beingEdited = filesChangedIn(steps.slice(-STEPS.editedFile))
  const editedThisTurn = filesChangedIn(turn)
  const recent = new Set(steps.slice(-STEPS.edit))

  const inUse = (call: Call, message: Message, file: string): boolean => {
    // A written file is known from nowhere else.
    if (changesFiles(call.tool)) return beingEdited.has(file) && (call.tool === "write" || recent.has(message))
    if (beingEdited.has(file) || (editedThisTurn.has(file) && call.outputTokens < SMALL_READ)) return true
    return task.includes(file.slice(file.lastIndexOf("/") + 1))
  }

  const working = new Set(fetchedAgain(snapshot, steps))
  // Going backwards, a file that was seen whole makes all earlier sight of it out of date.
  const seenWhole = new Set<string>()
  for (const { message, calls } of view.filter(isShown).reverse()) {
    for (const { call, output } of calls.toReversed()) {
      if (call.failed || output !== undefined) continue
      const files = (changesFiles(call.tool) ? callPaths(call) : filesShown(call)).filter(
        (path) => !seenWhole.has(path),
      )
      if (files.some((path) => inUse(call, message, shortName(path)))) working.add(call)
      const whole = call.tool === "write" || (call.tool === "read" && spans(linesRead(call), WHOLE_FILE))
      if (whole) for (const path of files) seenWhole.add(path)
    }
  }
  return working
}

function filesChangedIn(messages: readonly Message[]): Set<string> {
  const changes = messages.flatMap(({ calls }) => calls).filter(({ tool }) => changesFiles(tool))
  return new Set(changes.flatMap(callPaths).map(shortName))
}

/** Recalls, and calls that repeat one we had taken away: the model has shown that it needs those. */
function fetchedAgain(rendering: Rendering, steps: readonly Message[]): Call[] {
  const inView = steps.slice(-STEPS.fetchedAgain).filter(({ key }) => !rendering.coverage.hidden.has(key))
  const calls = inView.flatMap(({ calls }) => calls)
  return [...calls.filter(({ tool }) => tool === RECALL), ...repeatsAmong(calls, rendering)]
}

/** Those of `calls` that asked for, and got, the same as an earlier call that is out of view. */
export function repeatsAmong(calls: readonly Call[], { conversation, coverage, ledger }: Rendering): Call[] {
  // A build that is run again and prints the same few lines was not run to see them.
  const fetches = (call: Call): boolean => call.outputTokens >= SMALL_READ || filesShown(call).length > 0
  const pending = new Set(calls.filter(fetches))
  const sizes = new Set([...pending].map(({ outputTokens }) => outputTokens))
  const repeats: Call[] = []
  for (const message of conversation) {
    if (!pending.size) break
    message.calls.forEach((earlier, index) => {
      if (!sizes.has(earlier.outputTokens)) return
      pending.delete(earlier)
      if (!coverage.hidden.has(message.key) && !callStub(ledger, message, index)) return
      for (const call of pending) {
        if (call.output === earlier.output && callSignature(call) === callSignature(earlier)) repeats.push(call)
      }
    })
  }
  return [...new Set(repeats)]
}

/**
 * The step before an edit, if it only fetched again what we had pruned. Models also re-read what is still in view, so
 * a repeat counts as our cost only when an edit had to wait for it.
 */
export function refetchBeforeEdit(snapshot: Snapshot): Message | undefined {
  const [before, last] = snapshot.conversation.slice(-2)
  if (!before?.calls.length || !last?.calls.some(({ tool }) => changesFiles(tool))) return undefined
  return repeatsAmong(before.calls, snapshot).length > 0 ? before : undefined
}
