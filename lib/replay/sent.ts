// The size of a view, as the provider of a recorded session would count it.
import { type EstimatedTokens, type ProviderTokens, sum } from "../conversation/tokens.ts"
import { toProviderTokens } from "../cost/calibration.ts"
import { contentBlocks } from "../cost/forecast.ts"
import { isShown, itemTokens, type View } from "../pipeline/view.ts"
import type { Counting } from "./counting.ts"
import type { Piece } from "./prompt-cache.ts"
import { isRefetch } from "./stand-in.ts"

export const counted = ({ calibration }: Counting, tokens: EstimatedTokens): ProviderTokens =>
  Math.round(toProviderTokens(calibration, tokens))

/** A request as the provider gets it. */
export function piecesOf(view: View, model: string, counting: Counting): Piece[] {
  const pieces = view.map((item): Piece => {
    const { key } = item.message
    const reasoning = isShown(item) && !item.withoutReasoning ? (counting.hidden.get(key) ?? 0) : 0
    // Whatever pruning does to a message changes its size, so the text itself need not be compared.
    return {
      id: key,
      tokens: counted(counting, itemTokens(item) + reasoning),
      blocks: contentBlocks(item),
      isFetchedBack: isShown(item) && isRefetch(item.message),
    }
  })
  return [{ id: model, tokens: counting.calibration.frame, blocks: 1 }, ...pieces]
}

export const sizeOf = (view: View, counting: Counting): ProviderTokens =>
  sum(piecesOf(view, "", counting), ({ tokens }) => tokens)
