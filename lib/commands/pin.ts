import { refFor } from "../ledger/ledger.ts"
import { messageNamed } from "../recall/originals.ts"
import type { Handler } from "./command.ts"

const setPinned =
  (pinned: boolean): Handler =>
  async ({ session, history, snapshot }, name) => {
    const { ledger, conversation } = snapshot()
    if (!name) {
      const pins = history.filter(({ key }) => ledger.pins.has(key)).map((message) => refFor(ledger, message))
      return pins.length ? `Pinned: ${pins.join(", ")}` : "Nothing is pinned. Give a ref, as in /dcp pin m0042."
    }
    const message = messageNamed(name, history, ledger)
    const ref = refFor(ledger, message)
    if (ledger.pins.has(message.key) === pinned) return `${ref} is ${pinned ? "pinned already" : "not pinned"}.`
    if (pinned && !conversation.some(({ key }) => key === message.key)) {
      throw new Error(`${ref} cannot be pinned: native compaction took it. /dcp show still reads it.`)
    }
    await session.journal.commit({ type: "pin", message: message.key, pinned })
    return pinned ? `Pinned ${ref}. It stays in view, whole.` : `Unpinned ${ref}.`
  }

export const [pin, unpin] = [setPinned(true), setPinned(false)]
