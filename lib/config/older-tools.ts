// Before its version 3, @tarquinen/opencode-dcp kept these settings in a section named "tools".

import { findNodeAtLocation, type Node } from "jsonc-parser"

/** These take the same value, with the same meaning. */
const TODAYS_KEYS = {
  "settings.contextLimit": "compress.maxContextLimit",
  "settings.modelLimits": "compress.modelMaxLimits",
  "settings.protectedTools": "compress.protectedTools",
  "settings.nudgeFrequency": "compress.nudgeFrequency",
  "compress.permission": "compress.permission",
  "compress.showCompression": "compress.showCompression",
  "distill.showDistillation": "compress.showCompression",
  "extract.showDistillation": "compress.showCompression",
}
const USUAL = 4
/** Each was one tool of several, so to deny it was not to deny them all. */
const GONE_TOOLS = ["distill", "prune", "extract", "discard"]

const NUDGES = {
  on: 'Nudges are on by default, so "tools.settings.nudgeEnabled": true needs no setting.',
  off: 'For "tools.settings.nudgeEnabled": false, the nearest is "manualMode": { "enabled": true }, which stops digests too.',
}

/** Says what to do about each key that the section has, or else about the usual ones. */
export function olderToolsAdvice(section: Node): string {
  const at = (path: string): Node | undefined => findNodeAtLocation(section, path.split("."))
  const nudges = at("settings.nudgeEnabled")
  const gone = GONE_TOOLS.filter((tool) => at(`${tool}.permission`) ?? at(`${tool}.enabled`))
  const remarks = [
    ...(nudges ? [String(nudges.value) === "false" ? NUDGES.off : NUDGES.on] : []),
    ...gone.map((tool) => `There is no ${tool} tool to allow or deny.`),
  ]
  const known = Object.entries(TODAYS_KEYS)
  const used = known.filter(([path]) => at(path))
  const named = used.length || remarks.length ? used : known.slice(0, USUAL)
  const moves = named.map(([old, today]) => `"${today}" for "tools.${old}"`)
  const lead = '"tools" is from an older release of @tarquinen/opencode-dcp, and is not read.'
  return [lead, ...(moves.length ? [`Use ${moves.join(", ")}.`] : []), ...remarks].join(" ")
}
