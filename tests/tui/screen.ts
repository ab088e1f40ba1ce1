import type { Line } from "../../lib/tui/line.ts"

/** Lines as a terminal would show them, without colour. */
export const plain = (lines: Line[]): string[] =>
  lines.map((line) =>
    line
      .map(({ text }) => text)
      .join("")
      .trimEnd(),
  )
