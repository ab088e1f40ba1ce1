import { expect, test } from "vitest"
import { inContext } from "../../lib/commands/command.ts"
import { createStatus } from "../../lib/session/status.ts"
import { moveOn, setUp, shell, work } from "../support/memory/setup.js"

const MINUTE = 60_000

const statusOf = ({ world, state }) =>
  inContext(world.runtime, state, { writes: false }, ({ snapshot }) =>
    createStatus(state, snapshot(), world.runtime.now()),
  )

test("what is ready is what /dcp plan now then frees", async () => {
  const { session } = setUp({ dcp: { contextMode: "max" } })
  await session.say("TASK", shell("BIG", 20_000))
  await moveOn(session, 8)
  const before = await statusOf(session)
  await session.command("plan now")
  const after = await statusOf(session)
  expect(before.ready).toBeGreaterThan(15_000)
  expect(before.tokens - after.tokens).toBeCloseTo(before.ready, -2)
  expect([after.ready, after.cache.warmUntil]).toEqual([undefined, 0])
})

test("the cache is warm for its lifetime from the last request, and a cold prompt costs a write of it all", async () => {
  const { world, session } = setUp()
  expect((await statusOf(session)).cache).toBeUndefined()
  await session.say("TASK", ...work(3))
  world.pause(2)
  const { cache, tokens } = await statusOf(session)
  expect((cache.warmUntil - world.runtime.now()) / MINUTE).toBeCloseTo(3)
  expect(cache.coldUsd).toBeCloseTo((tokens * 3.75) / 1e6, 6)
  await session.compact()
  expect((await statusOf(session)).cache.warmUntil).toBe(0)
})

test("a cache that has only ever missed is not called warm", async () => {
  const { world, session } = setUp()
  world.cached = () => 0
  await session.say("TASK", ...work(4))
  expect((await statusOf(session)).cache).toBeUndefined()
})
