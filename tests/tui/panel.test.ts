import fc from "fast-check"
import { describe, expect, test } from "vitest"
import type { BlockRow } from "../../lib/protocol.ts"
import { cellWidth } from "../../lib/tui/cells.ts"
import { type Action, KEYS } from "../../lib/tui/keys.ts"
import type { Size } from "../../lib/tui/line.ts"
import { answered, failed, OPENING, type Panel, pressed, searching, selected } from "../../lib/tui/panel.ts"
import { panelLines } from "../../lib/tui/panel-view.ts"
import { plain } from "./screen.ts"

/** The room in a terminal of 80 by 24. */
const SIZE: Size = { width: 74, height: 15 }
const SUMMARY = Array.from({ length: 30 }, (_, index) => `line ${index + 1}`).join("\n")

function block(id: number, changes: Partial<BlockRow> = {}): BlockRow {
  const facts = { origin: "model", state: "active", pinned: false, covered: 12_300, tokens: 250, position: id } as const
  return { id, ref: `b${id}`, topic: `Topic ${id}`, note: "just now: a reason", ...facts, ...changes }
}

const blocksUpTo = (count: number): BlockRow[] => Array.from({ length: count }, (_, index) => block(index + 1))
const opened = (blocks: BlockRow[]): Panel => answered(OPENING, { blocks, stubs: [], briefs: [], text: "" })
const screen = (panel: Panel, size = SIZE): string[] => plain(panelLines(panel, size))

function pressing(panel: Panel, ...actions: Action[]): Panel {
  return actions.reduce((current, action) => {
    const next = pressed(current, action, SIZE)
    if (typeof next === "string") throw new Error(`${action} left the panel`)
    return next
  }, panel)
}

describe("the list", () => {
  test("shows blocks and stubs together, the newest first, and says when and why the selected one went", () => {
    const blocks = [block(1, { state: "restored" }), block(2, { state: "replaced" }), block(4)]
    const stubs = [{ ...block(3), ref: "m0003.2", topic: "ran npm test", pinned: true }]
    expect(screen(answered(OPENING, { blocks, stubs, briefs: [], text: "" }))).toEqual([
      "DCP: what was pruned                                                1 of 3",
      "[pruned]  in view  fetched back  ←→",
      "          What                                    Tokens    Now",
      "› b4      Topic 4                                  12.3K    250  pruned",
      "  m0003.2 ran npm test                             12.3K    250  pinned",
      "  b1      Topic 1                                  12.3K    250  restored",
      "",
      "b4, just now: a reason",
      "",
      "↑↓ move  enter read  p pin  n note  r restore  / search  esc close",
    ])
  })

  test("gives a narrow terminal's room to the topic", () => {
    expect(screen(opened([block(1)]), { width: 44, height: 15 })).toContain("› b1      Topic 1                  pruned")
  })

  test.each<[Action[], number]>([
    [["up"], 300],
    [["down", "down", "up"], 299],
    [["pageDown"], 292],
    [["last", "down"], 1],
    [["last", "pageUp"], 9],
    [["last", "first"], 300],
  ])("%j leads to b%i, in view", (actions, id) => {
    expect(screen(pressing(opened(blocksUpTo(300)), ...actions)).join("\n")).toContain(`› b${id} `)
  })

  test("gives the server's reason for having no list, and does not call it empty", () => {
    const lines = screen(
      answered(OPENING, { blocks: [], stubs: [], briefs: [], text: "The history could not be read." }),
    )
    expect(lines.filter(Boolean)).toEqual([
      "DCP: what was pruned",
      "[pruned]  in view  fetched back  ←→",
      "The history could not be read.",
      "/ search  esc close",
    ])
  })

  test("says so while loading and when empty, and can always be closed", () => {
    expect(screen(OPENING)).toContain("Loading…")
    expect(screen(pressing(opened([]), "down", "open", "toggle"))[2]).toMatch(/^Nothing has been pruned/)
    expect(pressed(OPENING, "back", SIZE)).toBe("closed")
  })
})

describe("restoring", () => {
  test.each([
    ["active", "restore"],
    ["restored", "reapply"],
  ] as const)("a block that is %s asks to %s", (state, action) => {
    expect(pressing(opened([block(7, { state })]), "toggle").waiting).toEqual({ action, ref: "b7" })
  })

  test.each(["undone", "compacted"] as const)("a block that is %s asks nothing", (state) => {
    const panel = pressing(opened([block(7, { state })]), "toggle")
    expect(panel.waiting).toBeUndefined()
    expect(screen(panel).slice(-2)).toEqual([
      "That key does nothing for b7.",
      "↑↓ move  enter read  / search  esc close",
    ])
  })

  test("keys do nothing until the reply has come", () => {
    const waiting = pressing(opened(blocksUpTo(2)), "toggle")
    expect(pressing(waiting, "toggle", "down", "open")).toBe(waiting)
  })

  test("the cursor stays on its block when new ones have come", () => {
    const waiting = pressing(opened(blocksUpTo(2)), "down", "toggle")
    const panel = answered(waiting, { blocks: blocksUpTo(5), stubs: [], briefs: [], text: "Restored b1." })
    expect(selected(panel)?.ref).toBe("b1")
    expect(screen(panel)).toContain("Restored b1.")
  })

  test("a failure is shown, and the key works again", () => {
    const panel = failed(pressing(opened([block(1)]), "toggle"), "no connection")
    expect(screen(panel)).toContain("The request failed: no connection")
    expect(pressing(panel, "toggle").waiting).toEqual({ action: "restore", ref: "b1" })
  })
})

describe("searching", () => {
  const hit = { ...block(9), ref: "m0009", topic: "…a needle here", note: "ran make" }
  const found = answered(searching("needle"), { blocks: blocksUpTo(2), stubs: [], briefs: [], hits: [hit], text: "" })

  test("/ asks for the text, also in an empty list", () => {
    expect(pressed(opened([]), "search", SIZE)).toBe("asks")
  })

  test("lists the hits, and one key pins one or unpins it", () => {
    expect(screen(found).join("\n")).toMatch(
      /search for "needle"[\s\S]*› m0009 +…a needle here +pruned\n\nm0009, ran make/,
    )
    const pinning = pressing(found, "pin")
    expect(pinning.waiting).toEqual({ action: "pin", ref: "m0009", query: "needle" })
    const pinned = answered(pinning, {
      blocks: [],
      stubs: [],
      briefs: [],
      hits: [{ ...hit, pinned: true }],
      text: "Pinned.",
    })
    expect(pressing(pinned, "pin").waiting?.action).toBe("unpin")
  })

  test("goes back to what was pruned", () => {
    expect(pressing(found, "back")).toEqual(OPENING)
  })
})

describe("a summary", () => {
  const blocks = blocksUpTo(2)
  const reading = answered(pressing(opened(blocks), "down", "open"), { blocks, stubs: [], briefs: [], text: SUMMARY })

  test("scrolls to its last line and no further", () => {
    expect(screen(reading)[0]).toMatch(/^b1 \(pruned\) Topic 1 +1-11 of 30$/)
    expect(screen(pressing(reading, "last", "down")).at(-3)).toBe("line 30")
    expect(screen(pressing(reading, "last", "down", "up"))[2]).toBe("line 19")
  })

  test("fills a terminal that has grown", () => {
    expect(screen(pressing(reading, "last"), { width: 74, height: 40 })[2]).toBe("line 1")
  })

  test("stays open when its block is restored", () => {
    const reply = { blocks: [block(1, { state: "restored" })], stubs: [], briefs: [], text: "Restored b1." }
    const lines = screen(answered(pressing(reading, "down", "toggle"), reply))
    expect([lines[2], ...lines.slice(-2)]).toEqual(["line 2", "Restored b1.", "↑↓ scroll  p pin  r re-apply  esc back"])
  })

  test("goes back to the list, and from there out", () => {
    const list = pressing(reading, "back")
    expect(screen(list).join("\n")).toContain("› b1 ")
    expect(pressed(list, "back", SIZE)).toBe("closed")
  })
})

test("whatever is pressed, the panel stays within 80 by 24", () => {
  const topic = "とても長い題名 🎉 ".repeat(9)
  const blocks = blocksUpTo(40).map((row) => block(row.id * 300, { topic, covered: 2_500_000 }))
  const keys = fc.array(
    fc.constantFrom(
      ...Object.values(KEYS).filter((action) => action !== "note" && action !== "back" && action !== "search"),
    ),
  )
  fc.assert(
    fc.property(keys, (actions) => {
      let panel = opened(blocks)
      for (const action of actions) {
        panel = pressing(panel, action)
        if (panel.waiting) panel = answered(panel, { blocks, stubs: [], briefs: [], text: topic.repeat(2) })
      }
      const lines = screen(panel)
      expect(lines.length).toBeLessThanOrEqual(SIZE.height)
      expect(Math.max(...lines.map(cellWidth))).toBeLessThanOrEqual(SIZE.width)
    }),
  )
})
