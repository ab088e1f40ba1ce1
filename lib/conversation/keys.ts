// A message's key is made of what a fork keeps: its time, its role and its first call's id. Messages that share all
// three are twins, and are numbered in order. The ledger has the last word on a key: see ledger/identity.ts.

import type { Message } from "./message.ts"

type Keyed = Pick<Message, "time" | "role"> & { calls?: readonly { id: string }[] }

/** The part of a key that no edit of the message changes. */
export const keyMoment = ({ time, role }: Keyed): string => `${time}${role[0]}`

export const keyCall = ({ calls }: Keyed): string => calls?.[0]?.id.slice(-12) ?? ""

export const keyStem = (message: Keyed): string => keyMoment(message) + keyCall(message)

/** Gives each message, in their order, the key that it has with no journal. */
export function keyGiver(): (message: Keyed) => string {
  const seen = new Map<string, number>()
  return (message) => {
    const stem = keyStem(message)
    const twins = seen.get(stem) ?? 0
    seen.set(stem, twins + 1)
    return twins ? `${stem}#${twins}` : stem
  }
}
