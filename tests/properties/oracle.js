// The rules of coverage, written again the slow and plain way, from the journal's lines and not from the fold.
import { readFileSync } from "node:fs"
import { read } from "../../lib/hosts/opencode1/read.ts"

export function expectedOf(session) {
  const entries = readFileSync(session.state.journal.path, "utf8").trim().split("\n").map(JSON.parse)
  const latest = (type, matches) => entries.findLast((entry) => entry.type === type && matches(entry))
  const list = read(session.list()).conversation
  const stored = new Set(read(session.stored).conversation.map(({ key }) => key))

  const blocks = []
  for (const block of entries.flatMap((entry) => entry.blocks ?? [])) {
    const inner = blocks.filter(({ id }) => block.includes.includes(id))
    const all = new Set([...block.covers, ...inner.flatMap((one) => [...one.all])])
    blocks.push({ ...block, all, present: list.filter(({ key }) => all.has(key)).map(({ key }) => key) })
  }
  // Here only an undo or a fork deletes, so a block is whole exactly when all that it covers is still stored.
  const standing = blocks.filter(
    ({ id, all, present }) =>
      present.length &&
      [...all].every((key) => stored.has(key)) &&
      !latest("restore", ({ block }) => block === id)?.restored,
  )
  const shown = standing.filter(
    (block) => !standing.some((other) => other.id > block.id && block.present.every((key) => other.all.has(key))),
  )
  const isPinned = (key) => latest("pin", ({ message }) => message === key)?.pinned
  const isCovered = ({ key }) => standing.some(({ all }) => all.has(key)) && !isPinned(key)
  const isStubbed = ({ key }, index) =>
    entries.some(({ stubs }) => stubs?.some(({ message, call }) => message === key && call === index + 1))
  const decisions = entries.filter(({ type }) => ["batch", "restore", "pin"].includes(type)).length
  return { list, shown, isCovered, isStubbed, decisions }
}

export const markerOf = (text) => /<\d+>/.exec(text)?.[0]

/** Outside summaries, which may quote prose, and as the provider gets it. */
export const rawText = ({ messages }) =>
  JSON.stringify(messages.filter(({ content }) => !content.startsWith("<dcp-summary")))

export const textsOf = ({ texts, reasoning, calls }) => [...texts, reasoning, ...calls.map(({ output }) => output)]
