// What depends on the host: how its compaction keeps a tail, and what its tools really do to a file.
import { readFileSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, test } from "vitest"
import { writeFiles } from "../support/real/home.js"
import { HOSTS } from "../support/real/index.js"
import { dcp, printing, reading, running, sharedHost, work } from "../support/real/stage.js"
import { count, filler } from "../support/script.js"

describe.each(HOSTS)("on $name", ({ start }) => {
  const host = sharedHost(start, {
    dcp: { protectLastN: 2, compress: { minContextLimit: 4000 }, provider: { cacheMinutes: 0 } },
    config: { formatter: { split: { command: ["sed", "-i", "s/; /;\\n/g", "$FILE"], extensions: [".tsx"] } } },
  })

  test.each([
    ["before", 4],
    ["in", 0],
  ])("a ticket and a pin %s the tail that /compact keeps stay whole and once, in a fork too", async (_, steps) => {
    writeFiles(host.project, { "tracker.sh": `cat <<END\nFIRST-LINE\n${filler("MIDDLE", 900)}\nEND` })
    const session = await host.session()
    await session.say("earlier", ...work(host, 3, 6000, "EARLIER"))
    await session.say(
      "Implement issue 77.",
      running(host, "sh tracker.sh view 77"),
      reading(host, "api.ts", filler("PINNED", 900)),
    )
    await dcp(host, session, "pin api.ts")
    await session.say("continue", ...work(host, steps, 5000))
    await session.compact()
    for (const one of [session, await session.fork()]) {
      const { text } = await one.say("continue")
      expect(["FIRST-LINE", "MIDDLE", "PINNED"].map((marker) => count(text, marker))).toEqual([1, 1, 1])
    }
  })

  test.each([
    ["nothing else", "plain.ts", [], true],
    ["a shell command", "shell.ts", ["sed -i s/30/90/ shell.ts"], false],
    ["a formatter", "formatted.tsx", [], false],
  ])("a file that %s has changed has a true record, or none", async (_, file, commands, isRecorded) => {
    const read = reading(host, file, `const timeout = 30\nconst retries = 1\n${filler("SOURCE", 2500)}\n`)
    const edit = {
      tool: "edit",
      args: { ...read.args, oldString: "retries = 1", newString: "retries = 5; const pause = 2" },
    }
    const session = await host.session()
    await session.say(
      "Fix it.",
      read,
      ...commands.map((command) => running(host, command)),
      edit,
      ...Array(2).fill(printing(host, "LOG", 3000)),
    )
    const record = (await session.say("ok")).text.split("[dcp record of ")[1]?.split("[end of file]")[0]
    const lines = readFileSync(join(host.project, file), "utf8").trimEnd().split("\n")
    expect(record?.match(/(?<=^\d+: ).*/gm)).toEqual(isRecorded ? lines : undefined)
  })
})
