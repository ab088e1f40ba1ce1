import { expect, test } from "vitest"
import type { Status } from "../../lib/protocol.ts"
import { sidebarLines, sparkline } from "../../lib/tui/sidebar.ts"
import { plain } from "./screen.ts"

const STATUS: Status = {
  tokens: 50_000,
  limit: 100_000,
  sizes: [10_000, 40_000, 70_000, 50_000],
  saved: { tokens: 123_400, usd: 0.42 },
  blocks: 2,
  manual: false,
}

const spansOf = (changes: Partial<Status>) => sidebarLines({ ...STATUS, ...changes }).flat()

test("shows the context against the limit, its history and the savings", () => {
  expect(plain(sidebarLines(STATUS))).toEqual([
    "DCP",
    "50.0K of 100.0K limit",
    "██████████████░░░░░░░░░░░░░░ 50%",
    "▂▅█▆",
    "123.4K tokens saved, $0.42 saved",
    "2 blocks · /dcp-panel",
  ])
})

test("shows a loss as a loss, also beside a gain", () => {
  const spans = spansOf({ saved: { tokens: 2000, usd: -0.12 } })
  expect(spans).toContainEqual({ text: "2.0K tokens saved", tone: "good" })
  expect(spans).toContainEqual({ text: "$0.12 lost", tone: "bad" })
  expect(spansOf({ saved: { tokens: -700, usd: 0 } })).toContainEqual({ text: "700 tokens lost", tone: "bad" })
})

test("leaves out what is not known: the window, prices, a history", () => {
  const status = { ...STATUS, limit: 0, sizes: [50_000], saved: { tokens: 0, usd: 0 }, blocks: 0, manual: true }
  expect(plain(sidebarLines(status))).toEqual(["DCP manual", "50.0K tokens", "0 tokens saved"])
  expect(plain(sidebarLines(undefined))).toEqual(["DCP", "No requests yet"])
})

test.each([
  [79_000, "accent"],
  [80_000, "warning"],
  [120_000, "bad"],
])("at %i tokens the bar's tone is %s", (tokens, tone) => {
  expect(sidebarLines({ ...STATUS, tokens })[2]?.[0]?.tone).toBe(tone)
})

test("the sparkline scales to the sizes that it shows", () => {
  expect(sparkline([9000, 0, 40, 70], 3)).toBe("▁▅█")
  expect(sparkline([0, 0], 3)).toBe("▁▁")
})
