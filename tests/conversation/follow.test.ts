import { expect, test } from "vitest"
import { writtenBy } from "../../lib/conversation/authors.ts"
import { following } from "../../lib/conversation/follow.ts"
import { createMessage, type Message } from "../../lib/conversation/message.ts"
import { read } from "../../lib/hosts/opencode1/read.ts"
import { findBriefs } from "../../lib/policy/briefs/finder.ts"
import { timelineOf } from "../../lib/policy/retention/timeline.ts"
import { editing, reading, setUp, writing } from "../support/memory/setup.js"
import { times } from "../support/script.js"

const prompt = (id: string) => createMessage({ id, role: "user", time: 0, texts: [writtenBy("user", id)] }, id)
const step = (id: string) => createMessage({ id, role: "assistant", time: 0 }, id)

function counting() {
  const added: string[] = []
  const follower = (ids: string[]) => ({
    ids,
    add: ({ id }: Message) => void [ids.push(id), added.push(id)],
    copy: () => follower([...ids]),
  })
  const follow = following(() => follower([]))
  return (conversation: Message[]) => {
    expect(follow(conversation).ids).toEqual(conversation.map(({ id }) => id))
    return added.splice(0).join(" ")
  }
}

test("only the last turn is followed again when its prompt changes or it is undone", () => {
  const follow = counting()
  const [a, a1, b, b1, B, c, C, d] = [prompt("a"), step("a1"), prompt("b"), step("b1"), ...[..."BcCd"].map(prompt)]
  expect(follow([a, a1, b])).toBe("a a1 b")
  expect(follow([a, a1, b, b1])).toBe("b1")
  expect(follow([a, a1, B, b1, c])).toBe("B b1 c")
  expect(follow([a, a1, B, b1, C, d])).toBe("C d")
  expect(follow([a, a1, B, b1, C])).toBe("")
  expect(follow([a, a1, B, b1, C, c])).toBe("c")
  expect(follow([a, B, b1, C, c])).toBe("a B b1 C c")
})

test("the briefs and the timeline are as if read afresh, after a host's reminder has left each prompt", async () => {
  const { session } = setUp()
  const plan = times(12, (n) => `${n + 1}. Change src/part${n}.ts so that it checks its input first`).join("\n")
  await session.say("Read SPEC.md and docs/plan.md, and propose what to do.", reading("SPEC.md", "S"), { text: plan })
  await session.say("do 2 and 3", reading("src/a.ts", "A"), editing("src/a.ts", "A", "B"))
  await session.say("commit", { tool: "bash", args: { command: "git commit -m B" }, output: "[main 3f2a1c9] B" })
  await session.say("now 4", editing("src/a.ts", "B", "C"))
  await session.say("What else would you do in src/a.ts?", reading("docs/plan.md", "P"), { text: plan })
  await session.say("go ahead", writing("src/b.ts"), reading("SPEC.md", "S"))
  await session.say("Now check SPEC.md again, from the top.", editing("SPEC.md", "S", "T"))

  const facts = (conversation) => {
    const timeline = timelineOf(conversation)
    const moments = conversation.map((message) => [timeline.at(message), timeline.shiftSinceCommitted(message)])
    return [findBriefs(conversation), { ...timeline }, moments, timeline.allUses(), timeline.lastNamed("src/a.ts")]
  }
  const reminder = { type: "text", text: "<system-reminder>Build mode.</system-reminder>", synthetic: true }
  let conversation: readonly Message[] = []
  for (const length of times(session.stored.length, (n) => n + 1)) {
    const list = structuredClone(session.stored.slice(0, length))
    list.findLast(({ info }) => info.role === "user").parts.push(reminder)
    conversation = read(list, {}, { lastRead: conversation }).conversation
    expect(facts(conversation)).toEqual(facts(read(list, {}).conversation))
  }
  expect(findBriefs(conversation).length).toBeGreaterThan(1)
})
