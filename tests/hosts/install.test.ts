// The routes of docs/install.md, each in an empty home outside the checkout.
import { execFile } from "node:child_process"
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs"
import { tmpdir } from "node:os"
import { basename, join } from "node:path"
import { fileURLToPath, pathToFileURL } from "node:url"
import { promisify } from "node:util"
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest"
import { exportOf, readingSession } from "../replay/sessions.ts"
import { findBinary } from "../support/real/binary.js"
import { writeFiles } from "../support/real/home.js"
import { HOSTS } from "../support/real/index.js"
import { opencode1 } from "../support/real/opencode-1.js"
import { type Registry, startRegistry } from "../tui/registry.ts"
import { attach } from "../tui/terminal.ts"

const CHECKOUT = fileURLToPath(new URL("../..", import.meta.url))
const HEADLESS_HOST = fileURLToPath(new URL("../tui/headless-host.js", import.meta.url))
const manifestOf = (folder: string) => JSON.parse(readFileSync(join(folder, "package.json"), "utf8"))
const LOCKED = JSON.parse(readFileSync(join(CHECKOUT, "package-lock.json"), "utf8")).packages
/** What a user's install holds, the libraries' own dependencies included. */
const DEPENDENCIES = Object.keys(LOCKED).flatMap((path) =>
  path && !LOCKED[path].dev ? path.replace(/^.*node_modules\//, "") : [],
)
const MEGABYTE = 1024 * 1024

let scratch: string
let repository: string
let tarball: string
let unpacked: string

async function run(command: string, args: string[], cwd: string, env = process.env): Promise<string> {
  const running = promisify(execFile)(command, args, { cwd, env })
  running.child.stdin?.end()
  return (await running).stdout.trim()
}

const filesIn = (folder: string): string[] =>
  readdirSync(folder, { recursive: true })
    .map((name) => join(folder, name))
    .filter((path) => statSync(path).isFile())

/** A repository of the files as they are now, so that uncommitted work is tested too. */
async function snapshot(folder: string): Promise<void> {
  cpSync(CHECKOUT, folder, { recursive: true, filter: (path) => !["node_modules", ".git"].includes(basename(path)) })
  const env = { PATH: process.env.PATH, HOME: scratch }
  const git = (...args: string[]) =>
    run("git", ["-c", "user.name=test", "-c", "user.email=test@example.invalid", ...args], folder, env)
  await git("init")
  await git("add", "--all")
  await git("commit", "--message", "Snapshot")
}

beforeAll(async () => {
  scratch = mkdtempSync(join(tmpdir(), "dcp-install-"))
  repository = join(scratch, "repository")
  unpacked = join(scratch, "package")
  await snapshot(repository)
  tarball = await run("npm", ["run", "--silent", "bundle", "--", scratch], CHECKOUT)
  await run("tar", ["-xzf", tarball], scratch)
})

afterAll(() => rmSync(scratch, { recursive: true, force: true }))

test("the source package has no script that would make opencode refuse a git install", () => {
  const refused = ["build", "prepare", "prepack", "preinstall", "install", "postinstall"]
  expect(refused.filter((name) => name in manifestOf(CHECKOUT).scripts)).toEqual([])
})

describe("the tarball", () => {
  test("holds plain JavaScript, the settings' reference and every bundled library's licence", () => {
    expect(readdirSync(unpacked).sort()).toEqual([
      "LICENSE",
      "README.md",
      "THIRD-PARTY-NOTICES.md",
      "cli.js",
      "dcp.config.jsonc",
      "dcp.schema.json",
      "docs",
      "package.json",
      "server.js",
      "shared",
      "tui.js",
    ])
    const notices = readFileSync(join(unpacked, "THIRD-PARTY-NOTICES.md"), "utf8")
    // esbuild heads each file that it bundles with its path.
    const scripts = filesIn(unpacked).filter((path) => path.endsWith(".js"))
    const source = scripts.map((path) => readFileSync(path, "utf8")).join("\n")
    const bundled = new Set(source.match(/(?<=^\/\/ \S*node_modules\/)(?!.*node_modules)(@[^/]+\/)?[^/]+/gm))
    expect([...bundled]).toEqual(expect.arrayContaining(["jsonc-parser", "wrap-ansi", "zod"]))
    for (const name of bundled) expect(notices).toMatch(new RegExp(`## ${name} [^#]+Copyright`))
  })

  test("its entry imports with no peers present", async () => {
    expect(Object.keys(manifestOf(unpacked)).filter((key) => /dependencies|scripts/i.test(key))).toEqual([])
    const script = `const { default: plugin } = await import("opencode-dcp")
      console.log(plugin.id, typeof plugin.server, typeof plugin.setup)`
    expect(await run(process.execPath, ["--input-type=module", "--eval", script], unpacked)).toBe(
      "opencode-dcp function function",
    )
  })

  test.each(["Node", "Bun"])("it works under %s when a toast is rejected", async (runtime) => {
    const bun = runtime === "Bun"
    // With this variable, opencode's binary is the Bun that it was built with.
    const env = { HOME: mkdtempSync(join(scratch, "home-")), BUN_BE_BUN: "1" }
    const program = bun ? findBinary(opencode1.binary) : process.execPath
    const entry = pathToFileURL(join(unpacked, "server.js")).href
    expect(JSON.parse(await run(program, [HEADLESS_HOST, entry], env.HOME, env))).toEqual({
      bun,
      tools: ["compress", "dcp_recall"],
      rejected: expect.arrayContaining(["/tui/show-toast"]),
      sent: expect.stringMatching(/^Hello\s+\[m0001\]$/),
    })
  })
})

// The desktop app runs plugins on Node, from a node_modules folder, where no Node loads TypeScript.
test.for([
  { route: "the tarball", spec: () => tarball, megabytes: 3 },
  { route: "a git URL", spec: () => `git+${pathToFileURL(repository)}`, megabytes: 12 },
])("installed from $route, it is small, and the plugin and the command run under Node", async ({ spec, megabytes }) => {
  const registry = await startRegistry(join(CHECKOUT, "node_modules"), DEPENDENCIES)
  onTestFinished(registry.close)
  const home = mkdtempSync(join(scratch, "home-"))
  const env = { PATH: process.env.PATH, HOME: home, TMPDIR: home, npm_config_registry: registry.url }
  writeFiles(home, { "package.json": {}, "session.json": exportOf(readingSession(3)) })
  await run("npm", ["install", "--no-audit", "--no-update-notifier", spec()], home, env)
  const modules = join(home, "node_modules")
  expect(filesIn(modules).reduce((bytes, path) => bytes + statSync(path).size, 0)).toBeLessThan(megabytes * MEGABYTE)

  const installed = join(modules, "opencode-dcp")
  const entry = pathToFileURL(join(installed, manifestOf(installed).exports["./server"])).href
  const { sent } = JSON.parse(await run(process.execPath, [HEADLESS_HOST, entry], home, env))
  expect(sent).toMatch(/^Hello\s+\[m0001\]$/)

  const args = ["report", "--prices", "3,15,0.3,3.75", "session.json"]
  expect(await run(join(modules, ".bin", "opencode-dcp"), args, home, env)).toContain("On 1 session, the plugin")
})

describe.each(HOSTS)("on $name", ({ start, version }) => {
  /** Installs as the docs say, checks the tools, the command and the sidebar, and returns what was downloaded. */
  async function installAndUse(spec: string): Promise<Registry["downloads"]> {
    const registry = await startRegistry(join(CHECKOUT, "node_modules"), DEPENDENCIES)
    onTestFinished(registry.close)
    const byHand = version === 2 && !spec.startsWith("git+")
    const config = byHand ? { plugins: [spec] } : {}
    const host = await start({ plugin: "none", config, env: { npm_config_registry: registry.url } })
    onTestFinished(host.close)
    if (!byHand) {
      const args = version === 1 ? ["plugin", spec, "--global"] : ["plugin", "add", spec]
      await run(host.binary, args, host.project, host.env)
      await host.restart()
    }

    const session = await host.session()
    const { body } = await session.say("Hello")
    const tools = body.tools.map((tool: { function: { name: string } }) => tool.function.name)
    expect(tools).toEqual(expect.arrayContaining(["compress", "dcp_recall"]))
    expect((await session.command("dcp")).status).toBeLessThan(300)
    expect(session.sent()).toHaveLength(1)
    await attach(host, session.id).shows(/K of [\d.]+K limit/)
    return registry.downloads
  }

  test("the checkout's folder installs", async () => {
    expect(await installAndUse(CHECKOUT)).toEqual([])
  })

  test("a git URL installs, fetching only the runtime dependencies", async () => {
    expect(new Set(await installAndUse(`git+${pathToFileURL(repository)}`))).toEqual(new Set(DEPENDENCIES))
  })

  test("the tarball installs into an empty cache and fetches nothing", async () => {
    expect(await installAndUse(`opencode-dcp@file:${tarball}`)).toEqual([])
  })
})
