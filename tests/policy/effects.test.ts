// What was done beyond the files, and what a later call must quote, outlast every shrinking and summary.
import { expect, test } from "vitest"
import { run } from "../support/memory/moves.js"
import { afterBatch, moveOn, setUp, work, writing } from "../support/memory/setup.js"
import { compressing, count, filler, times } from "../support/script.js"

const DONE = [
  run("ls", "FROM"),
  run("sh notify.sh ops", '{"ok":"POSTED"}'),
  run("git push", "To origin: PUSHED"),
  { tool: "desk_start_job", output: `Started.\nHandle: bg_7f3a91c2\n${filler("", 200)}` },
  run("sh notify.sh ops", '{"ok":"POSTED"}'),
  run("cat log.out", filler("TO", 2000)),
]

const WAYS = {
  async "a shrunken digest"(session) {
    await moveOn(session, 20)
    // Shrinking alone frees too little to be worth a batch.
    await session.say("one more job", run("cat more.out", filler("", 1500)), writing("/y"))
    await moveOn(session)
  },
  "the model's summary": (session) => session.say("go on", compressing("FROM", "TO\n", "SUMMARY")),
  async "the summariser's"(session) {
    for (const n of times(30, (n) => n)) await session.say(`go on ${n}`, { text: filler(`PROSE-${n}`, 1500) })
  },
  "a native compaction": (session) => session.compact().then(() => session.say("go on")),
}

test.each(Object.entries(WAYS))(
  "a post, a push and a job's id outlast %s, with repeats counted once",
  async (_, takeAway) => {
    const { session } = setUp({ dcp: { compress: { minContextLimit: 0, maxContextLimit: 30_000 } } })
    await session.say("Tell the ops channel, push, and start the survey.", writing("/x"), ...DONE)
    await takeAway(session)
    const { text } = await afterBatch(session)
    expect(text).not.toContain('"command":"ls"')
    expect(["POSTED", "PUSHED", "Handle: bg_7f3a91c2", "the last of 2"].map((one) => count(text, one))).toEqual([
      1, 1, 1, 1,
    ])
  },
)

test("where a summary has no room for every line, the one post outlasts the many runs of a script", async () => {
  const { session } = setUp({ dcp: { compress: { maxContextLimit: 9000 } } })
  const runs = times(300, (n) => ({ ...run(`sh move.sh ${n}`, "moved"), text: filler("", 60) }))
  const { text } = await session.say("Tell the ops channel, then move them all.", DONE[1], ...runs)
  expect(text).toMatch(/<dcp-quote.*POSTED[\s\S]*Left out.* \d+ calls that may have acted/)
})

test("a failure does not outlast the passing run after it, nor one measurement the other", async () => {
  const { session } = setUp({ dcp: { compress: { minContextLimit: 0 } } })
  const steps = [
    run("npm test cart", `${filler("", 400)}\n1 failed`, 1),
    run("go test -bench .", "48210 ns/op"),
    writing("/a.ts"),
  ]
  await session.say(
    "Fix it.",
    ...steps,
    run("go test -bench .", "31007 ns/op"),
    run("npm test", "42 passed"),
    ...work(12, 900),
  )
  await moveOn(session, 2)
  expect((await afterBatch(session)).text.match(/1 failed|\d+ ns|42 passed/g)).toEqual([
    "1 failed",
    "48210 ns",
    "31007 ns",
    "42 passed",
  ])
  await moveOn(session, 20)
  expect((await afterBatch(session)).text).not.toMatch(/1 failed(?![\s\S]*42 passed)/)
})

test("a shrunken digest keeps the first of two measurements, and says that an output was cut", async () => {
  const { session } = setUp({ dcp: { compress: { minContextLimit: 0 } } })
  const cut = `...output truncated...\n\nFull output saved to: /data/tool_1\n\n${filler("", 900)}`
  await session.say(
    "Make it faster.",
    run("sh bench.sh", "48210 ns/op"),
    writing("/a.ts"),
    run("sh bench.sh", "31007 ns/op"),
    { ...run("sh build.sh", cut), metadata: { exit: 0, truncated: true } },
    ...work(30, 900),
  )
  await moveOn(session, 40)
  expect((await afterBatch(session)).text).toMatch(
    /long past.*\n(.*\n)*.*31007 ns\/op \(the last of 2 such calls; the first said: 48210 ns\/op\).*\n.*build.sh.*output truncated/,
  )
})
