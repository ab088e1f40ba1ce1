// The terminal UI's entry. opencode 1 calls `tui`, opencode 2 calls `setup`.
import { tui } from "./lib/hosts/opencode1/tui.ts"
import { setup } from "./lib/hosts/opencode2/tui.ts"

export default { id: "opencode-dcp", tui, setup }
