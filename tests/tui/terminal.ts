// A host's real terminal UI under a private tmux server, attached to a rig's server.
import { execFileSync } from "node:child_process"
import { expect, onTestFinished, vi } from "vitest"

export interface RunningHost {
  version: number
  binary: string
  url: string
  home: string
  project: string
  env: NodeJS.ProcessEnv
}

export interface Terminal {
  screen(): string
  shows(pattern: string | RegExp): Promise<void>
  hides(text: string): Promise<void>
  type(text: string): void
  /** In tmux's key names. */
  press(...keys: string[]): void
  resize(columns: number, rows: number): void
}

/** Only bounds a failure: every wait ends as soon as the screen is right. */
const PATIENCE = { timeout: 45_000, interval: 100 }

/** Wide enough for both hosts to show their sidebar. The terminal closes with the test. */
export function attach(host: RunningHost, sessionID: string): Terminal {
  // The socket is in the throwaway home, so tests share no tmux server with each other or with the user.
  const env = { ...host.env, LANG: "C.UTF-8", TMUX_TMPDIR: host.home }
  const tmux = (...args: string[]): string =>
    execFileSync("tmux", ["-u", "-L", "dcp", "-f", "/dev/null", ...args], { env, encoding: "utf8" })
  const screen = (): string => tmux("capture-pane", "-p")

  const client = [host.binary, host.version === 1 ? "attach" : "--server", host.url, "--session", sessionID]
  tmux("new-session", "-d", "-x", "130", "-y", "40", "-c", host.project, ...client)
  onTestFinished(() => void tmux("kill-server"))

  return {
    screen,
    shows: (pattern) => vi.waitFor(() => expect(screen()).toMatch(pattern), PATIENCE),
    hides: (text) => vi.waitFor(() => expect(screen()).not.toContain(text), PATIENCE),
    type: (text) => void tmux("send-keys", "-l", text),
    press: (...keys) => void tmux("send-keys", ...keys),
    resize: (columns, rows) => void tmux("resize-window", "-x", String(columns), "-y", String(rows)),
  }
}
