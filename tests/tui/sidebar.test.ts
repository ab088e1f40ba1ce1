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
  stubs: 3,
  savedShare: 0.456,
  compactionsAvoided: 1,
  refetches: 2,
}

const NOW = Date.UTC(2026, 0, 1)
const screen = (changes: Partial<Status>) => plain(sidebarLines({ ...STATUS, ...changes }, NOW))

test("leads with the share saved, and shows the context against the limit", () => {
  expect(screen({})).toEqual([
    "DCP",
    "46% saved on input",
    "123.4K tokens saved, $0.42 saved",
    "1 compaction avoided",
    "Model fetched back 2 times",
    "50.0K of 100.0K limit",
    "██████████████░░░░░░░░░░░░░░ 50%",
    "▂▄▆▅",
    "5 items pruned · /dcp-panel",
  ])
})

test("shows a loss as a loss, also beside a gain", () => {
  expect(screen({ savedShare: -0.03, saved: { tokens: 2000, usd: -0.12 } }).slice(1, 3)).toEqual([
    "3% more spent on input",
    "2.0K tokens saved, $0.12 more",
  ])
})

test("shows no loss before anything was pruned, and leaves out what is not known", () => {
  const first = { limit: 0, sizes: [50_000], saved: { tokens: -400, usd: -0.0015 }, savedShare: undefined }
  expect(screen({ ...first, blocks: 0, stubs: 0, manual: true })).toEqual([
    "DCP manual",
    "Nothing pruned yet",
    "50.0K tokens",
  ])
  expect(screen({ off: true })).toEqual(["DCP off", "50.0K tokens, not pruned"])
  expect(plain(sidebarLines(undefined))).toEqual(["DCP", "No requests yet"])
})

test.each([
  [79_000, "accent"],
  [80_000, "warning"],
  [120_000, "bad"],
])("at %i tokens the bar's tone is %s", (tokens, tone) => {
  expect(sidebarLines({ ...STATUS, tokens })[6]?.[0]?.tone).toBe(tone)
})

test("the sparkline has the scale of the bar, or with no limit that of the sizes that it shows", () => {
  expect(sparkline([10, 20, 33], 3, 100)).toBe("▂▂▃")
  expect(sparkline([9000, 0, 40, 70], 3, 0)).toBe("▁▅█")
  expect(sparkline([0, 0], 3, 0)).toBe("▁▁")
})

test("before anything is pruned it says what is ready, unless that is next to nothing", () => {
  expect(screen({ savedShare: undefined, ready: 50_000 })[1]).toBe("50.0K ready · /dcp plan")
  expect(screen({ savedShare: undefined, ready: 300 })[1]).toBe("Nothing pruned yet")
})

test("says what it cannot know", () => {
  expect(screen({ estimated: true })[1]).toBe("About 46% saved on input")
  expect(screen({ ifCached: { usd: -0.25, share: -0.1 } })[3]).toBe("$0.25 more if cached · /dcp stats")
})

test.each([
  [{ cache: { warmUntil: NOW + 200_000, coldUsd: 0.19 } }, ["Cache warm for 4 min"]],
  [{ cache: { warmUntil: NOW + 24 * 3_600_000, coldUsd: 0.19 } }, ["Cache warm for 24 hours"]],
  [{ cache: { warmUntil: NOW, coldUsd: 0.19 } }, ["Cache cold", "Next prompt: up to $0.19"]],
  [
    { cache: { warmUntil: 0, coldUsd: 0 }, tokens: 85_000 },
    ["Cache cold", "Next prompt: up to 85.0K uncached", "/dcp handoff starts a small session"],
  ],
])("with %j it says of the cache %j", (changes, lines) => {
  expect(screen(changes).slice(8, -1)).toEqual(lines)
})
