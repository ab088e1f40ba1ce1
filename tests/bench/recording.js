// Turns an exported session into what a scripted model needs to repeat it.
import { basename } from "node:path"
import { InputError, isCompaction, readExport } from "./export-file.js"

/**
 * @typedef {{ text: string, reasoning?: string, calls: { id: string, tool: string, args: object }[] }} Step
 * @typedef {object} Recording
 * @property {{ text: string, steps: Step[] }[]} turns
 * @property {Record<string, { tool: string, output?: string, error?: string }>} results By call id.
 */

const joined = (parts, type) =>
  parts
    .filter((part) => part.type === type && !part.ignored)
    .map(({ text }) => text)
    .join("\n")

/**
 * It ends at the first native compaction, since later steps were answers to a summary that a replay will not have.
 * @returns {Recording}
 */
export function toRecording(messages) {
  const end = messages.findIndex(isCompaction)
  const turns = []
  const results = {}
  let callCount = 0

  function record({ tool, state }) {
    const id = `call_${callCount++}`
    results[id] =
      state.status === "completed"
        ? { tool, output: state.output ?? "" }
        : { tool, error: state.error ?? "interrupted" }
    return { id, tool, args: state.input ?? {} }
  }

  for (const { info, parts } of end < 0 ? messages : messages.slice(0, end)) {
    const text = joined(parts, "text")
    if (info.role === "user") {
      turns.push({ text: text || "continue", steps: [] })
      continue
    }
    const calls = parts.filter(({ type, tool }) => type === "tool" && tool !== "invalid").map(record)
    if (!text && !calls.length) continue
    // The host ends a turn at a step without calls, so going on takes a new prompt.
    if (!turns.length || turns.at(-1).steps.at(-1)?.calls.length === 0) turns.push({ text: "continue", steps: [] })
    turns.at(-1).steps.push({ text, reasoning: joined(parts, "reasoning") || undefined, calls })
  }
  return { turns, results }
}

export const stepCount = ({ turns }) => turns.flatMap(({ steps }) => steps).length

/** @returns {Recording & { name: string }} */
export function loadRecording(path) {
  const recording = toRecording(readExport(path).messages)
  if (!stepCount(recording)) throw new InputError(`${path}: the session has no model steps to replay`)
  return { name: basename(path, ".json"), ...recording }
}
