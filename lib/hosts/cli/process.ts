// Starts and stops the user's opencode. On Windows, npm installs it as a batch file, which only cmd.exe can run.
import { type ChildProcess, type ChildProcessWithoutNullStreams, spawn, spawnSync } from "node:child_process"
import { once } from "node:events"
import { basename, resolve } from "node:path"
import { text } from "node:stream/consumers"
import { normalizeSpawnCommand } from "tinyexec"

export type Environment = Record<string, string>

interface Options {
  /** Added to our own. */
  env?: Environment
  cwd?: string
  signal?: AbortSignal
}

export const PATIENCE_MS = 120_000

export function launch(command: string, args: string[], options: Options): ChildProcessWithoutNullStreams {
  const program = basename(command) === command ? command : resolve(command)
  const call = normalizeSpawnCommand(program, args, { ...options, env: { ...process.env, ...options.env } })
  return spawn(call.command, call.args, { ...call.options, stdio: "pipe", windowsHide: true })
}

/** Runs the command to its end. Rejects with what it said, if it failed. */
export async function outputOf(command: string, args: string[], options: Options = {}): Promise<string> {
  const child = launch(command, args, { signal: AbortSignal.timeout(PATIENCE_MS), ...options })
  const [output, errors] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")])
  if (child.exitCode === 0) return output.trim()
  throw new Error(errors.trim() || output.trim() || `it ended with ${child.signalCode ?? child.exitCode}`)
}

export function stop(child: ChildProcess): void {
  if (child.killed || child.exitCode !== null || child.signalCode) return
  // Ending cmd.exe would leave the server that it started running.
  if (process.platform === "win32") spawnSync("taskkill", ["/pid", `${child.pid}`, "/t", "/f"], { windowsHide: true })
  child.kill()
}
