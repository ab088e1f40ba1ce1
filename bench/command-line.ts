// What the benchmark commands share: arguments, and how they fail.
import { type ParseArgsConfig, parseArgs } from "node:util"
import { InputError } from "../lib/report/options.ts"
import { errorMessage } from "../lib/text/format.ts"

type Flags = NonNullable<ParseArgsConfig["options"]>

/** Prints the usage and exits for --help. */
export function parseCommand<const Options extends Flags>(usage: string, options: Options) {
  if (process.argv.some((argument) => argument === "--help" || argument === "-h")) {
    console.log(usage)
    process.exit(0)
  }
  try {
    return parseArgs({ options, allowPositionals: true })
  } catch (error) {
    throw new InputError(`${errorMessage(error).split(". ")[0]}\n\n${usage}`)
  }
}

/** Bad input is one message and exit code 2, not a stack trace. */
export async function runCommand(main: () => Promise<void>): Promise<void> {
  // npm runs a script in the package's root, but paths are meant from where the user stands.
  process.chdir(process.env.INIT_CWD ?? ".")
  // Exiting, rather than dying of the signal, lets the rig stop its servers and remove its folders.
  process.once("SIGINT", () => process.exit(130))
  try {
    await main()
  } catch (error) {
    if (!(error instanceof InputError)) throw error
    console.error(error.message)
    process.exitCode = 2
  }
}

/** The value of the flag `--name`. */
export function wholeNumber(name: string, text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InputError(`--${name} must be a whole number above 0, not "${text}"`)
  return Number(text)
}
