import { cacheOf } from "./cache.ts"
import { planPass } from "./pass.ts"
import { isEmpty, type Plan } from "./plan.ts"
import { protectionOf } from "./protection.ts"
import { cachedTokens, coldReason } from "./rewrite.ts"
import type { Scene } from "./scene.ts"
import { routineTail } from "./tail.ts"
import { workingSet } from "./working-set.ts"

export interface Verdict {
  run: boolean
  reason: string
}

/**
 * A batch must pay back in this share of the requests since the last one. Under steady growth a half is cheapest, as in
 * any lot-size problem; a third allows for the session ending first.
 */
const PAYBACK_SHARE = 1 / 3
/** Even a free rewrite costs the model the reasoning after it, so it has to free something. */
const WORTH_A_BATCH = 1000

/** Why routine passes are off for this request, if they are. */
export function routineHold({ config, model, manual, pressure, limits }: Scene): string | undefined {
  if (manual && !config.manualMode.automaticStrategies) return "manual mode is on, without automatic strategies"
  if (config.contextMode === "max" && !model.local) return 'contextMode is "max"'
  return pressure < limits.min ? "the request is under the lower limit" : undefined
}

export const planRoutine = (scene: Scene): Plan =>
  planPass(scene, {
    tail: routineTail(scene),
    protection: protectionOf(scene.conversation, scene.config),
    working: workingSet(scene),
    digests: scene.config.strategies.digest.enabled && !scene.manual,
  })

export function judge(scene: Scene, plan: Plan, now: number): Verdict {
  if (isEmpty(plan) || plan.freed < WORTH_A_BATCH) return { run: false, reason: "there is too little to take" }
  const cold = coldReason(scene, now)
  if (cold) return { run: true, reason: cold }

  const { ledger, model } = scene
  const { write, read } = cacheOf(model)
  const touched = [...plan.blocks.map(({ anchor }) => anchor), ...plan.stubs.map(({ message }) => message)]
  const cachedNow = cachedTokens(scene, ledger.rewritten)
  const cachedAfter = cachedTokens(scene, new Set([...ledger.rewritten, ...touched]))
  // What this request costs with the batch, less what it costs without.
  const extra = (cachedNow - cachedAfter) * (write - read) - plan.freed * write
  const payback = Math.max(0, extra / (plan.freed * read))
  if (payback === 0) return { run: true, reason: "it makes even this request cheaper" }
  const horizon = (ledger.rounds - ledger.lastBatchRound) * PAYBACK_SHARE
  const when = `it pays back in ${payback.toFixed(1)} requests`
  return payback <= horizon
    ? { run: true, reason: when }
    : { run: false, reason: `${when}, and at present must in ${horizon.toFixed(1)}` }
}
