import type { HostTools } from "../conversation/mcp-tool.ts"
import type { Conversation } from "../conversation/message.ts"
import type { Frame } from "../cost/calibration.ts"
import type { Model } from "../cost/model.ts"
import type { Journal } from "../ledger/journal.ts"
import type { Ledger } from "../ledger/ledger.ts"
import type { Store } from "../ledger/store.ts"
import type { Earlier } from "../pipeline/copies.ts"
import type { Snapshot } from "../policy/snapshot.ts"
import type { SentRequest, SessionInfo } from "./host.ts"

/** All that the plugin holds in memory for one session. Only caches: it can be dropped between any two tasks. */
export class Session {
  readonly id: string
  readonly journal: Journal
  info?: SessionInfo
  /** What the latest request was made from, which is what the model's tool calls refer to. */
  seen?: {
    conversation: Conversation
    model: Model
    agent?: string
    frame: Frame
    canRecall: boolean
    earlier?: Earlier
  }
  /** What the latest native compaction took, as it was last fetched. */
  earlier?: Earlier
  lastGood?: Snapshot
  /** The whole history as it was last fetched. Only for what has not changed since to be taken from. */
  lastRead?: Conversation
  /** Unset on a host that cannot repeat the start of a request. */
  lastSent?: SentRequest
  /** The size of the pages of the original that is being recalled. */
  pageBytes?: number
  /** The adapter sets these before each request. Unset if the host has not said, and then the tools stay as they were. */
  hostTools?: HostTools
  /** The searches of other sessions that the user has allowed, and the refs that those showed or that they allowed. */
  readonly allowed = { queries: new Set<string>(), refs: new Set<string>() }
  /** The summary that is being written ahead of need. It goes on after its turn has ended. */
  preparing?: { done: Promise<void>; stop: AbortController }
  /** Warnings given by this process; the ledger has those that need not be given again after a restart. */
  readonly warned = new Set<string>()
  deleted = false
  #pending = 0
  #queue: Promise<unknown> = Promise.resolve()
  #turn = new AbortController()
  readonly #store: Store
  readonly #subagents = new Map<string, Journal>()

  constructor(id: string, store: Store) {
    this.id = id
    this.#store = store
    this.journal = store.journal(id)
  }

  /** A subagent's ledger as it is on disk. Each look reads only what has been added since the last. */
  subagentLedger(id: string): Ledger {
    const journal = this.#subagents.get(id) ?? this.#store.journal(id)
    this.#subagents.set(id, journal)
    journal.refresh()
    return journal.ledger
  }

  get ledger(): Ledger {
    return this.journal.ledger
  }

  /** Fires when the work under way has lost its point: the turn was aborted, or the history changed under it. */
  get signal(): AbortSignal {
    return this.#turn.signal
  }

  /** The user has stopped the turn or changed the history, so no more should be spent on it. */
  interrupt(): void {
    this.preparing?.stop.abort(new Error("the turn was interrupted"))
    this.endTurn()
  }

  /** Nothing that was read of the history before may be sent again, since the user has deleted some of it. */
  forgetHistory(): void {
    this.earlier = undefined
  }

  endTurn(): void {
    this.#turn.abort(new Error("the turn was interrupted"))
    this.#turn = new AbortController()
  }

  get isBusy(): boolean {
    return this.#pending > 0 || this.preparing !== undefined
  }

  /** Runs `task` after this session's earlier tasks. Other sessions do not wait. */
  run<Result>(task: () => Promise<Result>): Promise<Result> {
    this.#pending++
    const result = this.#queue.then(task).finally(() => this.#pending--)
    this.#queue = result.catch(() => undefined)
    return result
  }
}
