// A host's real terminal UI, attached to a rig's server: it runs on a pseudo-terminal, and xterm.js keeps its screen.
import { writeFileSync } from "node:fs"
import { join } from "node:path"
import { fileURLToPath } from "node:url"
import xterm from "@xterm/headless"
import { spawn } from "node-pty"
import { expect, onTestFinished, vi } from "vitest"

export interface RunningHost {
  version: number
  binary: string
  url: string
  home: string
  configDir: string
  project: string
  env: NodeJS.ProcessEnv
}

export interface Terminal {
  screen(): string
  shows(pattern: string | RegExp): Promise<void>
  hides(text: string): Promise<void>
  type(text: string): void
  /** Types into a field, again until it has the focus, and submits it. */
  enter(text: string): Promise<void>
  /** Each is a character, or a name from `KEYS`. */
  press(...keys: string[]): void
  resize(columns: number, rows: number): void
}

const KEYS: Record<string, string> = {
  Enter: "\r",
  Escape: "\x1b",
  Tab: "\t",
  Up: "\x1b[A",
  Down: "\x1b[B",
  Right: "\x1b[C",
  Left: "\x1b[D",
  Home: "\x1b[H",
  End: "\x1b[F",
  PageUp: "\x1b[5~",
  PageDown: "\x1b[6~",
  "C-p": "\x10",
}

const CLEAR_LINE = "\x15"

/** Wide enough for both hosts to show their sidebar. */
const SIZE = { cols: 130, rows: 40 }

/** Only bounds a failure: every wait ends as soon as the screen is right. */
const PATIENCE = { timeout: 45_000, interval: 100 }

function sequenceFor(key: string): string {
  if (key.length > 1 && !KEYS[key]) throw new Error(`"${key}" is not in KEYS`)
  return KEYS[key] ?? key
}

/** Has the terminal load this checkout's UI. opencode 2 finds it through the server's plugin list. */
export function installUI({ version, configDir }: RunningHost): void {
  const checkout = fileURLToPath(new URL("../..", import.meta.url))
  if (version === 1) writeFileSync(join(configDir, "tui.json"), JSON.stringify({ plugin: [checkout] }))
}

/** The terminal closes with the test. */
export function attach(host: RunningHost, sessionID: string): Terminal {
  const args = [host.version === 1 ? "attach" : "--server", host.url, "--session", sessionID]
  const env = { ...host.env, LANG: "C.UTF-8" }
  const client = spawn(host.binary, args, { ...SIZE, name: "xterm-256color", cwd: host.project, env })
  const display = new xterm.Terminal({ ...SIZE, allowProposedApi: true })
  client.onData((output) => display.write(output))
  // The client asks the terminal what it can do, and waits for the answers.
  const answers = display.onData((answer) => client.write(answer))
  const exited = new Promise((resolve) => client.onExit(resolve))
  onTestFinished(async () => {
    answers.dispose()
    client.kill("SIGKILL")
    await exited
    display.dispose()
  })

  function screen(): string {
    const { active } = display.buffer
    const line = (row: number): string =>
      active.getLine(active.viewportY + row)?.translateToString(false, 0, display.cols) ?? ""
    return Array.from({ length: display.rows }, (_, row) => line(row).trimEnd()).join("\n")
  }

  return {
    screen,
    shows: (pattern) => vi.waitFor(() => expect(screen()).toMatch(pattern), PATIENCE),
    hides: (text) => vi.waitFor(() => expect(screen()).not.toContain(text), PATIENCE),
    type: (text) => client.write(text),
    async enter(text) {
      await vi.waitFor(
        () => {
          if (!screen().includes(text)) client.write(`${CLEAR_LINE}${text}`)
          expect(screen()).toContain(text)
        },
        { ...PATIENCE, interval: 500 },
      )
      client.write("\r")
    },
    press: (...keys) => client.write(keys.map(sequenceFor).join("")),
    resize(columns, rows) {
      display.resize(columns, rows)
      client.resize(columns, rows)
    },
  }
}
