// Before its version 3, @tarquinen/opencode-dcp kept these settings in a section named "tools".

import { findNodeAtLocation, type Node } from "jsonc-parser"

const TODAYS_KEYS = {
  "settings.contextLimit": "compress.maxContextLimit",
  "settings.modelLimits": "compress.modelMaxLimits",
  "settings.protectedTools": "compress.protectedTools",
  "settings.nudgeFrequency": "compress.nudgeFrequency",
  "settings.nudgeEnabled": "manualMode.enabled",
  "compress.permission": "compress.permission",
  "compress.showCompression": "compress.showCompression",
  "distill.permission": "compress.permission",
  "distill.showDistillation": "compress.showCompression",
  "extract.showDistillation": "compress.showCompression",
  "prune.permission": "compress.permission",
}
const USUAL = 4

/** Names today's key for each that the section has, or else for the usual ones. */
export function olderToolsAdvice(section: Node): string {
  const known = Object.entries(TODAYS_KEYS)
  const used = known.filter(([path]) => findNodeAtLocation(section, path.split(".")))
  const moves = (used.length ? used : known.slice(0, USUAL)).map(([old, today]) => `"${today}" for "tools.${old}"`)
  return `"tools" is from an older release of @tarquinen/opencode-dcp, and is not read. Use ${moves.join(", ")}.`
}
