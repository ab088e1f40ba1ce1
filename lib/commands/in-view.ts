// What the next request holds, the largest first, as the panel lists it.

import { sum } from "../conversation/tokens.ts"
import { type FramePart, toProviderTokens } from "../cost/calibration.ts"
import { isPinned } from "../ledger/places.ts"
import { isShown } from "../pipeline/view.ts"
import { largest, splitIntoParts } from "../policy/breakdown.ts"
import { whyItStays } from "../policy/explain.ts"
import type { Row } from "../protocol.ts"
import { currentFrame } from "../session/snapshot.ts"
import { oneLine } from "../text/clip.ts"
import type { CommandContext } from "./command.ts"
import { createRow } from "./rows.ts"

const MOST_ROWS = 200

const FRAME_PARTS: Record<FramePart["kind"] | "other", [topic: string, note: string]> = {
  system: ["The system prompt", "opencode and its plugins send it with every request"],
  rules: ["Rules in", "every request has the whole file, so a shorter one costs less"],
  skills: ["The list of skills", "every request names and describes each skill that is installed"],
  tools: ["Tool definitions", "turn off the tools that you do not use, in opencode's config"],
  other: ["What opencode does not show us", "mostly the tools of MCP servers"],
}

function frameRow(kind: keyof typeof FRAME_PARTS, size: number, path?: string): Row {
  const [topic, note] = FRAME_PARTS[kind]
  return createRow({
    ref: kind,
    topic: oneLine(`${topic} ${path ?? ""}`, 160),
    note,
    state: "frame",
    tokens: Math.round(size),
  })
}

/** They add up to the frame as the provider counts it. */
function frameRows({ session, snapshot }: CommandContext): Row[] {
  const { calibration, workspace } = snapshot()
  const { parts, seen } = currentFrame(session)
  if (!parts)
    return [
      {
        ...frameRow("system", calibration.frame),
        topic: "System prompt, tools",
        note: "the next request shows its parts",
      },
    ]
  const { tokens: mcp } = session.ledger.mcp
  const estimate = sum(parts, ({ tokens }) => tokens) + mcp
  const unseen = seen === "all" ? 0 : Math.max(0, calibration.frame - toProviderTokens(calibration, estimate))
  const scale = (calibration.frame - unseen) / Math.max(1, estimate)
  return [
    ...parts.map(({ kind, tokens, path }) =>
      frameRow(kind, (tokens + (kind === "tools" ? mcp : 0)) * scale, path?.replace(`${workspace.directory}/`, "")),
    ),
    frameRow("other", unseen),
  ].filter(({ tokens }) => tokens > 0)
}

export function inViewRows(context: CommandContext): Row[] {
  const snapshot = context.snapshot()
  // A step that only calls tools has nothing of its own to list.
  const parts = snapshot.view
    .flatMap((item) => splitIntoParts(snapshot, item))
    .filter(
      ({ item, call }) =>
        call ||
        !item ||
        !isShown(item) ||
        item.texts.some(Boolean) ||
        item.message.reasoningTokens ||
        item.message.media.length,
    )
  const rows = largest(parts, MOST_ROWS).flatMap(({ ref, what, tokens: size, item, call }): Row[] => {
    if (!item) return []
    const tokens = Math.round(size)
    const place = isShown(item) ? { message: item.message, call } : item.piece
    const pinned = place !== undefined && isPinned(snapshot.ledger, place)
    const stub = isShown(item) ? item.calls.find((view) => view.call === call)?.output : undefined
    const state = ref.startsWith("b") || stub !== undefined ? "active" : "shown"
    const note = whyItStays(snapshot, item, call)
    return [createRow({ ref, topic: oneLine(what, 160), note, state, pinned, tokens })]
  })
  return [...frameRows(context), ...rows].sort((a, b) => b.tokens - a.tokens)
}
