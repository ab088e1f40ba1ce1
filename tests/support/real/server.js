// One opencode server process, and HTTP calls to it.
import { spawn } from "node:child_process"
import { once } from "node:events"

const LISTENING = /(?:listening on |^\{"url":")(http:\/\/127\.0\.0\.1:\d+)/m
const running = new Set()

// First, so that no server is still writing when its home is removed.
process.prependOnceListener("exit", () => {
  for (const child of running) child.kill("SIGKILL")
})

export async function startServer({ binary, args, cwd, env, onLog }) {
  const child = spawn(binary, [...args, "--hostname", "127.0.0.1", "--port", "0", "--print-logs"], { cwd, env })
  running.add(child)
  const url = await new Promise((ready, fail) => {
    let recent = ""
    const read = (chunk) => {
      onLog(chunk)
      recent = recent.slice(-500) + chunk
      const match = LISTENING.exec(recent)
      if (match) ready(match[1])
    }
    child.stdout.setEncoding("utf8").on("data", read)
    child.stderr.setEncoding("utf8").on("data", read)
    child.once("error", fail)
    child.once("exit", () => {
      running.delete(child)
      fail(new Error(`opencode exited: ${recent}`))
    })
  })
  async function kill() {
    if (!running.has(child)) return
    child.kill("SIGKILL")
    await once(child, "exit")
  }
  return { url, pid: child.pid, kill }
}

export async function callServer(url, { method, body, password }) {
  const headers = { "content-type": "application/json", connection: "close" }
  if (password) headers.authorization = `Basic ${btoa(`opencode:${password}`)}`
  const response = await fetch(url, { method, headers, body: body && JSON.stringify(body) })
  const text = await response.text()
  return { status: response.status, data: /^[[{]/.test(text) ? JSON.parse(text) : text }
}
