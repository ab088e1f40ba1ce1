// The rules of coverage, written again the slow and plain way, from the journal's lines and not from the fold.
import { existsSync, readFileSync } from "node:fs"
import { read } from "../../lib/hosts/opencode1/read.ts"

export function expectedOf(session) {
  const { path } = session.state.journal
  const entries = existsSync(path) ? readFileSync(path, "utf8").trim().split("\n").map(JSON.parse) : []
  const latest = (type, matches) => entries.findLast((entry) => entry.type === type && matches(entry))
  const keyByID = new Map(entries.flatMap(({ ids = [], keys }) => ids.map((id, index) => [id, keys[index]])))
  const named = (messages) =>
    read(messages, {}).conversation.map((one) => ({ ...one, key: keyByID.get(one.id) ?? one.id }))
  const list = named(session.list())
  const undone = new Set([...session.undoneIDs].map((id) => keyByID.get(id)))

  const blocks = []
  for (const block of entries.flatMap((entry) => (entry.type === "batch" ? entry.blocks : []))) {
    const inner = blocks.filter(({ id }) => block.includes.includes(id))
    const all = new Set([...block.covers, ...inner.flatMap((one) => [...one.all])])
    blocks.push({ ...block, all, present: list.filter(({ key }) => all.has(key)).map(({ key }) => key) })
  }
  // A block stands unless an undo or a fork took one of its messages. The test itself notes which those were.
  const standing = blocks.filter(
    ({ id, all, present }) =>
      present.length &&
      ![...all].some((key) => undone.has(key)) &&
      !latest("restore", ({ block }) => block === id)?.restored,
  )
  const shown = standing.filter(
    (block) => !standing.some((other) => other.id > block.id && block.present.every((key) => other.all.has(key))),
  )
  const isPinned = (key) => latest("pin", ({ message }) => message === key)?.pinned
  const isCovered = ({ key }) => standing.some(({ all }) => all.has(key)) && !isPinned(key)
  const stubs = entries.flatMap((entry) => entry.stubs ?? [])
  const isStubbed = ({ key }, { id }) => stubs.some(({ message, callID }) => message === key && callID === id)
  const isShortened = ({ key }) => stubs.some(({ message, call }) => message === key && call < 0)
  const decisions = entries.filter(({ type }) => ["batch", "restore", "pin", "note", "dismiss"].includes(type)).length
  return { list, shown, isCovered, isStubbed, isShortened, decisions }
}

export const markerOf = (text) => /<\d+>/.exec(text)?.[0]

/** As the provider gets it, outside summaries and copies. */
export const rawText = ({ messages }) =>
  JSON.stringify(messages).replace(/<dcp-(summary|user|quote) .*?<\/dcp-\1>/g, "")

export const textsOf = ({ texts, reasoning, calls }) => [
  ...texts.map(({ text }) => text),
  reasoning,
  ...calls.map(({ output }) => output),
]
