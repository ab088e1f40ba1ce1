// What a user does to a session in a project, and the calls that several tests script.

import { times } from "../script.js"
import { setUp } from "./setup.js"

export const start = (more = {}) =>
  setUp({ workspace: { directory: "/p", root: "/p" }, dcp: { compress: { minContextLimit: 0 } }, ...more })
export const run = (command, output, exit = 0) => ({ tool: "bash", args: { command }, output, metadata: { exit } })
export const plan = (last) =>
  `# Plan\n${times(8, (n) => `- [ ] Phase ${n}: move the handlers of area ${n}.`).join("\n")}\n- [ ] ${last}`
export const todos = (statuses) => ({
  tool: "todowrite",
  args: { todos: Object.entries(statuses).map(([content, status]) => ({ content, status })) },
})
export const handOff = async (session, goal = "go on") =>
  session.world.sessions.get(/ses_\w+/.exec(await session.command(`handoff ${goal}`))[0])
export const draftOf = (session) => session.stored[0].parts[0].text
export const draft = async (session, goal) => draftOf(await handOff(session, goal))
export const compacted = async (session) => (await session.compact().then(() => session.say("continue"))).text
