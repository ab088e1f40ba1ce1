import { createServer } from "./lib/hosts/opencode1/plugin.ts"
import { createSetup } from "./lib/hosts/opencode2/plugin.ts"

/** opencode 1 loads `server`, and opencode 2 loads `setup`. */
export default { id: "opencode-dcp", server: createServer(), setup: createSetup() }
