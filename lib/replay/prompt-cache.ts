import { type ProviderTokens, sum } from "../conversation/tokens.ts"
import { isInReach } from "../cost/cache.ts"
import type { Cache } from "../cost/families.ts"

/** A part of a request that is cached whole or not at all. The first is the system prompt with the tools. */
export interface Piece {
  /** Pieces of one id and one size have the same content. */
  id: string
  tokens: ProviderTokens
  /** How many content blocks it makes on the wire. */
  blocks: number
  /** It is there only because a replay had to repeat a call. */
  isFetchedBack?: boolean
}

/** The first piece has a mark of its own, so it is found however far back it lies. */
const FRAME_MARK = 1

/** A provider's prompt cache, as one session sees it. */
export class PromptCache {
  #held: readonly Piece[] = []
  /** Where earlier requests ended, in pieces. A breakpoint cache has entries nowhere else. */
  #marks: number[] = []
  #usedAt = 0

  /** Takes the next request, and returns how much of it is read from the cache. */
  send(pieces: readonly Piece[], cache: Cache, now: number): ProviderTokens {
    const { breakpoints, lifetimeMs } = cache
    const held = now - this.#usedAt > lifetimeMs ? [] : this.#held
    const edit = held.findIndex(({ id, tokens }, index) => id !== pieces[index]?.id || tokens !== pieces[index].tokens)
    const unchanged = edit < 0 ? held.length : edit
    const marks = this.#marks.filter((mark) => mark <= unchanged)
    const mark = marks.at(-1) ?? FRAME_MARK
    const inReach = isInReach(cache, {
      blocks: sum(pieces.slice(mark), ({ blocks }) => blocks),
      marks: this.#marks.length - marks.length + 1,
    })
    const kept = breakpoints ? Math.min(unchanged, inReach ? mark : FRAME_MARK) : unchanged
    this.#held = pieces
    this.#marks = [...marks, pieces.length]
    this.#usedAt = now
    return sum(pieces.slice(0, kept), ({ tokens }) => tokens)
  }
}
