import type { Handler } from "./command.ts"

export const manual: Handler = async ({ session, snapshot }, argument) => {
  const word = argument.toLowerCase()
  if (word !== "" && word !== "on" && word !== "off") throw new Error("Use /dcp manual on, or /dcp manual off.")
  if (word) await session.journal.commit({ type: "manual", enabled: word === "on" })
  return `Manual mode is ${snapshot().manual ? "on" : "off"} for this session.`
}
