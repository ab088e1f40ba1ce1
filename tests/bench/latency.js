import { execFileSync } from "node:child_process"
import { readFileSync } from "node:fs"
import { join } from "node:path"
import { startHost } from "../support/real/host.js"
import { opencode1 } from "../support/real/opencode-1.js"
import { progress, runCommand } from "./command-line.js"
import { InputError, isCompaction, readExport } from "./export-file.js"

const usage = `Usage: npm run bench:latency -- MESSAGES EXPORT.json...

Times the plugin's message transform inside the real opencode 1, on a session of MESSAGES messages made by
repeating the sessions saved by \`opencode export\`.`

const SESSION_ID = "ses_long"
const TURNS = 8

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1]
const serial = (number) => String(number).padStart(26, "0")

/** An export of `length` messages, a second apart, with every id renewed. */
function repeated(exports, length) {
  const pool = exports
    .flatMap(({ messages }) => messages)
    .filter((message) => message.info.summary !== true && !isCompaction(message))
  if (pool[0]?.info.role !== "user") throw new InputError("the first export must start with a user's message")
  const now = Date.now()
  let parentID
  let partCount = 0
  const messages = Array.from({ length }, (_, index) => {
    const { info, parts } = pool[index % pool.length]
    const id = `msg_${serial(index)}`
    const time = { created: now - (length - index) * 1000 }
    if (info.role === "user") parentID = id
    return {
      info: { ...info, id, sessionID: SESSION_ID, time, ...(info.role === "assistant" && { parentID }) },
      parts: parts.map((part) => ({
        ...part,
        id: `prt_${serial(++partCount)}`,
        messageID: id,
        sessionID: SESSION_ID,
        ...(part.callID && { callID: `old_${partCount}` }),
      })),
    }
  })
  return { info: { ...exports[0].info, id: SESSION_ID }, messages }
}

function importSession({ binary, project, env }, file) {
  try {
    execFileSync(binary, ["import", file], { cwd: project, env, stdio: "pipe" })
  } catch (error) {
    throw new InputError(`opencode could not import the session:\n${String(error.stderr).trim().slice(0, 500)}`)
  }
}

/** The milliseconds that the transform took on each turn. */
async function timeTurns(exported, onTurn) {
  const host = await startHost(opencode1, {
    window: 100_000_000,
    lenient: true,
    files: { "session.json": exported },
    before: [new URL("stopwatch-start.js", import.meta.url)],
    after: [[new URL("stopwatch-stop.js", import.meta.url), { sessionID: SESSION_ID, file: "times.txt" }]],
  })
  try {
    importSession(host, "session.json")
    const session = await host.session(SESSION_ID)
    for (let turn = 1; turn <= TURNS; turn++) {
      onTurn(turn)
      await session.say(`turn ${turn}`)
    }
    return readFileSync(join(host.project, "times.txt"), "utf8").trim().split("\n").map(Number)
  } finally {
    await host.close()
  }
}

await runCommand({ usage }, async (_flags, [count, ...paths]) => {
  if (!/^[1-9]\d*$/.test(count) || !paths.length) throw new InputError(usage)
  const exported = repeated(paths.map(readExport), Number(count))
  const line = progress(`Timing a session of ${count} messages`)
  const [first, ...later] = await timeTurns(exported, (turn) => line.update(`turn ${turn} of ${TURNS}`)).finally(
    line.end,
  )
  console.log(
    `${count} messages: ${first.toFixed(0)} ms on the first request, a median of ${median(later).toFixed(1)} ms after`,
  )
})
