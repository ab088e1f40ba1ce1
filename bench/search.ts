import { execFileSync } from "node:child_process"
import { InputError } from "../lib/report/options.ts"
import { ProgressLine } from "../lib/report/progress.ts"
import { parseCommand, runCommand, wholeNumber } from "./command-line.ts"
import { readPool } from "./exports.ts"
import { messageText, type Rig, startRig, type WireRequest } from "./host.ts"
import { fillProject } from "./project.ts"

const USAGE = `Usage: npm run bench:search -- [--sessions 200] [--steps 150] EXPORT.json...

Times dcp_recall's search of other sessions inside the real opencode 1, in a project whose sessions are cut from those
saved by \`opencode export\`. A time runs from the model's call to the request that carries the result. Memory is the
server's resident size, by \`ps\`.`

/** A question, a rare name, a very common word, and text that is nowhere. */
const QUERIES = ["which port did we use", "ECONNREFUSED", "test", "why did the build fail after the merge", "zq7xw9k"]
const SAMPLE_EVERY_MS = 200

const megabytes = (pid: number): number =>
  Math.round(Number(execFileSync("ps", ["-o", "rss=", "-p", `${pid}`], { encoding: "utf8" })) / 1024)

async function measure(host: Rig): Promise<void> {
  // A fresh process, which holds nothing from filling the project.
  await host.restart()
  const session = await host.session()
  async function timed(args: object): Promise<string> {
    let [calledAt, outcome] = [0, ""]
    const call = () => {
      calledAt = performance.now()
      return { calls: [{ tool: "dcp_recall", args }] }
    }
    const read = ({ messages }: WireRequest) => {
      const [heading] = messages.slice(-1).map(messageText).join().split("\n")
      outcome = `${((performance.now() - calledAt) / 1000).toFixed(2)} s  ${heading?.replace(/; recall a ref.*?named/, "")}`
      return { text: "done" }
    }
    await session.say("search", call, read)
    return outcome
  }

  await timed({ query: "warm up" })
  console.log(`A search of this session alone: ${await timed({ query: "zq7xw9k" })}`)
  const before = megabytes(host.pid)
  let peak = before
  const sampler = setInterval(() => {
    peak = Math.max(peak, megabytes(host.pid))
  }, SAMPLE_EVERY_MS)
  try {
    const report = async (label: string, query = ""): Promise<string> => {
      const outcome = await timed({ query, scope: "project" })
      console.log(`${label} ${`"${query}"`.padEnd(42)}${outcome}`)
      return outcome
    }
    // On a slow machine one search does not reach every session, and the peak is that of reading them all.
    let outcome = await report("First", QUERIES[0])
    while (outcome.includes("Time ran out")) outcome = await report("Again", QUERIES[0])
    for (const query of QUERIES) await report("Later", query)
  } finally {
    clearInterval(sampler)
  }
  const after = megabytes(host.pid)
  console.log(
    `Memory: ${before} MB before, ${Math.max(peak, after) - before} MB more at most, ${after - before} MB more after`,
  )
}

await runCommand(async () => {
  const flags = { sessions: { type: "string", default: "200" }, steps: { type: "string", default: "150" } } as const
  const { values, positionals: paths } = parseCommand(USAGE, flags)
  if (!paths.length) throw new InputError(USAGE)
  const size = { sessions: wholeNumber("sessions", values.sessions), steps: wholeNumber("steps", values.steps) }
  const pool = readPool(paths)
  const host = await startRig({ dcp: { recall: { otherSessions: "allow" } } })
  const line = new ProgressLine()
  try {
    const label = `Making ${size.sessions} sessions of ${size.steps} steps`
    await fillProject(host, pool, size, (count) => line.show(label, `${count}`)).finally(() => line.clear())
    await measure(host)
  } finally {
    await host.close()
  }
})
