// Packs the plugin as plain JavaScript with no dependencies. Usage: node scripts/bundle.js [output folder]
import { execFileSync } from "node:child_process"
import { copyFileSync, cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join, resolve } from "node:path"
import { fileURLToPath } from "node:url"
import { build } from "esbuild"

const ROOT = fileURLToPath(new URL("..", import.meta.url))
const COPIED = ["dcp.config.jsonc", "dcp.schema.json", "README.md", "LICENSE", "docs"]

const manifestOf = (folder) => JSON.parse(readFileSync(join(ROOT, folder, "package.json"), "utf8"))

/** Writes `server.js`, `tui.js` and `cli.js`, and returns the folders of the libraries that went into them. */
async function compile(stage) {
  const { metafile } = await build({
    absWorkingDir: ROOT,
    entryPoints: { server: "index.ts", tui: "tui.ts", cli: "cli.ts" },
    outdir: stage,
    bundle: true,
    // What the entries share goes into files of its own, so that the package holds it once.
    splitting: true,
    chunkNames: "shared/[hash]",
    format: "esm",
    platform: "node",
    target: "node20",
    // jsonc-parser's `main` is UMD, whose inner `require` calls a bundler cannot follow.
    mainFields: ["module", "main"],
    external: ["opentui:*"],
    metafile: true,
    logLevel: "warning",
  })
  const folders = Object.keys(metafile.inputs).map((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0])
  return [...new Set(folders.filter(Boolean))].sort()
}

function noticeOf(folder) {
  const { name, version } = manifestOf(folder)
  const file = readdirSync(join(ROOT, folder)).find((entry) => /^licen[cs]e/i.test(entry))
  if (!file) throw new Error(`${name} has no licence file to ship with it`)
  return `## ${name} ${version}\n\n${readFileSync(join(ROOT, folder, file), "utf8").trim()}\n`
}

function packedManifest({ name, version, description, keywords, license, type, engines }) {
  const exports = { ".": "./server.js", "./server": "./server.js", "./tui": "./tui.js" }
  return {
    name,
    version,
    description,
    keywords,
    license,
    type,
    engines,
    main: exports["."],
    exports,
    bin: { [name]: "cli.js" },
  }
}

const output = resolve(process.argv[2] ?? join(ROOT, "dist"))
const stage = mkdtempSync(join(tmpdir(), "dcp-bundle-"))
try {
  const source = manifestOf(".")
  const libraries = await compile(stage)
  writeFileSync(join(stage, "THIRD-PARTY-NOTICES.md"), ["# Bundled libraries\n", ...libraries.map(noticeOf)].join("\n"))
  writeFileSync(join(stage, "package.json"), `${JSON.stringify(packedManifest(source), null, 2)}\n`)
  for (const file of COPIED) cpSync(join(ROOT, file), join(stage, file), { recursive: true })
  mkdirSync(output, { recursive: true })
  // On Windows npm is a batch file, which only a shell can start.
  execFileSync("npm", ["pack", "--silent"], { cwd: stage, shell: process.platform === "win32" })
  const tarball = `${source.name}-${source.version}.tgz`
  copyFileSync(join(stage, tarball), join(output, tarball))
  console.log(join(output, tarball))
} finally {
  rmSync(stage, { recursive: true, force: true })
}
