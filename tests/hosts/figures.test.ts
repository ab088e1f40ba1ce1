// The saving that the plugin shows, against the real one: the same work with and without it, billed on the wire.
import { describe, expect, test } from "vitest"
import { HOSTS } from "../support/real/index.js"
import { compactions, dcp, printing, sessionOn, sharedHost, work, writing } from "../support/real/stage.js"
import { filler, times } from "../support/script.js"

const COST = { input: 3, output: 15, cache_read: 0.3 }
const TOLERATED_SHARE_OF_BILL = 0.05
const SMALL = { window: 64_000, output: 12_000, cost: COST }

const usd = ({ tokens, usage, output }) =>
  ((usage.cached ?? 0) * (COST.cache_read - COST.input) + tokens * COST.input + output * COST.output) / 1e6

describe.each(HOSTS)("the figures on $name", ({ start, version }) => {
  const host = sharedHost(start, {
    models: { m: { cost: COST }, "m-plain": { cost: COST }, small: SMALL, "small-plain": SMALL },
    dcp: { models: { "mock/*-plain": { enabled: false }, "mock/m": { compress: { maxContextLimit: 45_000 } } } },
  })

  /** Does the job on this model with pruning off and on, and checks both figures against the provider's bill. */
  async function pair(model: string, job: (session) => Promise<unknown>) {
    async function bill(name: string) {
      const [session, since] = [await sessionOn(host, name), host.provider.requests.length]
      await job(session)
      return { session, usd: host.provider.requests.slice(since).reduce((total, one) => total + usd(one), 0) }
    }
    const [plain, { session, usd: paid }] = [await bill(`${model}-plain`), await bill(model)]
    const stats = await dcp(host, session, "stats")
    const report = JSON.parse(await dcp(host, session, `report --json --no-advice ${session.id}`))
    const [, amount, way] = /\$([\d.]+) (saved|more)/.exec(stats)
    const errors = [way === "saved" ? +amount : -amount, report.total.savedUsd].map(
      (shown) => shown - (plain.usd - paid),
    )
    for (const error of errors) expect(Math.abs(error) / plain.usd, stats).toBeLessThan(TOLERATED_SHARE_OF_BILL)
    return { plain: plain.session, session, stats, report, savedShare: 1 - paid / plain.usd }
  }

  test("hold when a subagent did the work, behind a gateway with no cache", async () => {
    const { stats, report, savedShare } = await pair("m", (session) => {
      const steps = [...work(host, 12, 6000), { text: "All done." }]
      host.provider.side = () => steps.shift()
      const args = { description: "job", prompt: "Migrate.", [version === 1 ? "subagent_type" : "agent"]: "general" }
      return session.say("Delegate it.", { tool: host.subagentTool, args })
    })
    expect(savedShare).toBeGreaterThan(2 * TOLERATED_SHARE_OF_BILL)
    expect(stats).toMatch(/^This session and 1 subagent: /)
    expect(report.sessions).toMatchObject([{ steps: 15, subagents: [{ steps: 13 }] }])
  })

  test("hold in a small window, where they count the compactions that the host would have made", async () => {
    host.provider.side = () => ({ text: `## Objective\n${filler("SUMMARY", 2000)}` })
    host.provider.usage = (request) => ({ input: request.tokens, cached: cachedPrefix(host, request) })
    const { plain, session, stats, report } = await pair("small", async (session) => {
      for (const n of times(12, (n) => n)) {
        const calls = [...times(3, (k) => printing(host, `JOB-${n}-${k}`, 3000)), writing(host, `out/${n}.txt`)]
        await session.say(`unrelated job ${n}`, { calls }, { text: "Done." })
      }
    })
    const avoided = await compactions(plain)
    expect([avoided > 1, await compactions(session)]).toEqual([true, 0])
    expect(stats).toContain(`Compactions   ${avoided} avoided`)
    expect(report.sessions[0].compactedAt.without).toHaveLength(avoided)
  })
})

/** All that a request shares with the session's last. */
function cachedPrefix({ provider }, request): number {
  const last = provider.requests.findLast(
    (other) => other !== request && other.main && other.session === request.session,
  )
  const [before, now] = [last?.messages ?? [], request.messages].map((messages) =>
    messages.map((one) => JSON.stringify(one)),
  )
  const changed = before.findIndex((message, index) => message !== now[index])
  const shared = changed < 0 ? before : before.slice(0, changed)
  const length = shared.length && shared.join().length + JSON.stringify(request.body.tools ?? []).length
  return Math.min(request.tokens, Math.floor(length / 4))
}
