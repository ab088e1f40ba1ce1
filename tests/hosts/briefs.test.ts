// What depends on the host: how its compaction keeps a tail, and what its tools really do to a file.
import { describe, expect, test } from "vitest"
import { writeFiles } from "../support/real/home.js"
import { HOSTS } from "../support/real/index.js"
import { dcp, reading, running, sharedHost, work } from "../support/real/stage.js"
import { count, filler } from "../support/script.js"

describe.each(HOSTS)("on $name", ({ start }) => {
  const host = sharedHost(start, {
    dcp: { protectLastN: 2, compress: { minContextLimit: 4000 }, provider: { cacheMinutes: 0 } },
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
})
