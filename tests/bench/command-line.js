// What the benchmark commands share: arguments, progress and how they fail.
import { parseArgs } from "node:util"
import { InputError } from "./export-file.js"

/** Runs `main` with the flags and the other arguments. Bad input is one line and exit code 2, not a stack trace. */
export async function runCommand({ usage, flags = {} }, main) {
  // npm runs a script in the package's root, but paths are meant from where the user stands.
  process.chdir(process.env.INIT_CWD ?? ".")
  // Exiting, rather than dying of the signal, lets the rig stop its servers and remove its folders.
  process.once("SIGINT", () => process.exit(130))
  try {
    const options = { ...flags, help: { type: "boolean", short: "h" } }
    const { values, positionals } = parseArgs({ options, allowPositionals: true })
    if (values.help) console.log(usage)
    else await main(values, positionals)
  } catch (error) {
    const badFlag = error.code?.startsWith?.("ERR_PARSE_ARGS")
    if (!badFlag && !(error instanceof InputError)) throw error
    console.error(badFlag ? `${error.message.split(". ")[0]}\n\n${usage}` : error.message)
    process.exitCode = 2
  }
}

/** On a terminal, one line that counts up and then goes. In a log, only the label. */
export function progress(label) {
  const { stderr } = process
  const redraw = (line) => stderr.isTTY && stderr.write(`\r\x1b[K${line.slice(0, stderr.columns - 1)}`)
  if (stderr.isTTY) redraw(label)
  else stderr.write(`${label}\n`)
  return { update: (detail) => redraw(`${label}: ${detail}`), end: () => redraw("") }
}
