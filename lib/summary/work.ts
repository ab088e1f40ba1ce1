import { filesShown, is } from "../conversation/call.ts"
import type { Message } from "../conversation/message.ts"
import { fileName } from "../conversation/paths.ts"
import { oneLine } from "../text/clip.ts"
import { listSome, plural } from "../text/format.ts"
import { distinct } from "../text/values.ts"

/** What the messages did, in the user's terms: "edited a.ts; read b.ts, c.ts; ran npm test". */
export function describeWork(messages: readonly Message[]): string {
  const calls = messages.flatMap(({ calls }) => calls)
  const commands = calls.flatMap(({ action }) =>
    action.kind === "shell" && !action.printed.length ? action.command : [],
  )
  const others = calls.filter((call) => !is(call, "shell", "change", "read"))
  const reads = calls.flatMap((call) => (is(call, "read") ? call.paths : filesShown(call)))
  const groups: [verb: string, things: string[]][] = [
    ["edited", calls.flatMap((call) => (is(call, "change") ? call.paths : [])).map(fileName)],
    ["read", reads.map(fileName)],
    ["ran", commands.map((command) => oneLine(command.replace(/^\s*cd \S+ *(&&|;)/, ""), 30))],
    ["used", others.map(({ label }) => label)],
  ]
  const parts = groups.flatMap(([verb, things]) => (things.length ? `${verb} ${listSome(distinct(things), 3)}` : []))
  return oneLine(parts.join("; ") || plural(messages.length, "message"), 160)
}
