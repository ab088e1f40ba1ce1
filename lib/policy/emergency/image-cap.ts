// A provider's cap on the number of images in a request. No catalogue lists it, so it is learned from a refusal.

import { isImage, isPDF, type Media, pdfPages } from "../../conversation/media.ts"
import { sum } from "../../conversation/tokens.ts"
import type { ImageCap } from "../../ledger/entries.ts"
import { mediaShown, type View } from "../../pipeline/view.ts"
import type { Snapshot } from "../snapshot.ts"
import { MEDIA_CAP_AIM } from "../tuning.ts"

/** How providers and gateways word the refusal. One image that is too large, or of the wrong type, is another matter. */
const TOO_MANY =
  /too (?:many images|much media)|image count|(?:number|count) of (?:input )?images|max(?:imum)? (?:of )?\d+ images|\d+ images,? (?:which )?exceed|(?:at most|more than|up to) \d+ image/i
/** As in "52 > 50", "Max is 10", "a maximum of 10" and "At most 5". */
const STATED_CAP = /(?:>|\\u003e|\b(?:max|maximum|limit|at most|more than|up to)\b)[a-z :=(]{0,45}(\d+)/i
/** Claude takes only smaller images in a request that has more than 20, and its refusal does not give that number. */
const MANY_IMAGES = { refusal: /many-image request/i, most: 20 }

export const countImages = (media: readonly Media[], countsPages: boolean): number =>
  sum(media, (file) => (isImage(file) ? 1 : countsPages && isPDF(file) ? pdfPages(file.url) : 0))

export function isOverImageCap({ ledger, model, view }: Snapshot): boolean {
  const cap = ledger.imageCaps.get(model.name)
  return cap !== undefined && countImages(view.flatMap(mediaShown), cap.countsPages) > cap.most
}

export const refusesImages = (error: string): boolean => TOO_MANY.test(error) || MANY_IMAGES.refusal.test(error)

/** The cap that such a refusal of this view shows. The view is always over it, so the next request differs. */
export function capShownBy(error: string, view: View): Omit<ImageCap, "time"> | undefined {
  const media = view.flatMap(mediaShown)
  const [images, withPages] = [countImages(media, false), countImages(media, true)]
  const most = statedCap(error) ?? withPages
  // If the images alone are within the cap, the provider must have counted the pages of documents too.
  if (most < withPages) return { most, countsPages: most >= images }
  // The refusal names no number that explains it, so fewer are tried.
  return images > 1 ? { most: Math.floor(images * MEDIA_CAP_AIM), countsPages: false } : undefined
}

function statedCap(error: string): number | undefined {
  if (MANY_IMAGES.refusal.test(error)) return MANY_IMAGES.most
  // A gateway may put words and numbers of its own around the provider's, so the search starts just before those.
  const stated = STATED_CAP.exec(error.slice(Math.max(0, error.search(TOO_MANY) - 10)))?.[1]
  return stated === undefined ? undefined : Number(stated)
}
