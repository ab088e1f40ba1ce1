import fc from "fast-check"
import { describe, expect, test } from "vitest"
import type { BlockRow } from "../../lib/protocol.ts"
import { cellWidth } from "../../lib/tui/cells.ts"
import { type Action, KEYS } from "../../lib/tui/keys.ts"
import type { Size } from "../../lib/tui/line.ts"
import { answered, failed, OPENING, type Panel, pressed, selected } from "../../lib/tui/panel.ts"
import { panelLines } from "../../lib/tui/panel-view.ts"
import { plain } from "./screen.ts"

/** The room in a terminal of 80 by 24. */
const SIZE: Size = { width: 74, height: 15 }
const SUMMARY = Array.from({ length: 30 }, (_, index) => `line ${index + 1}`).join("\n")

function block(id: number, changes: Partial<BlockRow> = {}): BlockRow {
  return { id, topic: `Topic ${id}`, origin: "model", state: "active", covered: 12_300, tokens: 250, ...changes }
}

const blocksUpTo = (count: number): BlockRow[] => Array.from({ length: count }, (_, index) => block(index + 1))
const opened = (blocks: BlockRow[]): Panel => answered(OPENING, { blocks, text: "" })
const screen = (panel: Panel, size = SIZE): string[] => plain(panelLines(panel, size))

function pressing(panel: Panel, ...actions: Action[]): Panel {
  return actions.reduce((current, action) => {
    const next = pressed(current, action, SIZE)
    if (next === "closed") throw new Error(`${action} closed the panel`)
    return next
  }, panel)
}

describe("the list", () => {
  test("shows the newest block first", () => {
    expect(screen(opened([block(1, { origin: "summarizer", state: "restored" }), block(2)]))).toEqual([
      "DCP blocks                                                          1 of 2",
      "",
      "        Topic                          Origin        Was    Now  State",
      "› b2    Topic 2                        model       12.3K    250  active",
      "  b1    Topic 1                        summarizer  12.3K    250  restored",
      "",
      "↑↓ move  enter read  r restore  esc close",
    ])
  })

  test("gives a narrow terminal's room to the topic", () => {
    expect(screen(opened([block(1)]), { width: 44, height: 15 })).toContain("› b1    Topic 1                    active")
  })

  test.each<[Action[], number]>([
    [["up"], 300],
    [["down", "down", "up"], 299],
    [["pageDown"], 290],
    [["last", "down"], 1],
    [["last", "pageUp"], 11],
    [["last", "first"], 300],
  ])("%j leads to b%i, in view", (actions, id) => {
    expect(screen(pressing(opened(blocksUpTo(300)), ...actions)).join("\n")).toContain(`› b${id} `)
  })

  test("gives the server's reason for having no list, and does not call it empty", () => {
    const lines = screen(answered(OPENING, { blocks: [], text: "The history could not be read." }))
    expect(lines.filter(Boolean)).toEqual(["DCP blocks", "The history could not be read.", "esc close"])
  })

  test("says so while loading and when empty, and can always be closed", () => {
    expect(screen(OPENING)).toContain("Loading…")
    expect(screen(pressing(opened([]), "down", "open", "toggle"))[2]).toMatch(/^No blocks yet/)
    expect(pressed(OPENING, "back", SIZE)).toBe("closed")
  })
})

describe("restoring", () => {
  test.each([
    ["active", "restore"],
    ["restored", "reapply"],
  ] as const)("a block that is %s asks to %s", (state, action) => {
    expect(pressing(opened([block(7, { state })]), "toggle").waiting).toEqual({ action, block: 7 })
  })

  test.each(["replaced", "undone", "compacted"] as const)("a block that is %s asks nothing", (state) => {
    const panel = pressing(opened([block(7, { state })]), "toggle")
    expect(panel.waiting).toBeUndefined()
    expect(screen(panel).slice(-2)).toEqual([`b7 is ${state}: it can only be read.`, "↑↓ move  enter read  esc close"])
  })

  test("keys do nothing until the reply has come", () => {
    const waiting = pressing(opened(blocksUpTo(2)), "toggle")
    expect(pressing(waiting, "toggle", "down", "open")).toBe(waiting)
  })

  test("the cursor stays on its block when new ones have come", () => {
    const waiting = pressing(opened(blocksUpTo(2)), "down", "toggle")
    const panel = answered(waiting, { blocks: blocksUpTo(5), text: "Restored b1." })
    expect(selected(panel)?.id).toBe(1)
    expect(screen(panel)).toContain("Restored b1.")
  })

  test("a failure is shown, and the key works again", () => {
    const panel = failed(pressing(opened([block(1)]), "toggle"), "no connection")
    expect(screen(panel)).toContain("The request failed: no connection")
    expect(pressing(panel, "toggle").waiting).toEqual({ action: "restore", block: 1 })
  })
})

describe("a summary", () => {
  const blocks = blocksUpTo(2)
  const reading = answered(pressing(opened(blocks), "down", "open"), { blocks, text: SUMMARY })

  test("scrolls to its last line and no further", () => {
    expect(screen(reading)[0]).toMatch(/^b1 \(active\) Topic 1 +1-11 of 30$/)
    expect(screen(pressing(reading, "last", "down")).at(-3)).toBe("line 30")
    expect(screen(pressing(reading, "last", "down", "up"))[2]).toBe("line 19")
  })

  test("fills a terminal that has grown", () => {
    expect(screen(pressing(reading, "last"), { width: 74, height: 40 })[2]).toBe("line 1")
  })

  test("stays open when its block is restored", () => {
    const reply = { blocks: [block(1, { state: "restored" })], text: "Restored b1." }
    const lines = screen(answered(pressing(reading, "down", "toggle"), reply))
    expect([lines[2], ...lines.slice(-2)]).toEqual(["line 2", "Restored b1.", "↑↓ scroll  r re-apply  esc back"])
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
  const keys = fc.array(fc.constantFrom(...Object.values(KEYS).filter((action) => action !== "back")))
  fc.assert(
    fc.property(keys, (actions) => {
      let panel = opened(blocks)
      for (const action of actions) {
        panel = pressing(panel, action)
        if (panel.waiting) panel = answered(panel, { blocks, text: topic.repeat(2) })
      }
      const lines = screen(panel)
      expect(lines.length).toBeLessThanOrEqual(SIZE.height)
      expect(Math.max(...lines.map(cellWidth))).toBeLessThanOrEqual(SIZE.width)
    }),
  )
})
