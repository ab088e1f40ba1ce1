import { changesFiles, isShell, pathsOf, RECALL, signatureOf } from "../conversation/calls.ts"
import { filesShown, linesRead, shortName, spans, WHOLE_FILE } from "../conversation/files.ts"
import { type Call, isPrompt, isStep, type Message, proseOf } from "../conversation/message.ts"
import { stubOf } from "../ledger/ledger.ts"
import { isShown } from "../pipeline/view.ts"
import type { Scene } from "./scene.ts"

/** For how many steps each of these stays in use. */
const STEPS = { editedFile: 20, edit: 8, fetchedAgain: 30 }
/** Models return to a file that they changed earlier in the turn. Holding this much of it costs less than a re-read. */
const SMALL_READ = 2000

/** The calls in view that the model is likely to need again soon, and would have to repeat if they went. */
export function workingSet(scene: Scene): Set<Call> {
  const { conversation, view } = scene
  const steps = conversation.filter(isStep)
  const turn = conversation.slice(Math.max(0, conversation.findLastIndex(isPrompt)))
  const task = turn[0] ? proseOf(turn[0]) : ""
  const beingEdited = filesChangedIn(steps.slice(-STEPS.editedFile))
  const editedThisTurn = filesChangedIn(turn)
  const recent = new Set(steps.slice(-STEPS.edit))

  const inUse = (call: Call, message: Message, file: string): boolean => {
    // A written file is known from nowhere else.
    if (changesFiles(call.tool)) return beingEdited.has(file) && (call.tool === "write" || recent.has(message))
    if (beingEdited.has(file) || (editedThisTurn.has(file) && call.outputTokens < SMALL_READ)) return true
    return task.includes(file.slice(file.lastIndexOf("/") + 1))
  }

  const working = new Set(fetchedAgain(scene, steps))
  // Going backwards, a file that was seen whole makes all earlier sight of it out of date.
  const seenWhole = new Set<string>()
  for (const { message, calls } of view.filter(isShown).reverse()) {
    for (const { call, output } of calls.toReversed()) {
      if (call.failed || output !== undefined) continue
      const files = (changesFiles(call.tool) ? pathsOf(call) : filesShown(call)).filter((path) => !seenWhole.has(path))
      if (files.some((path) => inUse(call, message, shortName(path)))) working.add(call)
      const whole = call.tool === "write" || (call.tool === "read" && spans(linesRead(call), WHOLE_FILE))
      if (whole) for (const path of files) seenWhole.add(path)
    }
  }
  return working
}

function filesChangedIn(messages: readonly Message[]): Set<string> {
  const changes = messages.flatMap(({ calls }) => calls).filter(({ tool }) => changesFiles(tool))
  return new Set(changes.flatMap(pathsOf).map(shortName))
}

/** Recalls, and results that repeat one we had taken away: the model has shown that it needs those. */
function fetchedAgain({ coverage, ledger }: Scene, steps: readonly Message[]): Call[] {
  const again: Call[] = []
  const goneBySize = new Map<number, Call[]>()
  for (const [index, step] of steps.entries()) {
    const recent = steps.length - index <= STEPS.fetchedAgain
    for (const [position, call] of step.calls.entries()) {
      const twins = goneBySize.get(call.outputTokens) ?? []
      if (coverage.hidden.has(step.key) || stubOf(ledger, step, position + 1)) {
        twins.push(call)
        goneBySize.set(call.outputTokens, twins)
      } else if (recent && (call.tool === RECALL || twins.some((twin) => isRepeat(twin, call)))) {
        again.push(call)
      }
    }
  }
  return again
}

/** A build that is run again and prints the same few lines was not run to see them. */
const isRepeat = (earlier: Call, call: Call): boolean =>
  earlier.output === call.output &&
  signatureOf(earlier) === signatureOf(call) &&
  !changesFiles(call.tool) &&
  (!isShell(call.tool) || filesShown(call).length > 0 || call.outputTokens >= SMALL_READ)
