// `npm run report`: undoes what npm does to a script's surroundings, then runs the command.
import { delimiter, resolve } from "node:path"
import { load } from "../loaders/load.js"

// npm puts the opencode that the tests use ahead of the user's own, and that one must not open the user's data.
const paths = process.env.PATH?.split(delimiter) ?? []
const testTools = paths.indexOf(resolve("node_modules", ".bin"))
process.env.PATH = paths.filter((_, index) => index !== testTools).join(delimiter)

// npm starts in the package's root, but the project and all paths are meant from where the user stands.
process.chdir(process.env.INIT_CWD ?? ".")

const { main } = await load(new URL("../lib/hosts/cli/main.ts", import.meta.url))
process.exitCode = await main(["report", ...process.argv.slice(2)])
