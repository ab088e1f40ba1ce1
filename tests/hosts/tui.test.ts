import { expect, onTestFinished, test } from "vitest"
import { HOSTS } from "../support/real/index.js"
import { eventually } from "../support/real/stage.js"
import { attach, installUI } from "../tui/terminal.ts"

const FILES = {
  "app.log": "RAW-LOG-LINE of some length\n".repeat(400),
  "mod.rs": "fn module_line() {}\n".repeat(1500),
  "AGENTS.md": "Always run the tests.\n".repeat(200),
}
const SUMMARY = Array.from({ length: 40 }, (_, index) => `Finding ${index + 1}.`).join("\n")
const COMPRESS = {
  tool: "compress",
  args: { topic: "Reading the log", content: [{ startId: "m0001", endId: "m0002", summary: SUMMARY }] },
}

test.for(HOSTS)("the sidebar and the panel work in the real terminal UI of $name", async ({ start }) => {
  const host = await start({ files: FILES })
  onTestFinished(host.close)
  installUI(host)
  const session = await host.session()
  await session.say("Read the log", { tool: "read", args: { [host.pathKey]: "app.log" } })

  const terminal = attach(host, session.id)
  await terminal.shows(/K of [\d.]+K limit/)
  await terminal.shows(/Nothing pruned yet[\s\S]*[█░]{28} \d+%/)

  // The sidebar follows the session.
  await session.say("Tidy up", COMPRESS)
  await terminal.shows(/\d+% (saved|more spent) on input[\s\S]*1 item pruned · \/dcp-panel/)

  // The panel fits the smallest usual terminal.
  terminal.resize(80, 24)
  terminal.type("/dcp-panel")
  await terminal.shows("DCP: browse what was pruned")
  terminal.press("Enter")
  await terminal.shows(/› b1 +Reading the log: read app\.log +[\d.]+K +\d+ +pruned[\s\S]*the model summarised it/)
  terminal.press("Enter")
  await terminal.shows("Finding 1.")
  expect(terminal.screen()).not.toContain("Finding 40.")
  terminal.press("End")
  await terminal.shows(/Finding 40\.[\s\S]*r restore {2}esc back/)
  terminal.press("Escape")
  await terminal.shows("enter read")

  // Its keys change what the model is sent, and call no model themselves.
  const requests = session.sent().length
  terminal.press("r")
  await terminal.shows("r re-apply")
  expect(session.sent()).toHaveLength(requests)
  expect((await session.say("Restored?")).text).toContain("RAW-LOG-LINE")
  terminal.press("r")
  await terminal.shows("r restore")
  expect((await session.say("Re-applied?")).text).not.toContain("RAW-LOG-LINE")

  // The user corrects the summary.
  terminal.press("n")
  await terminal.shows("Your note on b1")
  await terminal.enter("Finding 7 is wrong")
  await terminal.shows("The model now sees your note with b1.")
  const read = { tool: "read", args: { [host.pathKey]: "mod.rs" } }
  expect((await session.say("Noted?", read)).text).toMatch(/<dcp-correction>[^<]*Finding 7 is wrong/)

  // The second tab has what is in view, with the frame in its parts, and a key drops a result.
  terminal.press("Tab")
  await terminal.shows(/\[in view\][\s\S]*› m\d+ +read mod\.rs[\s\S]*d drop/)
  for (const part of ["Tool definitions", "The system prompt", "Rules in AGENTS.md", "The list of skills"])
    expect(terminal.screen()).toContain(part)
  terminal.press("d")
  await terminal.shows(/Swept 1 result, freeing [\d.]+K tokens/)
  expect((await session.say("Dropped?")).text).not.toContain("module_line")

  // The third has what the model fetched back, and a key pins the file.
  await session.say("Look again", read)
  terminal.press("Right")
  await terminal.shows(/\[fetched back\][\s\S]*mod\.rs ×1/)
  terminal.press("p")
  await terminal.shows("p unpin")
  terminal.press("Right")
  await terminal.shows(/\[pruned\][\s\S]*Reading the log/)

  // A slash searches the whole session, and one key pins what was found.
  terminal.press("/")
  await terminal.shows("Search the whole session")
  await terminal.enter("raw-log")
  await terminal.shows(/search for "raw-log"[\s\S]*› m0002 .*RAW-LOG-LINE.* pruned/)
  terminal.press("p")
  await terminal.shows("p unpin")
  expect((await session.say("Pinned?")).text).toContain("RAW-LOG-LINE")
  terminal.press("Escape")
  await terminal.shows(/\[pruned\][\s\S]* b1 /)
  terminal.press("Escape")
  await terminal.hides("DCP: what was pruned")

  // The palette opens it too.
  terminal.press("C-p")
  await terminal.shows("Search")
  terminal.type("browse what")
  await terminal.shows("DCP: browse what was pruned")
  terminal.press("Enter")
  await terminal.shows(/\[pruned\][\s\S]* b1 /)
  terminal.press("q")
  await terminal.hides("DCP: what was pruned")

  // Plain /dcp is still the server's command: the first Enter completes it, the second sends it.
  terminal.resize(130, 50)
  terminal.type("/dcp")
  await terminal.shows("DCP: browse what was pruned")
  terminal.press("Enter")
  await terminal.hides("DCP: browse what was pruned")
  terminal.press("Enter")
  await terminal.shows("decompress")
})

// opencode 1's server shows its own toasts; on opencode 2 that falls to the UI.
test.for(HOSTS.filter(({ version }) => version === 2))(
  "notices and answers reach the terminal of $name, and are not stored",
  async ({ start }) => {
    const host = await start({ dcp: { firstMistake: 1, secondMistake: 2 }, files: FILES })
    onTestFinished(host.close)
    const session = await host.session()
    const terminal = attach(host, session.id)
    await terminal.shows("Nothing pruned yet")

    await session.say("Read the log", { tool: "read", args: { [host.pathKey]: "app.log" } })
    await terminal.shows(/firstMistake[\s\S]*secondMistake[\s\S]*esc close/)
    terminal.press("Escape")
    await terminal.hides("firstMistake")

    await session.say("Tidy up", COMPRESS)
    await terminal.shows("DCP: freed")
    expect(terminal.screen()).not.toContain("esc close")

    // Whatever is stored would reach the model after an uninstall.
    await session.command("dcp", "blocks")
    await terminal.shows(/What was pruned[\s\S]*esc close/)
    await session.say("Go on")
    expect((await session.messages()).filter(({ type }) => type === "synthetic")).toEqual([])
  },
)

test.for(HOSTS)("the sidebar of $name is right straight after a compaction, and in a new fork", async ({ start }) => {
  const host = await start({ files: FILES })
  onTestFinished(host.close)
  installUI(host)
  const session = await host.session()
  const read = { tool: "read", args: { [host.pathKey]: "mod.rs" } }
  await session.say("Read it", read, read, read)
  await session.say("Thanks")
  const sizeOn = async (terminal) => {
    await terminal.shows(/K of [\d.]+K limit/)
    return Number(/([\d.]+)K of [\d.]+K limit/.exec(terminal.screen())[1])
  }
  const terminal = attach(host, session.id)
  const before = await sizeOn(terminal)
  expect(await sizeOn(attach(host, (await session.fork()).id))).toBeCloseTo(before, -0.5)
  await session.compact()
  await eventually(async () => expect(await sizeOn(terminal)).toBeLessThan(before - 10))
})
